import base64
import json
import re
import threading
from urllib.parse import urlencode

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gistbit import Index
from gistbit.search_templates.templates import Mode
from gistbit.store import schema
from tests.gateway.running import HTTP, clause, eventually, forwarded, found, mock, scores, serving
from tests.samples import ids, products, titles

TEXT = "cheap flights"
PRODUCT = list(products(30_003))[-1]["title"]


@pytest.fixture
def search(gateway, news):
    return lambda body, path=news.name, params="": gateway.post(f"/{path}/_search?{params}", body)


def whole_set(index, text=TEXT, **options):
    return index.search(text, 10_000, matching=True, **options)


@pytest.mark.parametrize("mode", Mode)
def test_every_form_gives_the_hits_and_scores_of_python(gateway, node, search, news, shop, mode):
    for index, text in ((news, TEXT), (shop, PRODUCT)):
        expected = {hit.id: hit.score for hit in index.search(text, mode=mode)}
        call = {"id": mode.template, "params": {"query": text}}
        responses = [
            search({"query": clause(text, mode=mode)}, index.name),
            search({"query": {"bool": {"must": [clause(text, mode=mode)]}}}, index.name),
            search({"query": {"match": {f"gistbit.{mode}": {"query": text, "operator": "OR"}}}}, index.name),
            gateway.post(f"/{index.name}/_search/template", call),
            gateway.post("/_msearch/template", [{"index": index.name}, call])["responses"][0],
            node.post(
                f"/{index.name}/_search/template",
                gateway.post(f"/_gistbit/{index.name}/params", {"query": text, "mode": mode}),
            ),
        ]
        for response in responses:
            assert found(response) == list(expected) != []
            assert scores(response) == pytest.approx(expected)


def test_like_takes_a_stored_document_and_leaves_it_out(gateway, search, news):
    assert found(search({"query": {"gistbit": {"like": 42}}})) == ids(news.similar(42))
    body = {"query": {"gistbit": {"like": "absent"}}}
    assert "no document with the id 'absent'" in gateway.error(f"/{news.name}/_search", body, 404)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("filters", [[], [{"range": {"number": {"gte": 5_000}}}]])
def test_pages_join_up_to_the_one_long_result(search, shop, mode, filters):
    query = {"bool": {"must": clause(PRODUCT, mode=mode), "filter": filters}}
    pages = [
        found(search({"query": query, "from": start, "size": 70}, shop.name)) for start in range(0, 560, 70)
    ]
    assert pages[-1 if mode != Mode.BM25 else 2]
    assert [id for page in pages for id in page] == found(search({"query": query, "size": 560}, shop.name))


@pytest.mark.parametrize("mode", Mode)
def test_total_facets_count_and_pages_describe_one_set(gateway, search, shop, mode):
    query, facet = (
        clause(PRODUCT.split()[0], mode=mode),
        {"d": {"terms": {"field": "department", "size": 99}}},
    )
    first = search({"query": query, "aggs": facet}, shop.name)
    total = first["hits"]["total"]["value"]
    pages = [
        found(search({"query": query, "from": start, "size": 150}, shop.name, "track_total_hits=true"))
        for start in range(0, total + 150, 150)
    ]
    reached = [id for page in pages for id in page]
    assert 0 < total == len(reached) == len(set(reached)) < 3_000
    assert total == sum(bucket["doc_count"] for bucket in first["aggregations"]["d"]["buckets"])
    assert total == gateway.post(f"/{shop.name}/_count", {"query": query})["count"]


def test_a_ranked_search_counts_only_to_the_next_page(search):
    assert search({"query": clause(TEXT), "from": 5})["hits"]["total"] == {"value": 16, "relation": "gte"}
    assert "total" not in search({"query": clause(TEXT), "track_total_hits": False})["hits"]


@pytest.mark.parametrize("text", ["qzxv wkjq", " "])
def test_nonsense_matches_nothing(gateway, news, text):
    assert gateway.post(f"/{news.name}/_count", {"query": clause(text)})["count"] == 0


