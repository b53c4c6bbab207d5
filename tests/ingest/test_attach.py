"""The user's own index gets codes, and is otherwise as it was."""

import json
import time

import pytest

from gistbit import Index, connect
from gistbit.errors import ClusterError, InputError, NotFoundError
from gistbit.ingest import bulk, rewrite
from gistbit.store import catalog, models, patience, schema
from tests.faults.proxy import JSON
from tests.gateway.running import forwarded, mock
from tests.live import fill, hits, interrupted, rows, theirs, writing, wrong_codes
from tests.samples import ids

FOOD = [{"_id": "pear", "title": "pear tart"}, {"_id": "cat", "title": "cat basket"}]
TEXT = {"type": "text"}


def raw_source(client, name, id):
    return client.transport.get_connection().perform_request("GET", f"/{name}/_source/{id}")[2]


def state(client, name):
    return hits(client, name), client.indices.get(index=name), catalog.names(client)


def test_every_document_gets_its_code_under_live_writes_and_no_write_is_lost(client, name, attach):
    fill(client, name, rows(6_000), settings={"number_of_shards": 3})
    with writing(client, name, [str(number) for number in range(0, 6_000, 20)]) as expected:
        index = attach()
    index.sync()
    assert theirs(client, name) == expected
    assert (wrong_codes(index), index.status().pending) == ([], 0)
    assert index.search(expected["1"]["title"], 1, "hash")[0].distance == 0


def test_a_document_keeps_its_bytes_and_its_version(client, name, attach):
    fill(client, name, FOOD, mappings={"dynamic": False, "properties": {"title": TEXT}})
    source = '{"z":1.10,"title":"a \\ud83d","n":123456789012345678901234,"a":[0.12345678901234567891,1e400]}'
    client.index(index=name, id="odd", body=source, version=2, version_type="external", refresh=True)
    attach()
    assert raw_source(client, name, "odd").startswith(f'{source[:-1]},"gistbit":')
    client.index(index=name, id="odd", body={"title": "next"}, version=3, version_type="external")


@pytest.mark.parametrize("lenient", [b'{/* why */ "title": "plum"}', '{"title": "plum"}'.encode("utf-16-le")])
def test_a_source_that_only_opensearch_can_read_does_not_stop_its_neighbours(client, name, attach, lenient):
    fill(client, name, FOOD)
    client.index(index=name, id="exact", body='{"title":"fig","n":0.12345678901234567891}')
    client.transport.get_connection().perform_request("PUT", f"/{name}/_doc/odd?refresh=true", body=lenient)
    assert wrong_codes(attach()) == []
    assert "0.12345678901234567891" in raw_source(client, name, "exact")


@pytest.mark.parametrize(
    "query",
    [
        {"query_string": {"query": "fruit"}},
        {"query_string": {"query": "c*", "lenient": False}},
        {"query_string": {"query": "*rui* OR *1*", "default_field": "*"}},
        {"simple_query_string": {"query": "animal | tart"}},
        {"multi_match": {"query": "food", "fields": ["*"]}},
    ],
)
def test_our_keywords_join_no_query_of_all_fields(client, name, attach, query):
    def found():
        return [hit["_id"] for hit in client.search(index=name, body={"query": query})["hits"]["hits"]]

    fill(client, name, FOOD)
    before, index = found(), attach()
    assert found() == before
    assert ids(index.search("anything", filters=["concept=fruit"])) == ["pear"]
    assert index.search("pear", facets=["gistbit.concepts"]).facets["gistbit.concepts"]["fruit"] == 1


def test_routing_strictness_dotted_paths_and_arrays_work(client, name, attach):
    properties = {"item": {"properties": {"names": TEXT}}}
    documents = [
        {"_id": "a", "_routing": "x", "item": {"names": ["pear", "tart"]}},
        {"_id": "b", "_routing": "y", "item.names": "cat basket"},
        {"_id": "c", "_routing": "z", "item": [{"names": None}, {"names": "keyboard"}]},
        {"_id": "blank", "_routing": "z", "item": {"names": " "}},
    ]
    mappings = {"dynamic": "strict", "_routing": {"required": True}, "properties": properties}
    fill(client, name, documents, settings={"number_of_shards": 4}, mappings=mappings)
    index = attach("item.names")
    assert (wrong_codes(index), index.status().pending) == ([], 0)
    assert {id: hit["_routing"] for id, hit in hits(client, name).items()} == {
        row["_id"]: row["_routing"] for row in documents
    }
    assert ids(index.search("keyboard", mode="bm25")) == ["c"]
    assert len(index.similar("a", mode="hash")) == 2


