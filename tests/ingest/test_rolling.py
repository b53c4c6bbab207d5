"""Patterns, aliases and data streams: many indexes, one model."""

import pytest

from gistbit import Index
from gistbit.errors import ClusterError, InputError
from gistbit.store import rolling
from tests.live import fill, rows, theirs, wrong_codes
from tests.samples import ids

MAPPINGS = {
    "dynamic": "strict",
    "_meta": {"owner": "ops"},
    "properties": {"title": {"type": "text", "analyzer": "english"}, "@timestamp": {"type": "date"}},
}
TEMPLATE = {"mappings": MAPPINGS, "settings": {"number_of_shards": 2}}


def write(client, name, id, title):
    return client.create(index=name, id=id, body={"title": title, "@timestamp": 1}, refresh=True)["_index"]


def templates(client, name):
    ours = rolling.template_name(name)
    return [
        client.indices.get_index_template(ignore=404),
        client.indices.get_template(),
        client.cluster.exists_component_template(name=ours),
    ]


def put_template(client, name, kind):
    body = {"index_patterns": [f"{name}*"]}
    if kind == "legacy":
        client.indices.put_template(name=name, body=body | TEMPLATE)
    elif kind != "no":
        stream = {"data_stream": {}} if kind == "stream" else {}
        client.indices.put_index_template(
            name=name, body=body | {"template": TEMPLATE, "priority": 7} | stream
        )


@pytest.mark.parametrize(
    ("kind", "suffix"),
    [
        ("stream", ""),
        ("stream", "*"),
        *((kind, suffix) for kind in ("index", "legacy", "no") for suffix in ("", "-*")),
    ],
)
def test_the_next_index_has_our_mapping_and_the_users_template(client, name, attach, kind, suffix):
    put_template(client, name, kind)
    if kind != "stream":
        client.indices.create(index=f"{name}-000001", body={"aliases": {name: {"is_write_index": True}}})
    write(client, name, "old", "pear tart")
    before, index = templates(client, name + suffix), attach(to=name + suffix)
    client.indices.rollover(alias=name)
    newest = write(client, name, "new", "cat basket")
    about = client.indices.get(index=newest)[newest]
    assert index.meta.code_key in about["mappings"]["properties"]["gistbit"]["properties"]
    if kind != "no":
        assert about["mappings"]["properties"]["title"]["analyzer"] == "english"
        assert (about["mappings"]["_meta"], about["mappings"]["dynamic"]) == ({"owner": "ops"}, "strict")
        assert about["settings"]["index"]["number_of_shards"] == "2"
    assert (index.status().pending, index.sync(), wrong_codes(index)) == (1, 1, [])
    assert ids(index.similar("new", mode="hash")) == ["old"]
    index.refit()
    client.indices.rollover(alias=name)
    Index(name, client).add([{"_id": "added", "title": "fig", "@timestamp": 2}])
    assert (wrong_codes(index), len(index.search("cat", mode="hash"))) == ([], 3)
    index.delete()
    assert (templates(client, name + suffix), len(theirs(client, name))) == (before, 3)


def test_a_template_that_its_owner_wrote_again_is_mended_by_the_next_sync(client, name, attach):
    put_template(client, name, "index")
    write(client, f"{name}-1", "a", "pear tart")
    index = attach(to=f"{name}-*")
    put_template(client, name, "index")
    write(client, f"{name}-2", "b", "cat basket")
    assert [(hit.id, hit.distance) for hit in index.search("basket", 1)] == [("b", None)]
    assert (index.sync(), wrong_codes(index)) == (1, [])
    assert (
        "gistbit"
        in client.indices.get_mapping(index=write(client, f"{name}-3", "c", "fig"))[f"{name}-3"]["mappings"][
            "properties"
        ]
    )