@pytest.mark.parametrize("mode", ["hash", "rerank", "hybrid"])
def test_a_rare_filter_still_fills_the_page(gateway, search, shop, mode):
    query, rare = clause(PRODUCT, mode=mode), {"range": {"number": {"lt": 10}}}
    for body in (
        {"query": {"bool": {"must": query, "filter": rare}}},
        {
            "query": {
                "bool": {
                    "must": {"function_score": {"query": query}},
                    "must_not": {"bool": {"must_not": rare}},
                }
            }
        },
        {"query": query, "post_filter": rare},
        {"query": {"bool": {"must": query, "should": rare, "minimum_should_match": 1}}},
        {"query": {"bool": {"must": query, "filter": clause("any", mode="bm25", lexical=rare)}}},
    ):
        assert sorted(map(int, found(search(body, shop.name)))) == list(range(10))
    call = {"id": f"gistbit-{mode}", "params": {"query": PRODUCT, "filter": rare}}
    assert len(found(gateway.post(f"/{shop.name}/_search/template", call))) == 10


def test_a_filtered_alias_works_and_its_filter_holds(gateway, search, shop, client):
    (build,) = client.indices.get(index=shop.name)
    client.indices.put_alias(index=build, name="test-few", body={"filter": {"range": {"number": {"lt": 12}}}})
    for path in ("test-few", "test-fe*"):
        assert sorted(map(int, found(search({"query": clause(PRODUCT), "size": 20}, path)))) == list(
            range(12)
        )
    gateway.error("/test-few/_search", {"query": {"gistbit": {"like": 500}}}, 404)


def test_a_multi_search_mixes_ours_with_others_and_fails_one_at_a_time(gateway, news):
    lines = [
        *({}, {"query": {"bool": {"should": clause(TEXT)}}}),
        *({"index": "test-absent"}, {"query": clause(TEXT)}),
        *({"index": [news.name]}, {"query": {"match": {"title": "sourdough"}}}),
        *({}, {"query": clause(TEXT, mode="fuzzy")}),
        *({}, {"query": {"match": {"gistbit": "sick dog"}}}),
    ]
    ours, absent, plain, wrong, typed = gateway.post(f"/{news.name}/_msearch", lines)["responses"]
    assert (found(ours), found(typed)) == (ids(news.search(TEXT)), ids(news.search("sick dog")))
    assert found(plain) == ids(news.search("sourdough", mode="bm25"))
    assert (absent["status"], absent["error"]["type"]) == (404, "index_not_found_exception")
    assert (wrong["status"], "fuzzy" in wrong["error"]["reason"]) == (400, True)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("kind", ["unified", "plain"])
def test_literal_matches_are_highlighted_and_others_are_not(search, mode, kind):
    body = {"query": clause("sourdough loaf", mode=mode), "highlight": {"type": kind, "fields": {"*": {}}}}
    hits = search(body)["hits"]["hits"]
    assert any("highlight" in hit for hit in hits)
    for hit in hits:
        has_word = any(word in hit["_source"]["title"].lower() for word in ("sourdough", "loaf"))
        assert list(hit.get("highlight", {})) == ["title"] * has_word


@pytest.mark.parametrize("mode", Mode)
def test_a_sort_gives_the_matching_set_in_that_order(search, news, mode):
    expected = sorted(ids(whole_set(news, "apple pie", mode=mode)), key=int, reverse=True)
    body = {"query": clause("apple pie", mode=mode), "size": 300}
    assert (
        found(search(body | {"sort": [{"id": "desc"}]}))
        == found(search(body, params="sort=id:desc"))
        == expected
    )
    assert found(search(body | {"sort": {"id": "desc"}, "search_after": [expected[0]]})) == expected[1:]
    assert expected


@pytest.mark.parametrize("mode", Mode)
def test_where_no_rescore_is_allowed_the_scores_are_the_same(gateway, search, news, mode):
    hits = whole_set(news, "apple pie", mode=mode)
    expected, body = (
        {hit.id: hit.score for hit in hits},
        {"query": clause("apple pie", mode=mode), "size": 300},
    )
    assert scores(search(body, params="scroll=5s")) == pytest.approx(expected)
    assert scores(search(body | {"sort": ["_score", "id"]})) == pytest.approx(expected)
    best = {hit.source["topic"]: hit.score for hit in reversed(hits)}
    collapsed = search(body | {"collapse": {"field": "topic"}})["hits"]["hits"]
    assert {hit["_source"]["topic"]: hit["_score"] for hit in collapsed} == pytest.approx(best)
    least = hits[0].score - 1e-4
    assert set(found(search(body | {"min_score": least}))) == {hit.id for hit in hits if hit.score > least}
    explained = gateway.post(f"/{news.name}/_explain/{hits[0].id}", {"query": body["query"]})
    assert explained["explanation"]["value"] == pytest.approx(hits[0].score)