@pytest.mark.parametrize("mode", ["bm25", "hybrid", "rerank"])
def test_words_in_a_nested_field_are_found_and_filtered(client, name, attach, mode):
    notes = {"type": "nested", "properties": {"body": TEXT, "stars": {"type": "long"}}}
    documents = [
        {"_id": "a", "title": "one", "notes": [{"body": "zorblax tart", "stars": 5}, {"body": "fine"}]},
        {"_id": "b", "title": "two", "notes": [{"body": "cat tart", "stars": 1}]},
        {"_id": "c", "title": "quux"},
    ]
    fill(client, name, documents, mappings={"properties": {"title": TEXT, "notes": notes}})
    index = attach(["title", "notes.body"])
    assert (wrong_codes(index), client.count(index=name)["count"]) == ([], 3)
    assert [ids(index.search(word, 1, mode, explain=True)) for word in ("zorblax", "quux")] == [["a"], ["c"]]
    assert ids(index.search("tart", mode=mode, filters=["notes.stars<3"])) == ["b"]
    assert index.search("zorblax tart", mode="bm25", matching=True).total == 1


def test_a_keywords_text_subfield_is_searched_and_a_long_query_fits(client, name, attach):
    fill(
        client, name, FOOD, mappings={"properties": {"title": {"type": "keyword", "fields": {"words": TEXT}}}}
    )
    index, long = attach(()), "tart " + " ".join(f"w{number}" for number in range(1_500))
    assert ids(index.search(long, mode="bm25")) == ids(index.search(long, 1)) == ["pear"]
    assert index.search(long, matching=True).total <= 2


@pytest.mark.parametrize("kind", ["default_pipeline", "final_pipeline"])
def test_the_users_pipeline_does_not_run_again(client, name, attach, kind):
    client.ingest.put_pipeline(id=name, body={"processors": [{"append": {"field": "runs", "value": 1}}]})
    fill(client, name, FOOD, settings={kind: name})
    if kind == "final_pipeline":
        with pytest.raises(InputError, match=r"final pipeline.*--raise-versions.*--copy-to"):
            attach()
    index = attach(raise_versions=True)
    index.refit()
    index.refit()
    assert wrong_codes(index) == []
    index.delete()
    assert [hit["_source"] for _, hit in sorted(hits(client, name).items())] == [
        {"title": title, "runs": [1]} for title in ("cat basket", "pear tart")
    ]
    client.indices.delete(index=name)
    client.ingest.delete_pipeline(id=name)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ({"mappings": {"_source": {"excludes": ["secret"]}}}, "would lose the rest"),
        ({"mappings": {"_source": {"includes": ["title"]}}}, "would lose the rest"),
        ({"mappings": {"properties": {"gistbit": {"type": "long"}}}}, "not mapped as ours"),
        ({"mappings": {"properties": {"title": {"type": "text", "index": False}}}}, "does not index"),
        ({"settings": {"blocks.write": False}}, "read-only"),
        ({"settings": {"mapping.total_fields.limit": 12}}, "no room for our fields"),
    ],
)
def test_where_a_rewrite_cannot_be_whole_it_refuses_and_the_copy_that_it_offers_works(
    client, name, gistbit, quick, body, why
):
    fill(client, name, [{**row, "secret": "x"} for row in FOOD], **body)
    client.indices.put_settings(index=name, body={"blocks.write": why == "read-only"})
    before = state(client, name)
    for flags in ([], ["--dry-run"]):
        error = gistbit("attach", name, "--text", "title", *flags).error
        assert why in error
        assert f"gistbit attach {name} --copy-to NEW" in error
    assert state(client, name) == before
    assert gistbit("attach", name, "--text", "title", "--copy-to", f"{name}-2", "--teacher", "none").code == 0
    assert theirs(client, f"{name}-2") == theirs(client, name)
    assert hits(client, name) == before[0]
    assert ids(Index(f"{name}-2", client).search("tart", 1)) == ["pear"]
    Index(f"{name}-2", client).delete()


def test_an_index_with_no_source_cannot_even_be_copied(client, name, gistbit):
    fill(client, name, FOOD, mappings={"_source": {"enabled": False}})
    assert "from files" in gistbit("attach", name).error
    assert "keeps no _source" in gistbit("attach", name, "--copy-to", f"{name}-2").error


def test_a_dry_run_says_what_it_would_do_and_does_none_of_it(client, name, gistbit):
    fill(client, name, [*FOOD, {"other": 1}])
    before = state(client, name)
    assert "'title', which 2 documents have" in gistbit("attach", name, "--dry-run").out
    assert state(client, name) == before


