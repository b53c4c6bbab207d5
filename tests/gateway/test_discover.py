import json
from pathlib import Path

import pytest

from tests.gateway.running import found
from tests.samples import ids, titles

HEADER = {"x-opensearch-product-origin": "opensearch-dashboards"}
TEXT = "cheap flights"


def dql(text, kind="best_fields"):
    return {"multi_match": {"type": kind, "query": text, "lenient": True}}


def lucene(text):
    return {"query_string": {"query": text, "analyze_wildcard": True, "time_zone": "Europe/Rome"}}


def field(name, text):
    return {"bool": {"should": [{"match": {name: text}}], "minimum_should_match": 1}}


def request(*filters, must=(), must_not=(), **more):
    return {
        "sort": [{"_score": {"order": "desc"}}],
        "size": 500,
        "version": True,
        "stored_fields": ["*"],
        "script_fields": {},
        "docvalue_fields": [],
        "_source": {"excludes": []},
        "query": {
            "bool": {"must": list(must), "filter": list(filters), "should": [], "must_not": list(must_not)}
        },
        "highlight": {
            "pre_tags": ["@"],
            "post_tags": ["/@"],
            "fields": {"*": {}},
            "fragment_size": 2**31 - 1,
        },
    } | more


@pytest.fixture
def discover(gateway):
    return lambda index, body: gateway.post(f"/{index}/_search?track_total_hits=true", body, HEADER)


def test_dashboards_own_client_gets_the_hits_of_the_cli(gateway, javascript, gistbit, news, shop):
    script = (Path(__file__).parent / "js" / "discover.js").read_text()
    product = shop.similar(1)[0].source["title"]
    for index, texts in (
        (news, [TEXT, "a pet that is ill", "upcoming apple products", "qzxv wkjq"]),
        (shop, [product]),
    ):
        bodies = [body for text in texts for body in (request(dql(text)), request(must=[lucene(text)]))]
        sent = {"node": gateway.url, "index": f"{index.name}*", "bodies": bodies}
        responses = json.loads(javascript(script, json.dumps(sent)))
        for text, response in zip([text for text in texts for _ in "ab"], responses, strict=True):
            (line,) = gistbit("search", index.name, text, "--facet", "concept", "-k", 500, "--json").lines
            assert found(response) == [hit["id"] for hit in line["hits"]]
            assert response["hits"]["total"]["value"] == line["total"]
            assert bool(line["total"]) != text.startswith("qzxv")


def test_words_are_highlighted_and_our_fields_are_not(discover, news):
    texts = "sourdough", "a pet that is ill", "physician medication"
    pages = [discover(news.name, request(dql(text)))["hits"]["hits"] for text in texts]
    marked = [hit.get("highlight") for page in pages for hit in page]
    assert None in marked
    assert {name for one in filter(None, marked) for name in one} == {"title"}


def test_a_time_filter_a_pill_a_sort_and_a_histogram_hold(discover, dated):
    days, pill = {"range": {"day": {"gte": "2024-01-05"}}}, {"match_phrase": {"stars": 3}}
    histogram = {"2": {"date_histogram": {"field": "day", "calendar_interval": "1d"}}}
    body = request(dql("apple"), days, must_not=[pill], sort=[{"day": {"order": "desc"}}], aggs=histogram)
    response, everything = discover(dated.name, body), dated.search("apple", 300, matching=True)
    expected = {
        hit.id for hit in everything if hit.source["day"] >= "2024-01-05" and hit.source["stars"] != 3
    }
    assert set(found(response)) == expected < set(ids(everything))
    order = [hit["_source"]["day"] for hit in response["hits"]["hits"]]
    assert order == sorted(order, reverse=True)
    assert (
        sum(bucket["doc_count"] for bucket in response["aggregations"]["2"]["buckets"]) == len(expected) > 1
    )


def test_free_text_combines_with_and_and_or(discover, news):
    travel, dog = (set(ids(news.search(text, 300, matching=True))) for text in (TEXT, "sick dog"))
    either = {"bool": {"should": [dql(TEXT), dql("sick dog")], "minimum_should_match": 1}}
    assert set(found(discover(news.name, request(either)))) == travel | dog
    within = request({"bool": {"filter": [dql(TEXT), field("topic", "travel")]}})
    assert found(discover(news.name, within)) == ids(
        news.search(TEXT, 300, matching=True, filters=["topic=travel"])
    )
    by_code = found(discover(news.name, request(field("gistbit.hash", TEXT))))
    assert by_code == ids(news.search(TEXT, 300, "hash", matching=True))


@pytest.mark.parametrize(
    "body",
    [
        request(dql("apple pie", "phrase")),
        request(field("title", TEXT)),
        request({"bool": {"must_not": dql(TEXT)}}),
        request({"match_all": {}}, must_not=[dql(TEXT)]),
        request({"match_phrase": {"topic": "travel"}}),
        request({"query_string": {"query": "chea*"}}),
        request(dql(42)),
        *(
            request(must=[lucene(text)])
            for text in ('"apple pie"', "title:cheap", "apple -pie", "apple AND pie")
        ),
    ],
)
def test_all_else_keeps_its_exact_meaning(discover, node, news, body):
    assert discover(news.name, body)["hits"] == node.post(f"/{news.name}/_search", body)["hits"]
    assert node.post(f"/{news.name}/_search", body)["hits"]["hits"]


def test_other_clients_and_dev_tools_are_never_widened(gateway, node, news):
    path, body = f"/{news.name}/_search", request(dql(TEXT))
    exact = node.post(path, body)["hits"]
    assert (
        gateway.post(path, body)["hits"] == gateway.post(f"{path}?pretty=true", body, HEADER)["hits"] == exact
    )
    assert found(gateway.post(path, {"query": dql(TEXT)}, HEADER)) == found(
        node.post(path, {"query": dql(TEXT)})
    )
    assert gateway.post(path, body, HEADER)["hits"]["total"]["value"] > exact["total"]["value"]


def test_deleting_by_the_bars_query_deletes_only_what_has_the_words(gateway, create):
    index = create([{"text": "apple pie"}, {"text": "pear tart"}, {"text": "fruit food"}])
    body = {"query": request(dql("pie"))["query"]}
    assert gateway.post(f"/{index.name}/_delete_by_query", body, HEADER)["deleted"] == 1


def test_other_fields_and_other_indexes_are_still_found(discover, client, dated, foreign):
    client.index(index=foreign, id="theirs", body={"message": "flights were late"}, refresh=True)
    client.index(index=foreign, id="unrelated", body={"message": "plane tickets"}, refresh=True)
    assert "8" in found(discover(dated.name, request(dql("ord-7"))))
    assert "8" in found(discover(dated.name, request(dql(f"ord-7 {titles()[7]['title'].split()[-1]}"))))
    both = found(discover(f"{dated.name},{foreign}", request(dql(TEXT))))
    assert set(both) == {"theirs", *ids(dated.search(TEXT, 300, matching=True))}


def test_batched_searches_are_widened_too(gateway, news):
    (response,) = gateway.post("/_msearch", [{"index": news.name}, request(dql(TEXT))], HEADER)["responses"]
    assert found(response) == ids(news.search(TEXT, 500, matching=True))