def test_what_encloses_the_clause_applies_to_its_final_score(search, dated):
    plain = search({"query": clause(TEXT), "size": 300}, dated.name)["hits"]["hits"]
    expected = {hit["_id"]: 3 * hit["_score"] * hit["_source"]["stars"] for hit in plain}
    starred = {"query": clause(TEXT, boost=3, _name="meaning"), "field_value_factor": {"field": "stars"}}
    response = search({"query": {"function_score": starred}, "size": 300}, dated.name)
    assert scores(response) == pytest.approx(expected, rel=1e-4, abs=1e-6)
    assert response["hits"]["hits"][0]["matched_queries"] == ["meaning"]


def test_the_clause_selects_the_matching_set_in_filters_and_aggregations(gateway, search, news):
    expected, query = set(ids(whole_set(news))), clause(TEXT)
    for body in (
        {"query": {"bool": {"filter": query}}},
        {"query": {"constant_score": {"filter": query}}},
        {"post_filter": query},
    ):
        assert set(found(search(body | {"size": 300}))) == expected
    assert gateway.post(f"/{news.name}/_count", {"query": {"bool": {"must_not": query}}})[
        "count"
    ] == 300 - len(expected)
    aggs = {"gistbit": {"filter": query, "aggs": {"in": {"filters": {"filters": {"gistbit": query}}}}}}
    counted = search({"size": 0, "aggs": aggs})["aggregations"]["gistbit"]
    assert counted["doc_count"] == counted["in"]["buckets"]["gistbit"]["doc_count"] == len(expected) > 1


@pytest.mark.parametrize("boost", [0, 0.01, 100])
def test_no_boost_changes_the_matching_set(search, news, boost):
    for query in (clause(TEXT, boost=boost), {"bool": {"must": clause(TEXT), "boost": boost}}):
        assert set(found(search({"query": query, "size": 300, "track_total_hits": True}))) == set(
            ids(whole_set(news))
        )


def test_an_indexs_boost_applies_to_the_final_score(search, news):
    response = search({"query": clause(TEXT), "indices_boost": [{news.name: 10}]})
    assert response["hits"]["max_score"] == pytest.approx(10 * news.search(TEXT)[0].score)


def test_inner_hits_come_back_from_beside_the_clause_and_from_within_it(gateway, create):
    rows = [{"text": "apple pie", "sizes": [{"cm": 20}, {"cm": 30}]}, {"text": "pear", "sizes": [{"cm": 20}]}]
    index = create(
        rows, text="text", mapping={"sizes": {"type": "nested", "properties": {"cm": {"type": "long"}}}}
    )
    large = {"nested": {"path": "sizes", "query": {"term": {"sizes.cm": 30}}, "inner_hits": {}}}
    own = {"bool": {"must": {"match": {"text": "apple"}}, "filter": large}}
    for query in ({"bool": {"must": clause("apple"), "filter": large}}, clause("apple", lexical=own)):
        (hit,) = gateway.post(f"/{index.name}/_search", {"query": query})["hits"]["hits"]
        assert [inner["_source"] for inner in hit["inner_hits"]["sizes"]["hits"]["hits"]] == [{"cm": 30}]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("_search", '{"query": {"match": {"gistbit": "dog"}} /* a comment */}'),
        ("_search", {"query": {"match": {"gistbit.hsah": "dog"}}}),
        (
            "_search/template",
            {"id": "gistbit-hash", "params": {"query": "a", "filter": {"match": {"gistbit": "dog"}}}},
        ),
        ("_rank_eval", {"requests": [{"id": "1", "request": {"query": {"match": {"gistbit": "dog"}}}}]}),
    ],
)
def test_a_match_that_cannot_be_rewritten_is_refused_and_does_not_just_find_nothing(
    gateway, news, path, body
):
    assert "gistbit takes a `match` on" in gateway.error(f"/{news.name}/{path}", body)


