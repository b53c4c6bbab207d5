"""The gateway before indexes that are the user's, and during a refit."""

import threading

from gistbit.gateway.dashboards import saved_objects
from gistbit.ingest import rewrite
from gistbit.store import models
from tests.gateway.running import clause, eventually, forwarded, found, mock, serving
from tests.live import fill, rows, theirs, wrong_codes
from tests.samples import ids


def test_a_pattern_is_searched_as_one_and_its_indexes_take_writes(gateway, client, name, attach, news):
    fill(client, f"{name}-1", [{"_id": "old", "title": "zorblax tart"}])
    fill(client, f"{name}-2", [{"_id": "pear", "title": "pear tart"}, *rows(30)])
    client.indices.put_settings(index=f"{name}-1", body={"blocks.read_only": True})
    index = attach(to=f"{name}-*")
    gateway.post(f"/{name}-2/_doc/new?refresh=true", {"title": "pear pie"})
    gateway.post(f"/{name}-2/_update/pear?refresh=true", {"script": "ctx._source.title = 'pear jam'"})
    assert wrong_codes(index) == ["old"]
    hits = found(gateway.post(f"/{name}-*/_search", {"query": clause("zorblax pear")}))
    assert hits == ids(index.search("zorblax pear"))
    assert "old" in hits
    beside = gateway.post(f"/{name}-*,{news.name}/_search", {"query": clause("zorblax"), "size": 1})
    assert found(beside) == ["old"]
    assert index.name in gateway.send("GET", "/_gistbit/indexes").json()["indexes"]
    page = gateway.post(f"/_gistbit/{name}-*/search", {"query": "pear", "matching": True})
    assert ["fruit", 2] in page["concepts"]
    fields = ["gistbit.concepts", "gistbit.keyword.concepts"]  # as the page filters
    concept = {"multi_match": {"query": "fruit", "fields": fields, "lenient": True}}
    page = gateway.post(f"/_gistbit/{name}-*/search", {"query": "zorblax", "filter": concept})
    assert {hit["id"] for hit in page["hits"]} == {"pear", "new"}


def test_a_data_streams_documents_get_the_code_of_what_its_pipeline_made(gateway, client, name, attach):
    client.ingest.put_pipeline(
        id=name, body={"processors": [{"set": {"field": "title", "value": "{{title}} pie"}}]}
    )
    template = {
        "index_patterns": [name],
        "data_stream": {},
        "template": {"settings": {"default_pipeline": name}},
    }
    client.indices.put_index_template(name=name, body=template)
    client.create(index=name, id="old", body={"title": "pear", "@timestamp": 1}, refresh=True)
    index = attach()
    client.indices.rollover(alias=name)
    gateway.post(f"/{name}/_bulk", [{"create": {"_id": "new"}}, {"title": "apple", "@timestamp": 2}])
    assert (theirs(client, name)["new"]["title"], wrong_codes(index)) == ("apple pie", [])
    assert found(gateway.post(f"/{name}/_search", {"query": {"gistbit": {"like": "new"}}})) == ["old"]
    client.indices.delete_data_stream(name=name)
    client.ingest.delete_pipeline(id=name)


def test_searches_and_writes_are_right_throughout_a_refit(gateway, create, monkeypatch):
    documents = rows(2_000)
    index, done, scores = create(documents, text="title"), threading.Event(), []

    def use():
        while not done.is_set():
            id = len(scores) % 50 + 100
            gateway.post(f"/{index.name}/_update/{id}", {"doc": {"title": f"pear {len(scores)}"}})
            body = {"query": clause(documents[7]["title"], mode="hash"), "size": 1}
            scores.append(gateway.post(f"/{index.name}/_search", body)["hits"]["max_score"])

    def write(*arguments):
        before = len(scores)
        eventually(lambda: len(scores) > before)
        return real(*arguments)

    real = rewrite.write
    monkeypatch.setattr(rewrite, "write", write)
    (thread := threading.Thread(target=use)).start()
    try:
        index.refit(bits=128)
        at_the_end = len(scores)
        eventually(lambda: len(scores) > at_the_end + 5)
    finally:
        done.set()
        thread.join()
    assert (set(scores), wrong_codes(index)) == ({1}, [])


def test_someone_elses_index_takes_writes_while_our_list_cannot_be_read(url, foreign):
    def answer(request):
        return (503, [], b"") if models.INDEX in request.path else forwarded(request, url)

    with mock(answer) as cluster, serving(cluster) as gateway:
        assert gateway.post(f"/{foreign}/_doc/1", {"title": "pear"})["result"] == "created"


def test_an_index_that_has_just_joined_is_found_by_its_words(gateway, client, name, attach):
    fill(client, f"{name}-blue", rows(5), aliases={name: {}})
    attach()
    client.indices.delete(index=f"{name}-blue")
    fill(client, f"{name}-green", [{"_id": "new", "title": "pear tart"}], aliases={name: {}})
    assert found(gateway.post(f"/{name}/_search", {"query": clause("tart")})) == ["new"]


def test_the_smallest_window_of_a_list_holds_for_the_whole_search(gateway, client, name, attach, foreign):
    fill(client, name, rows(60))
    expected = ids(attach().search(text := rows(1)[0]["title"], 1))
    client.indices.put_settings(index=foreign, body={"max_result_window": 20})
    body = {"query": clause(text), "size": 1, "track_total_hits": True}
    assert found(gateway.post(f"/{name},{foreign}/_search", body)) == expected


def test_an_alias_with_a_closed_index_is_searched_by_its_open_ones(gateway, client, name, attach):
    fill(client, f"{name}-1", rows(5), aliases={name: {}})
    fill(client, f"{name}-2", [{"_id": "pear", "title": "pear tart"}], aliases={name: {}})
    entry = attach().opened.entry
    client.indices.close(index=f"{name}-1")
    assert '"title"' in saved_objects(client, entry)[0]["attributes"]["fields"]
    assert name in gateway.send("GET", "/_gistbit/indexes").json()["indexes"]
    assert [hit["id"] for hit in gateway.post(f"/_gistbit/{name}/search", {"query": "tart"})["hits"]] == [
        "pear"
    ]
    path = f"/{name}/_search?ignore_unavailable=true"
    assert found(gateway.post(path, {"query": clause("tart")})) == ["pear"]
