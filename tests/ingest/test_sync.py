"""Documents that were written around us."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit import Index
from gistbit.errors import ClusterError, NotFoundError
from gistbit.ingest import bulk, changes, sync
from gistbit.store import checkpoints, patience
from tests.live import fill, hits, rows, theirs, wrong_codes


@pytest.fixture(params=["made", "attached"])
def index(request, client, name, create, attach):
    if request.param == "made":
        return create(rows(3_000), text="title", shards=2)
    fill(client, name, rows(3_000), settings={"number_of_shards": 2, "refresh_interval": -1})
    return attach()


@pytest.fixture
def read(monkeypatch):
    """The ids of the documents that were read."""
    real, seen = changes.pages, []

    def pages(*arguments, **options):
        for page in real(*arguments, **options):
            seen.extend(hit["_id"] for hit in page.hits)
            yield page

    monkeypatch.setattr(changes, "pages", pages)
    return seen


def test_each_kind_of_change_is_pending_until_a_sync_that_reads_only_those(index, client, read):
    name = index.name
    client.index(index=name, id="new", body={"title": "pear tart"})
    client.index(index=name, id="blank", body={"title": " "})
    client.update(index=name, id="1", body={"doc": {"title": "cat basket"}})
    client.update(index=name, id="2", body={"doc": {"number": -1}})
    client.update(index=name, id="3", body={"script": "ctx._source.remove('title')"})
    client.index(index=name, id="4", body=client.get(index=name, id="5")["_source"] | {"title": "mouse"})
    client.delete(index=name, id="6")
    assert (index.status().pending, index.sync(), index.status().pending) == (4, 4, 0)
    assert (set(read), wrong_codes(index)) == ({"new", "blank", "1", "2", "3", "4"}, [])
    assert "gistbit" not in client.get(index=name, id="3")["_source"]
    read.clear()
    index.add([{"_id": "added", "title": "fig"}])
    assert (Index(name, client).sync(), read) == (0, [])


def test_an_update_by_query_is_followed_by_its_codes(index, client, gistbit):
    body = {"query": {"range": {"number": {"lt": 100}}}, "script": "ctx._source.title += ' pear'"}
    client.update_by_query(index=index.name, body=body)
    assert gistbit("status", index.name, "--json").lines[0]["pending"] == 100
    assert "got codes: 100." in gistbit("sync", index.name).err
    assert wrong_codes(index) == []


WRITERS = {
    "internal": ({}, {}, {}),
    "external": ({}, {"version": 1, "version_type": "external"}, {"version": 2, "version_type": "external"}),
    "by the clock": ({}, *[{"version": 1_700_000_000, "version_type": "external_gte"}] * 2),
    "forgetful": ({"gc_deletes": "0s"}, {}, {}),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_what_is_written_or_deleted_while_our_request_is_on_its_way_stands(
    client, name, attach, monkeypatch, writer
):
    settings, first, second = WRITERS[writer]
    fill(client, name, rows(5), settings=settings)
    index = attach()
    for id in ("changed", "deleted", "untouched"):
        client.index(index=name, id=id, body={"title": "old"}, **first)
    results = []

    def late(*arguments):
        if not results:
            client.index(index=name, id="changed", body={"title": "newer"}, **second)
            client.delete(index=name, id="deleted", **second)
        results.append(patience.once(*arguments))
        return results[-1]

    monkeypatch.setattr(bulk, "once", late)
    index.sync()
    found = hits(client, name)
    assert (found["changed"]["_source"]["title"], "deleted" in found) == ("newer", False)
    assert (found["untouched"]["_version"], wrong_codes(index)) == (first.get("version", 1), [])
    assert not any('"created"' in reply for reply in results)


def test_a_delete_that_keeps_the_version_is_made_again(client, name, attach, monkeypatch):
    fill(client, name, rows(5))
    index, same = attach(), {"version": 1, "version_type": "external_gte"}
    client.index(index=name, id="gone", body={"title": "old"}, **same)

    def late(*arguments):
        monkeypatch.undo()
        client.delete(index=name, id="gone", **same)
        return patience.once(*arguments)

    monkeypatch.setattr(bulk, "once", late)
    assert (index.sync(), "gone" in hits(client, name)) == (0, False)


def test_a_document_that_cannot_be_written_again_is_named_and_stays_pending(client, name, attach):
    fill(client, name, rows(5))
    index = attach()
    client.indices.put_mapping(index=name, body={"dynamic": False})
    client.index(index=name, id="odd", body={"title": "fig", "late": "word"})
    client.index(index=name, id="fine", body={"title": "plum"})
    client.indices.put_mapping(index=name, body={"properties": {"late": {"type": "long"}}})
    for _ in range(2):
        with pytest.raises(ClusterError, match=r"Document 'odd' .* was not updated"):
            index.sync()
    assert (wrong_codes(index), index.status().pending) == (["odd"], 1)
    with pytest.raises(ClusterError, match="'odd'"):
        index.refit()
    assert (index.meta.generation, wrong_codes(index)) == (1, ["odd"])


def test_a_follower_outlasts_a_block_and_a_refit_and_ends_with_the_index(index, client, monkeypatch, caplog):
    monkeypatch.setattr(sync, "POLL_SECONDS", 0)
    follower = Index(index.name, client).follow()
    client.index(index=index.name, id="a", body={"title": "pear"})
    client.indices.put_settings(index=index.name, body={"index.blocks.read_only_allow_delete": True})
    assert [next(follower), next(follower)] == [0, 0]
    assert caplog.text.count("read-only") == 1
    client.indices.put_settings(index=index.name, body={"index.blocks.read_only_allow_delete": None})
    assert [next(follower), next(follower)] == [1, 0]
    index.refit()
    client.index(index=index.name, id="b", body={"title": "cat"})
    assert (next(follower), wrong_codes(index)) == (1, [])
    index.delete()
    with pytest.raises(NotFoundError):
        next(follower)


def test_sparse_numbers_large_documents_and_a_small_window_are_all_read(client, name, attach, monkeypatch):
    monkeypatch.setattr(changes, "PAGE", 20)
    monkeypatch.setattr(changes, "PAGE_BYTES", 5_000)
    fill(client, name, rows(30) * 40 + [{"title": "pear " * 2_000}] * 3 + rows(10))
    before, index = theirs(client, name), attach()
    client.indices.put_settings(index=name, body={"max_result_window": 7})
    client.update_by_query(index=name, body={"script": "ctx._source.remove('gistbit')"}, scroll_size=5)
    assert (index.status().pending, index.sync()) == (33, 33)
    client.indices.put_settings(index=name, body={"max_result_window": None})
    assert (theirs(client, name), wrong_codes(index)) == (before, [])


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))), st.integers(0, 30), st.integers(0, 30))
def test_gaps_are_the_numbers_that_no_span_has(spans, start, end):
    covered = {number for span in spans for number in range(*span)}
    found = [number for gap in checkpoints.gaps(spans, (start, end)) for number in range(*gap)]
    assert found == [number for number in range(start, end) if number not in covered]