@pytest.mark.parametrize("block", ["write", "read_only"])
def test_a_read_only_member_is_left_alone_and_found_by_its_words(client, name, attach, gistbit, block):
    def set_block(value):
        client.indices.put_settings(index=f"{name}-1", body={f"index.blocks.{block}": value})

    write(client, f"{name}-1", "old", "zorblax tart")
    fill(client, f"{name}-2", rows(20))
    set_block(True)
    assert f"Would skip '{name}-1'" in gistbit("attach", f"{name}-*", "--text", "title", "--dry-run").out
    index = attach(to=f"{name}-*")
    assert (wrong_codes(index), index.status().pending, list(index.status().skipped)) == (
        ["old"],
        1,
        [f"{name}-1"],
    )
    assert [ids(index.search("zorblax", 1, mode)) for mode in ("bm25", "hybrid")] == [["old"]] * 2
    assert len(index.search("zorblax", 30, "hash")) == 20
    assert gistbit("sync", index.name).code == 0
    set_block(False)
    assert (index.sync(), wrong_codes(index)) == (1, [])
    set_block(True)
    with pytest.raises(InputError, match="--skip-read-only"):
        index.refit()
    index.refit(skip_read_only=True)
    assert [(hit.id, hit.distance) for hit in index.search("zorblax", 1)] == [("old", None)]
    assert len(index.search("zorblax", 30, "hash")) == 20
    index.delete()
    assert len(theirs(client, f"{name}-*")) == 21


def test_members_may_be_closed_or_deleted_and_two_names_may_share_a_template(client, name, attach):
    put_template(client, name, "index")
    for part in ("a-1", "a-2", "a-3", "b-1"):
        write(client, f"{name}-{part}", part, "pear tart")
    one, other = attach(to=f"{name}-a-*"), attach(to=f"{name}-b-*")
    client.indices.close(index=f"{name}-a-1")
    client.indices.delete(index=f"{name}-a-2")
    write(client, f"{name}-a-4", "a-4", "cat")
    write(client, f"{name}-b-2", "b-2", "cat")
    assert (one.sync(), other.sync(), wrong_codes(one), wrong_codes(other)) == (1, 1, [], [])
    assert one.status().skipped == {f"{name}-a-1": "is closed"}
    with pytest.raises(InputError, match="is closed"):
        one.refit()
    assert ids(Index(f"{name}-a-4", client).search("cat", mode="hash")) == ["a-4"]
    client.indices.delete(index=f"{name}-b-*")
    assert (other.status().documents, other.sync()) == (0, 0)
    other.delete()


@pytest.mark.parametrize("dynamic", [False, True])
def test_an_alias_that_moves_to_the_owners_own_copy_is_synced_or_says_why_not(client, name, attach, dynamic):
    fill(client, f"{name}-blue", rows(20), aliases={name: {}})
    index = attach()
    client.indices.create(index=f"{name}-green", body={"mappings": MAPPINGS | {"dynamic": dynamic}})
    copy = {"source": {"index": name}, "dest": {"index": f"{name}-green"}}
    client.reindex(body=copy, refresh=True)
    client.indices.delete(index=f"{name}-blue")
    client.indices.put_alias(index=f"{name}-green", name=name)
    if dynamic:
        with pytest.raises(ClusterError, match="mapped a copy of our object as text"):
            index.sync()
        assert list(index.status().skipped) == [f"{name}-green"]
        assert [(hit.id, hit.distance) for hit in index.search(rows(1)[0]["title"], 1)] == [("0", None)]
    else:
        assert (index.status().pending, index.sync(), len(index.search("pear", 30, "hash"))) == (20, 20, 20)


def test_the_words_of_members_that_map_the_text_differently_are_all_searched(client, name, attach):
    fields = [{"type": "text"}, {"type": "keyword", "fields": {"words": {"type": "text"}}}, {"type": "long"}]
    for number, (field, title) in enumerate(zip(fields, ["pear tart", "cat tart", 7], strict=True)):
        fill(
            client,
            f"{name}-{number}",
            [{"_id": str(number), "title": title}],
            mappings={"properties": {"title": field}},
        )
        index = attach(to=f"{name}-*") if number == 1 else Index(f"{name}-*", client)
    assert set(ids(index.search("tart", mode="bm25"))) == {"0", "1"}
