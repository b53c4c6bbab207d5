"""Writes that went wrong for others, each under the name of its public report."""

import threading

import pytest
from opensearchpy import RequestError

from gistbit import Index, connect
from gistbit.errors import ClusterError
from gistbit.ingest import rewrite
from gistbit.store import patience
from tests.faults.proxy import Faulty, is_bulk
from tests.gateway.running import forwarded, mock
from tests.live import theirs, wrong_codes
from tests.samples import ids, stored

ROWS = [{"_id": "pear", "title": "pear tart"}, {"_id": "cat", "title": "cat basket"}]


@pytest.fixture
def index(create):
    return create(ROWS)


def through(index, answer):
    with mock(answer) as proxy:
        return Index(index.name, connect(proxy)).add([{"title": "fig"}, {"title": "fig"}, {"title": "plum"}])


def test_opensearch_17494_the_code_follows_a_partial_update(index, client):
    client.update(index=index.name, id="pear", body={"doc": {"title": "mouse"}})
    client.update(index=index.name, id="cat", body={"doc": {"title": None}})
    index.sync()
    assert [(hit.id, hit.distance) for hit in index.search("mouse", mode="hash")] == [("pear", 0)]


def test_neural_search_774_an_empty_field_is_stored_without_a_code(index):
    index.add([{"_id": str(number), "title": title} for number, title in enumerate(["", " ", None, []])])
    assert ["gistbit" in stored(index)[id] for id in "0123"] == [False] * 4


def test_ml_commons_2303_dotted_paths_and_arrays_work(create):
    index = create([{"a": [{"b": ["pear", "tart"]}, {"b": "fig"}]}, {"a.b": "cat"}], text="a.b")
    assert [index.search(text, 1, "hash")[0].distance for text in ("pear tart fig", "cat")] == [0, 0]


def test_neural_search_1963_another_models_code_cannot_be_written(index, client):
    with pytest.raises(RequestError, match="strict_dynamic_mapping_exception"):
        client.index(index=index.name, body={"title": "x", "gistbit": {"code_0123": "AAAA"}})


def test_indigo_302_text_without_spaces_matches_by_words_and_not_by_scattered_characters(index):
    index.add([{"_id": "kyoto", "title": "京都の天気予報"}, {"_id": "scattered", "title": "北京から都市へ"}])
    assert ids(index.search("京都", mode="bm25")) == ["kyoto"]


def test_opensearch_py_1086_half_an_emoji_is_mended(index, client):
    index.add([{"_id": "ours", "title": "fig \ud83d"}])
    client.index(index=index.name, id="theirs", body='{"title": "fig \\ud83d"}')
    assert (index.sync(), stored(index)["ours"]["title"]) == (1, "fig \ufffd")
    assert [hit.distance for hit in index.search("fig \ud83d", 2, "hash")] == [0, 0]


def test_h_4387_an_immense_term_is_stored(index):
    index.add([{"_id": "short", "title": "fig", "tag": "x"}])
    index.add([{"_id": "long", "title": "é" * 40_000, "tag": "é" * 40_000}])
    assert (len(stored(index)["long"]["tag"]), wrong_codes(index)) == (40_000, [])


def test_elasticsearch_156615_a_delete_during_a_rewrite_stays(index, client, monkeypatch):
    def write(*arguments):
        client.delete(index=index.name, id="cat", ignore=404)
        return real(*arguments)

    real = rewrite.write
    monkeypatch.setattr(rewrite, "write", write)
    index.refit()
    assert list(theirs(client, index.name)) == ["pear"]


def test_openmetadata_28667_the_name_never_points_nowhere(index, client, create):
    done, seen = threading.Event(), set()

    def look():
        while not done.is_set():
            seen.add(tuple(client.indices.get_alias(name=index.name, ignore=404)))

    (thread := threading.Thread(target=look)).start()
    try:
        create(ROWS, replace=True)
    finally:
        done.set()
        thread.join()
    assert [name.startswith(f"gistbit-{index.name}-") for (name,) in seen] == [True, True]


def test_opensearch_py_964_turned_away_documents_are_sent_again_or_the_run_fails(index, url, monkeypatch):
    faulty, left = Faulty(url, 0), [2]

    def answer(request):
        left[0] -= is_bulk(request)
        return faulty.some_items(request) if is_bulk(request) and left[0] >= 0 else forwarded(request, url)

    assert through(index, answer).created == 3
    monkeypatch.setattr(patience, "SECONDS", 0.5)
    left[0] = 100
    with pytest.raises(ClusterError, match="kept turning documents away: the queue is full"):
        through(index, answer)


def test_elasticsearch_py_1085_a_request_that_is_sent_twice_doubles_nothing(index, url, client):
    bulks = []

    def answer(request):
        reply = forwarded(request, url)
        bulks.extend([request] * is_bulk(request))
        return None if bulks == [request] else reply

    through(index, answer)
    assert (len(bulks), len(theirs(client, index.name))) == (2, 5)