def test_wrong_names_are_explained(client, name, attach, news):
    with pytest.raises(NotFoundError, match="no index named"):
        attach()
    with pytest.raises(InputError, match="codes already"):
        attach(to=news.name)
    fill(client, name, [{"title": "pear", "body": " ", "n": 1}])
    for text in ("titel", "title.keyword", "n", ()):
        with pytest.raises(InputError, match="text fields are 'body', 'title'"):
            attach(text)
    with pytest.raises(InputError, match="No document"):
        attach("body")
    attach()
    with pytest.raises(InputError, match="attached by 'title'"):
        attach("body")
    with pytest.raises(InputError, match="codes already"):
        attach(to=f"{name}*")


def test_an_interrupted_run_goes_on_with_its_model_and_writes_no_document_twice(client, name, attach):
    fill(client, name, rows(3_000))
    with interrupted(after=3):
        attach()
    first = Index(name, client).status()
    assert 0 < first.pending < 3_000
    index = attach(seed=5)
    assert (index.meta.model, wrong_codes(index)) == (first.model, [])
    assert max(hit["_seq_no"] for hit in hits(client, name).values()) == 2 * 3_000 - 1


def test_the_rate_caps_the_writes(client, name, attach, monkeypatch):
    fill(client, name, rows(300))
    sent = []

    def once(client, path, params, body):
        sent.append((time.monotonic(), body.count(b"\n") // 2))
        return patience.once(client, path, params, body)

    monkeypatch.setattr(bulk, "once", once)
    attach(rate=150)
    assert sum(size for _, size in sent) == 300
    assert sum(size for _, size in sent[1:]) / (sent[-1][0] - sent[0][0]) < 1.1 * 150


def test_delete_takes_out_only_what_we_put_in(client, name, attach, create, gistbit):
    fill(client, name, FOOD, mappings={"_meta": {"owner": "shop"}})
    before = {id: (raw_source(client, name, id), hit["_version"]) for id, hit in hits(client, name).items()}
    index = attach()
    with pytest.raises(InputError, match="will not destroy"):
        create([{"title": "fig"}], replace=True)
    assert gistbit("delete", name).code == 0
    assert before == {
        id: (raw_source(client, name, id), hit["_version"]) for id, hit in hits(client, name).items()
    }
    assert client.indices.get_mapping(index=name)[name]["mappings"]["_meta"] == {"owner": "shop"}
    assert (models.stored_for(client, name), name in catalog.names(client)) == (set(), False)
    assert "did not make it" in gistbit("delete", name).error
    assert (wrong_codes(attach(seed=1)), ids(index.search("tart", 1))) == ([], ["pear"])


def test_the_owner_may_overwrite_meta_and_we_may_add(client, name, attach, gistbit, tmp_path):
    fill(client, name, FOOD, mappings={"dynamic": "strict", "properties": {"title": TEXT}})
    index = attach()
    client.indices.put_mapping(index=name, body={"_meta": {"owner": "shop"}})
    lines = [{"_id": "fig", "title": "fig jam"}, {"_id": "bad", "title": "plum", "unmapped": 1}]
    (path := tmp_path / "more.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert "1 row was rejected" in gistbit("index", name, path).error
    assert (set(theirs(client, name)), wrong_codes(index)) == ({"pear", "cat", "fig"}, [])


def test_a_filtered_alias_limits_what_is_written_and_not_what_is_taken_out(client, name, attach):
    fill(client, name, FOOD, aliases={f"{name}-pets": {"filter": {"match": {"title": "cat"}}}})
    index = attach(to=f"{name}-pets")
    assert (wrong_codes(index, name), index.status().pending) == (["pear"], 0)
    client.update(index=name, id="cat", body={"doc": {"title": "fig"}})
    index.delete()
    assert hits(client, name)["cat"]["_source"] == {"title": "fig"}


def test_a_document_that_an_alias_will_show_later_gets_its_code_now(client, name, attach):
    documents = [{**FOOD[0], "day": "2000-01-01"}, {**FOOD[1], "day": "2999-01-01"}]
    fill(client, name, documents, aliases={f"{name}-due": {"filter": {"range": {"day": {"lte": "now"}}}}})
    assert wrong_codes(attach(to=f"{name}-due"), name) == []


def test_documents_are_not_read_through_a_search_pipeline(client, name, attach):
    pipeline = {
        "request_processors": [{"filter_query": {"query": {"ids": {"values": ["cat"]}}}}],
        "response_processors": [{"rename_field": {"field": "title", "target_field": "shown"}}],
    }
    client.transport.perform_request("PUT", f"/_search/pipeline/{name}", body=pipeline)
    fill(client, name, FOOD, settings={"search.default_pipeline": name})
    index = attach()
    client.indices.put_settings(index=name, body={"index.search.default_pipeline": "_none"})
    client.transport.perform_request("DELETE", f"/_search/pipeline/{name}")
    assert (theirs(client, name), wrong_codes(index)) == (
        {row["_id"]: {"title": row["title"]} for row in FOOD},
        [],
    )


def test_an_index_that_is_loaded_anew_meanwhile_gets_no_old_document_back(client, name, attach, monkeypatch):
    def write(*arguments):
        monkeypatch.setattr(rewrite, "write", real)
        client.indices.delete(index=name)
        fill(client, name, [row | {"new": True} for row in FOOD])
        return real(*arguments)

    real = rewrite.write
    monkeypatch.setattr(rewrite, "write", write)
    fill(client, name, FOOD)
    assert wrong_codes(attach()) == []
    assert [source.get("new") for source in theirs(client, name).values()] == [True, True]


@pytest.mark.parametrize("own", [{"gistbit": "mine"}, {"gistbit": {"a": 1}}, {"gistbit.note": 1}])
def test_an_unmapped_field_of_our_name_is_not_overwritten(client, name, attach, own):
    fill(client, name, [FOOD[0], FOOD[1] | own], mappings={"dynamic": False, "properties": {"title": TEXT}})
    with pytest.raises(ClusterError, match="'gistbit' of its own"):
        attach()
    assert hits(client, name)["cat"]["_source"] == {"title": "cat basket"} | own


def test_a_role_that_hides_fields_writes_no_document_back(client, name, attach, url):
    def as_the_security_plugin(request):
        if "/_update/" not in request.path:
            return forwarded(request, url)
        reason = "Update is not supported when FLS or DLS or Fieldmasking is activated"
        return 500, JSON, json.dumps({"error": {"type": "security_exception", "reason": reason}}).encode()

    fill(client, name, FOOD)
    before = hits(client, name)
    with mock(as_the_security_plugin) as proxy, pytest.raises(InputError, match="field-level security"):
        attach(client=connect(proxy))
    assert hits(client, name) == before


def test_a_copy_keeps_the_types_that_values_do_not_show(client, name, quick, gistbit):
    kept = {
        "place": {"type": "geo_point"},
        "notes": {"type": "nested"},
        "notes.stars": {"type": "long"},
        "day": {"type": "date", "format": "dd/MM/yyyy"},
        "zip": {"type": "keyword", "ignore_above": 9},
    } | {f"unused{number}": {"type": "ip"} for number in range(990)}
    title = {"type": "keyword", "fields": {"words": TEXT}}
    notes = [{"stars": 5, "body": "fine"}]
    row = FOOD[0] | {"place": {"lat": 1, "lon": 2}, "notes": notes, "day": "01/02/2024", "zip": "10115"}
    properties = schema.unflatten(kept | {"title": title})
    fill(client, name, [row], mappings={"dynamic": False, "properties": properties})
    outcome = gistbit("attach", name, "--text", "title", "--copy-to", f"{name}-2", "--teacher", "none")
    fields = catalog.require(client, f"{name}-2").fields
    assert [path for path, field in kept.items() if not field.items() <= fields[path].items()] == []
    assert (fields["title"]["analyzer"], "do not fit" in outcome.err) == ("gistbit", False)
    assert theirs(client, f"{name}-2") == theirs(client, name)
    Index(f"{name}-2", client).delete()


def test_a_copy_of_an_alias_has_only_what_that_shows_now(client, name, attach):
    documents = [{**FOOD[0], "day": "2000-01-01"}, {**FOOD[1], "day": "2999-01-01"}]
    fill(client, name, documents, aliases={f"{name}-due": {"filter": {"range": {"day": {"lte": "now"}}}}})
    assert [row["_id"] for row in attach(to=f"{name}-due").rows()] == ["pear"]


def test_a_copy_that_would_lose_documents_is_refused(client, name, gistbit):
    fill(
        client, name, [FOOD[0] | {"_routing": str(one)} for one in range(9)], settings={"number_of_shards": 3}
    )
    assert "several routings" in gistbit("attach", name, "--copy-to", f"{name}-2").error


def test_a_field_that_is_only_copied_to_is_explained(client, name, attach):
    fill(client, name, FOOD, mappings={"properties": {"all": TEXT, "title": TEXT | {"copy_to": "all"}}})
    with pytest.raises(InputError, match=r"copy_to.*Name 'title'"):
        attach("all")