def test_a_template_takes_a_page_facets_and_a_source(gateway, news):
    facet = {"topics": {"terms": {"field": "topic"}}}
    call = {
        "id": "gistbit-hybrid",
        "params": {"query": TEXT, "from": 1, "size": "2", "aggs": facet, "source": False},
    }
    response, expected = (
        gateway.post(f"/{news.name}/_search/template", call),
        news.search(TEXT, 3, facets=["topic"]),
    )
    assert (found(response), response["hits"]["total"]["value"]) == (ids(expected)[1:], expected.total)
    assert not any(hit["_source"] for hit in response["hits"]["hits"])
    assert "whole numbers" in gateway.error(f"/_gistbit/{news.name}/params", {"query": TEXT, "size": -1})


def test_a_callers_rescore_follows_ours_or_is_by_meaning(search, news):
    expected = {hit.id: hit.score for hit in news.search(TEXT)}
    plus_one = {"window_size": 50, "query": {"rescore_query": {"match_all": {}}}}
    after = scores(search({"query": clause(TEXT), "rescore": plus_one}))
    assert after == pytest.approx({id: score + 1 for id, score in expected.items()})
    by_meaning = {"window_size": 300, "query": {"rescore_query": clause(TEXT), "query_weight": 0}}
    assert scores(search({"query": {"match_all": {}}, "rescore": by_meaning})) == pytest.approx(
        expected, abs=2e-3
    )


def test_a_point_in_time_is_searched_with_no_path(gateway, news):
    pit = gateway.post(f"/{news.name}/_search/point_in_time?keep_alive=5s")["pit_id"]
    assert found(gateway.post("/_search", {"query": clause(TEXT), "pit": {"id": pit}})) == ids(
        news.search(TEXT)
    )


def test_each_index_of_a_list_is_searched_with_its_own_model(gateway, search, client, news, dated, foreign):
    client.index(index=foreign, body={"title": 7}, refresh=True)
    alone = [hit.score for index in (news, dated) for hit in index.search(TEXT)]
    call = {"id": "gistbit-hybrid", "params": {"query": TEXT, "highlight": True}}
    for path in (f"{news.name},{dated.name},{foreign}", "test-new*,test-dat*,test-foreign-*"):
        for response in (
            search({"query": clause(TEXT)}, path),
            gateway.post(f"/{path}/_search/template", call),
        ):
            assert len(found(response)) == 10
            assert [hit["_score"] for hit in response["hits"]["hits"]] == pytest.approx(
                sorted(alone)[::-1][:10]
            )
    assert "several documents" in gateway.error(f"/{path}/_search", {"query": {"gistbit": {"like": 1}}})
    assert "several indexes" in gateway.error(f"/_gistbit/{path}/params", {"query": TEXT})


def test_a_field_named_gistbit_in_another_index_is_its_own(gateway, search, client, foreign):
    client.index(index=foreign, id="1", body={"gistbit": "hello"}, refresh=True)
    assert found(search({"query": {"match": {"gistbit": "hello"}}}, foreign)) == ["1"]
    assert "no index of gistbit's" in gateway.error(f"/{foreign}/_search", {"query": clause("hello")})


def test_a_users_own_query_and_weight_reach_the_templates(gateway, search, news):
    own = {"lexical": {"match": {"title": {"query": "airline", "boost": 2.50}}}, "weight": 0.3}
    expected = ids(news.search(TEXT, **own))
    call = {"id": "gistbit-hybrid", "params": {"query": TEXT, **own}}
    assert found(search({"query": clause(TEXT, **own)})) == expected != ids(news.search(TEXT))
    assert found(gateway.post(f"/{news.name}/_search/template", call)) == expected


def test_a_template_call_with_its_code_passes_through(gateway, news):
    assert found(gateway.post(f"/{news.name}/_search/template", news.request(TEXT))) == ids(news.search(TEXT))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "either a text"),
        ({"query": "a", "like": 1}, "either a text"),
        ({"query": ["a"]}, "'query' must be a string"),
        ({"query": "a" * 10_001}, "at most 10,000"),
        ({"query": "a", "mode": "fuzzy"}, "Choose bm25"),
        ({"query": "a", "weight": 2}, "from 0 .words alone. to 1"),
        ({"query": "a", "lexical": '{"match_all": {}}'}, "clause of query DSL"),
        ({"query": "a", "weight": 10**400}, "too large"),
        ({"query": "a", "k": 5}, "takes no 'k'"),
    ],
)
def test_a_bad_clause_is_explained(gateway, news, given, message):
    assert re.search(message, gateway.error(f"/{news.name}/_search", {"query": {"gistbit": given}}))
    assert re.search(message, gateway.error(f"/_gistbit/{news.name}/params", given))


