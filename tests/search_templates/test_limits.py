"""Indexes whose owner has narrowed their windows, or closed some."""

import pytest

from gistbit import Index
from gistbit.errors import GistbitError
from gistbit.evaluation import Baseline, ByLabel, Question
from gistbit.search_templates.templates import Mode
from tests.live import fill, rows
from tests.samples import ids, titles


@pytest.mark.parametrize("setting", ["max_result_window", "max_rescore_window"])
def test_a_small_window_narrows_the_rescore_and_fails_no_search(client, create, setting):
    index, row = create(titles()[:40], text="title"), titles()[3]
    client.indices.put_settings(index=index.name, body={setting: 7})
    for mode in Mode:
        assert ids(index.search(row["title"], 1, mode, matching=True)) == [str(row["id"])]
        assert len(index.similar(row["id"], 5, mode)) == 5 or mode is Mode.BM25
    assert ByLabel(client, index.name, "topic").relevant(Question("1", "", row["topic"]))


@pytest.fixture
def alias(client, name, attach):
    fill(client, f"{name}-1", rows(5), aliases={name: {}})
    fill(
        client,
        f"{name}-2",
        [{"_id": id, "title": f"{id} tart"} for id in ("pear", "fig")],
        aliases={name: {}},
    )
    return attach()


def test_an_alias_with_a_closed_index_is_searched_by_its_open_ones(client, name, alias):
    other = Index(name, client)
    assert len(alias.search("pear")) == len(other.search("pear")) == 7
    client.indices.close(index=f"{name}-1")
    assert ids(alias.search("pear")) == ["pear", "fig"]
    assert ids(other.similar("pear")) == ["fig"]
    assert list(map(ids, alias.search_many(["pear", "fig"], k=1, matching=True))) == [["pear"], ["fig"]]
    assert ids(Baseline({"match": {"title": "{{query}}"}}).search(alias, "fig", 5)) == ["fig"]
    client.indices.close(index=f"{name}-2")
    with pytest.raises(GistbitError, match="closed"):
        alias.search("pear")


def test_a_closed_index_does_not_excuse_a_missing_shard(client, name, alias):
    nowhere = {"routing.allocation.require._name": "nowhere"}
    body = {"aliases": {name: {}}, "settings": nowhere}
    client.indices.create(index=f"{name}-3", body=body, wait_for_active_shards=0)
    client.indices.close(index=f"{name}-1")
    with pytest.raises(GistbitError, match="Only a part"):
        Index(name, client).search("pear")
