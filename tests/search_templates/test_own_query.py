"""`lexical` and `weight`."""

import pytest

from tests.samples import ids, titles

TEXT = "apple pie"


def own(boost=1):
    return {"match": {"title": {"query": "pie crumble", "boost": boost}}}


def theirs(index, query):
    return {
        hit["_id"]: hit["_score"]
        for hit in index.client.search(index=index.name, body={"query": query})["hits"]["hits"]
    }


def test_with_no_weight_on_the_code_the_users_order_stands(news):
    expected = theirs(news, own())
    hits = news.search(TEXT, len(expected), lexical=own(), weight=0)
    assert [expected[hit.id] for hit in hits] == list(expected.values())
    assert {hit.id: hit.score for hit in news.search(TEXT, mode="bm25", lexical=own())} == pytest.approx(
        expected
    )


def test_with_all_weight_on_the_code_words_do_not_count(news):
    assert (
        ids(news.search(TEXT, weight=1, lexical=own()))
        == ids(news.search(TEXT, weight=1))
        != ids(news.search(TEXT))
    )


@pytest.mark.parametrize("boost", [0.001, 1_000])
def test_the_scale_of_the_users_scores_does_not_matter(news, boost):
    expected = {hit.id: hit.score for hit in news.search(TEXT, lexical=own())}
    assert {hit.id: hit.score for hit in news.search(TEXT, lexical=own(boost))} == pytest.approx(
        expected, rel=1e-3
    )


@pytest.mark.parametrize("mode", ["sum", "replace"])
def test_a_score_that_no_boost_scales_is_scaled_too(news, mode):
    query = {"function_score": {"query": own(), "field_value_factor": {"field": "id"}, "boost_mode": mode}}
    assert news.search(TEXT, lexical=query, weight=0)[0].score == pytest.approx(2, rel=0.01)


def test_the_code_finds_what_the_users_query_misses(news):
    nothing = {"match": {"title": "qzxv"}}
    assert news.search("sick dog", 3, lexical=nothing)[0].source["topic"] == "pets"


def test_all_that_the_users_query_matches_is_in_the_set(news):
    assert set(ids(news.search("sick dog", 300, lexical=own(), matching=True))) > set(theirs(news, own()))


@pytest.mark.parametrize("mode", ["hash", "rerank", "hybrid"])
@pytest.mark.parametrize(
    "query",
    [
        {"bool": {"must": own(), "filter": {"term": {"topic": "pets"}}}},
        {"bool": {"must": [own(), {"term": {"topic": "pets"}}]}},
        {
            "function_score": {
                "query": {
                    "bool": {
                        "should": own(),
                        "must_not": [{"bool": {"must_not": {"term": {"topic": "pets"}}}}],
                    }
                }
            }
        },
    ],
)
def test_the_users_filters_bind_the_codes_hits_too(news, mode, query):
    assert {hit.source["topic"] for hit in news.search(TEXT, mode=mode, lexical=query)} == {"pets"}


def test_each_stored_weight_serves_its_own_searches_and_outlasts_a_replace(create):
    index = create(titles()[:40], text="title")
    before = index.search(TEXT)
    index.set_weight(0.9, lexical=True)
    assert index.search(TEXT) == before
    assert index.search(TEXT, lexical=own()) == index.search(TEXT, lexical=own(), weight=0.9)
    index.set_weight(0.2)
    assert index.search(TEXT) == index.search(TEXT, weight=0.2) != before
    status = create(titles()[:40], text="title", replace=True).status()
    assert (status.weight, status.lexical_weight) == (0.2, 0.9)