@pytest.mark.parametrize("path", ["_delete_by_query", "_update_by_query"])
def test_nothing_is_deleted_or_updated_by_meaning(gateway, news, path):
    everything_else = {"query": {"bool": {"must_not": {"match": {"gistbit": TEXT}}}}}
    for body in (everything_else, json.dumps(everything_else)[:-1] + " /* a comment */}"):
        assert "only searches" in gateway.error(f"/{news.name}/{path}", body)


def test_a_match_in_a_wrapper_is_refused_and_other_wrappers_pass(gateway, news):
    def wrapper(query):
        return {"wrapper": {"query": base64.b64encode(json.dumps(query).encode()).decode()}}

    ours = wrapper({"match": {"gistbit": TEXT}})
    for query in (ours, wrapper(ours)):
        assert "wrapper" in gateway.error(f"/{news.name}/_search", {"query": query})
        everything_else = {"query": {"bool": {"must_not": query}}}
        assert "only searches" in gateway.error(f"/{news.name}/_update_by_query", everything_else)
    assert found(gateway.post(f"/{news.name}/_search", {"query": wrapper({"ids": {"values": ["7"]}})})) == [
        "7"
    ]


NAMES = "query bool must should filter must_not gistbit match aggs rescore highlight fields sort size like"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.just(clause("dog \ud83d")),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=2)
    ),
)


@given(st.dictionaries(st.sampled_from(NAMES.split()), JSON, max_size=2), JSON)
def test_any_json_is_answered_or_refused_and_never_breaks_the_gateway(gateway, news, body, beside):
    query = {"bool": {"should": [clause("dog"), beside]}} if beside else clause("dog")
    response = gateway.send("POST", f"/{news.name}/_search", {"query": query} | body)
    assert response.status == 200 or response.json()["error"]["type"]


def test_no_search_fails_or_comes_back_empty_while_the_index_is_replaced(gateway, create, foreign):
    index, stop, outcomes = create(titles()[:50], text="title"), threading.Event(), []

    def keep_searching():
        while not stop.is_set():
            for path in (index.name, f"{index.name},{foreign}"):
                response = gateway.send("POST", f"/{path}/_search", {"query": clause(TEXT), "size": 100})
                outcomes.append(
                    len(response.json()["hits"]["hits"]) if response.status == 200 else response.data
                )

    (thread := threading.Thread(target=keep_searching)).start()
    try:
        create(titles()[:60], text="title", replace=True, seed=1)
        eventually(lambda: outcomes[-2:] == [60, 60])
    finally:
        stop.set()
        thread.join()
    assert set(outcomes) == {50, 60}


def test_an_index_with_no_documents_left_finds_nothing(gateway, client, create):
    index = create(titles()[:20], text="title")
    client.delete_by_query(index=index.name, body={"query": {"match_all": {}}}, refresh=True)
    client.indices.forcemerge(index=index.name, max_num_segments=1)
    client.indices.refresh(index=index.name)
    assert found(gateway.post(f"/{index.name}/_search", {"query": clause(TEXT)})) == []


def test_an_index_whose_shards_did_not_answer_is_not_quietly_left_out(url, news, dated):
    def without_dated(request):
        if b'"names"' not in request.body:
            return forwarded(request, url)
        request.path = f"/{news.name}/_search"
        status, headers, body = forwarded(request, url)
        return status, headers, body.replace(b'"_shards":{"total":1', b'"_shards":{"total":4')

    with mock(without_dated) as front, serving(front) as gateway:
        path = f"/{news.name},{dated.name}/_search"
        assert "Only a part" in gateway.error(path, {"query": clause(TEXT)}, 502)


def test_a_stored_weight_is_followed(gateway, create):
    index = create(titles()[:50], text="title")
    by_code = scores(gateway.post(f"/{index.name}/_search", {"query": clause(TEXT, weight=1)}))
    assert by_code != scores(gateway.post(f"/{index.name}/_search", {"query": clause(TEXT)}))
    Index(index.name, index.client).set_weight(1)
    eventually(lambda: scores(gateway.post(f"/{index.name}/_search", {"query": clause(TEXT)})) == by_code)


def in_url(body):
    return urlencode({"source": json.dumps(body), "source_content_type": "application/json"})


def test_a_search_may_bring_its_body_in_the_url(gateway, news):
    for endpoint, body in (
        ("_search", {"query": {"match": {"gistbit": TEXT}}}),
        ("_search/template", {"id": "gistbit-hybrid", "params": {"query": TEXT}}),
    ):
        response = HTTP.request("GET", f"{gateway.url}/{news.name}/{endpoint}?{in_url(body)}")
        assert found(response.json()) == ids(news.search(TEXT))


def test_no_spelling_of_a_request_deletes_by_meaning(gateway, create):
    index = create(titles()[:20], text="title")
    path = f"/{index.name}/_delete_by_query?refresh=true"
    everything_else = {"query": {"bool": {"must_not": {"match": {"gistbit": "a"}}}}}
    for url, body, kind in (
        (f"{path}&{in_url(everything_else)}", None, "json"),
        (path, json.dumps(everything_else).replace("gist", "\\u0067ist"), "json"),
        (path, yaml.safe_dump(everything_else), "yaml"),
        (path, b"\xa1equery\xa1dbool\xa1hmust_not\xa1ematch\xa1ggistbitaa", "cbor"),
    ):
        reply = gateway.send("POST", url, body, {"Content-Type": f"application/{kind}"})
        assert (b"only searches" in reply.data, index.client.count(index=index.name)["count"]) == (True, 20)


def test_a_search_in_yaml_is_refused_only_if_it_holds_our_match(gateway, news):
    path, headers = f"/{news.name}/_search?format=json", {"Content-Type": "application/yaml"}
    assert "in JSON" in gateway.error(path, "query:\n  match:\n    gistbit: dog\n", headers=headers)
    assert found(gateway.post(path, "query:\n  match:\n    gistbit.concepts: food\n", headers))


@pytest.fixture
def own_template(client, name):
    def store(query):
        source = json.dumps({"query": query, "size": "{{size}}"})
        client.put_script(id=name, body={"script": {"lang": "mustache", "source": source}})
        return {"id": name, "params": {"text": TEXT, "size": 4}}

    yield store
    client.delete_script(id=name)


@pytest.mark.parametrize("query", [clause("{{text}}"), {"match": {"gistbit": "{{text}}"}}])
def test_the_clause_works_in_a_users_own_template(gateway, news, own_template, query):
    stored = own_template(query)
    inline = {"source": json.dumps({"query": query, "size": 4}), "params": stored["params"]}
    responses = [gateway.post(f"/{news.name}/_search/template", call) for call in (stored, inline)]
    responses += gateway.post(f"/{news.name}/_msearch/template", [{}, stored])["responses"]
    assert list(map(found, responses)) == [ids(news.search(TEXT, 4))] * 3


def test_a_users_template_with_nothing_of_ours_is_answered_by_the_cluster(gateway, node, news, own_template):
    path, call = f"/{news.name}/_search/template", own_template({"match": {"title": "{{text}}"}})
    assert gateway.post(path, call)["hits"] == node.post(path, call)["hits"]
    absent = {"id": "test-absent"}
    assert gateway.error(path, absent, 404) == node.error(path, absent, 404)


def test_a_stored_template_cannot_hide_our_match_in_rank_eval(gateway, news, own_template):
    call = own_template({"match": {"gistbit": "{{text}}"}})
    body = {
        "templates": [{"id": "mine", "template": {"id": call["id"]}}],
        "requests": [{"id": "1", "template_id": "mine", "params": call["params"], "ratings": []}],
        "metric": {"precision": {}},
    }
    assert "gistbit takes a `match` on" in gateway.error(f"/{news.name}/_rank_eval", body)


@pytest.mark.parametrize("endpoint", ["_search", "_search/template"])
def test_scripts_that_a_restore_left_out_are_stored_again(gateway, client, create, endpoint):
    is_template = "template" in endpoint
    index = create(titles()[:20], text="title", seed=is_template + 70)
    expected = ids(index.search(TEXT))
    for id in ["gistbit-hybrid"] if is_template else schema.script_ids(index.meta.model).values():
        client.delete_script(id=id)
    body = {"id": "gistbit-hybrid", "params": {"query": TEXT}} if is_template else {"query": clause(TEXT)}
    assert found(gateway.post(f"/{index.name}/{endpoint}", body)) == expected
