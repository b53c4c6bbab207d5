import json
import re
from dataclasses import replace
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opensearchpy import AuthorizationException

from gistbit.errors import ClusterError, InputError, NotFoundError
from gistbit.search_templates import matching
from gistbit.search_templates.rendering import render
from gistbit.search_templates.templates import Mode
from tests.samples import ids, titles

ITEMS = [
    {
        "id": "a",
        "text": "red <b>shoes</b> & socks",
        "price": "9.5",
        "day": "2024-01-31",
        "brand": "Acme Co",
        "new": True,
    },
    {"id": "b", "text": "blue shoes", "price": "10", "day": "2024-02-01", "brand": "Zed", "new": False},
    {"id": "c", "text": "green shoe", "price": "100", "day": "", "brand": "Zed", "tags": ["x", "y=z"]},
]


def test_a_query_finds_titles_that_share_no_word_with_it(news):
    assert not news.search("physician medication", mode="bm25")
    for mode in ("hash", "rerank", "hybrid"):
        topics = [hit.source["topic"] for hit in news.search("physician medication", 5, mode)]
        assert topics.count("health") >= 3


def test_similar_leaves_out_the_document_itself(news):
    row = titles()[41]
    assert ids(news.similar(row["id"], 5, "hash")) == ids(news.search(row["title"], 6, "hash"))[1:]
    with pytest.raises(NotFoundError, match="no document with the id 'absent'"):
        news.similar("absent")


def test_many_queries_come_back_in_order_and_a_blank_one_finds_nothing(news):
    texts = ["dog", " ", "cake"]
    assert list(news.search_many(iter(texts), k=2)) == [news.search(text, 2) for text in texts]
    assert not news.search(" ")


@pytest.mark.parametrize(
    ("options", "trips"), [({}, 1), ({"facets": ["topic"]}, 3), ({"lexical": {"match": {"title": "pie"}}}, 2)]
)
def test_many_queries_share_their_round_trips(news, options, trips):
    texts, transport = ["qzxv", *(row["title"] for row in titles()[:9])], news.client.transport
    expected = [ids(news.search(text, 3, **options)) for text in texts]
    with patch.object(transport, "perform_request", wraps=transport.perform_request) as sent:
        assert list(map(ids, news.search_many(texts, k=3, **options))) == expected
    assert sum("search" in call.args[1] for call in sent.call_args_list) == trips


def test_many_queries_need_no_right_to_a_multi_search_and_name_their_fault(news):
    with patch.object(news.client, "msearch_template", side_effect=AuthorizationException(403, "no", {})):
        assert list(news.search_many(["dog", "cake"])) == [news.search("dog"), news.search("cake")]
    with pytest.raises(ClusterError, match="cheap"):
        list(news.search_many(["dog", "cake"], filters=["id<cheap"]))


@pytest.mark.parametrize("mode", Mode)
def test_a_blank_query_has_an_empty_set(news, mode):
    results = news.search(" ", mode=mode, facets=["topic"])
    assert (results.hits, results.total, results.facets) == ([], 0, {"topic": {}})


def test_filters_and_ranges(create):
    index = create(ITEMS, text="text")
    expected = {
        "price>=10": "bc",
        "price < 10": "a",
        "price=10": "b",
        "day<=2024-01-31": "a",
        "brand=Acme Co": "a",
        "brand=Acme": "",
        "brand!=Acme Co": "bc",
        "new=True": "a",
        "tags=y=z": "c",
        "text=blue shoes": "b",
    }
    for mode in Mode:
        assert {
            rule: "".join(sorted(ids(index.search("shoes", mode=mode, filters=[rule])))) for rule in expected
        } == expected
    assert ids(index.search("shoes", filters=["brand=Zed", {"range": {"price": {"lt": 50}}}])) == ["b"]
    with pytest.raises(ClusterError, match="cheap"):
        index.search("shoes", filters=["price<cheap"])


def test_facets_count_numbers_dates_and_keywords(create):
    results = create(ITEMS, text="text").search("shoes", facets=["brand", "price", "day", "new"])
    assert results.facets == {
        "brand": {"Zed": 2, "Acme Co": 1},
        "price": {9.5: 1, 10: 1, 100: 1},
        "day": {"2024-01-31T00:00:00.000Z": 1, "2024-02-01T00:00:00.000Z": 1},
        "new": {"true": 1, "false": 1},
    }


@pytest.mark.parametrize("mode", Mode)
def test_total_facets_and_pages_describe_one_set(news, mode):
    first = news.search("apple pie", 2, mode, facets=["topic"])
    everything = news.search("apple pie", 300, mode, facets=["topic"])
    assert 0 < first.total == len(everything) == sum(first.facets["topic"].values()) < 30
    assert next(iter(first.facets["topic"])) == "food"
    assert news.search("qzxv wkjq", mode=mode, facets=["topic"]).total == 0


def test_the_matching_set_of_hash_is_the_documents_within_the_radius(news):
    radius = news.request("sick dog", mode="hash", matching=True)["params"]["matching"]["radius"]
    near = [hit.id for hit in news.search("sick dog", 300, "hash") if hit.distance <= radius]
    assert ids(news.search("sick dog", 300, "hash", facets=["gistbit.concepts"])) == near != []


def test_a_query_far_from_every_document_still_matches_its_best_hits(news, monkeypatch):
    opened, text = news._searcher.opened, "a pet that is ill"
    monkeypatch.setattr(news._searcher, "_opened", replace(opened, model=replace(opened.model, radius=0)))
    good = [hit.id for hit in news.search(text) if hit.score >= matching.MIN_SCORE]
    assert set(ids(news.search(text, 300, matching=True))) >= set(good) != set()
    by_code = news.search(text, 300, "hash")
    reach = [hit.id for hit in by_code if hit.distance <= min(by_code[0].distance + 8, 64)]
    assert ids(news.search(text, 300, "hash", matching=True)) == reach != []
    assert not news.search("sourdouhg", mode="hash", matching=True)  # a guess at a word widens nothing


def test_a_filter_only_narrows_the_matching_set(news):
    whole = news.search("apple pie", 300, matching=True)
    food = news.search("apple pie", 300, matching=True, filters=["topic=food"])
    assert ids(food) == [hit.id for hit in whole if hit.source["topic"] == "food"] != ids(whole)


@pytest.mark.parametrize("mode", Mode)
def test_only_literal_matches_are_highlighted_and_markup_is_escaped(create, mode):
    hits = {
        hit.id: hit.highlights
        for hit in create(ITEMS, text="text").search("red sock", mode=mode, highlight=True)
    }
    assert hits.pop("a") == {"text": ["<em>red</em> &lt;b&gt;shoes&lt;&#x2F;b&gt; &amp; <em>socks</em>"]}
    assert not any(hits.values())


def test_a_hit_says_why_it_matched(create):
    index = create([{"id": 1, "text": "Ripe Pears"}, {"id": 2, "text": "keyboard"}])
    pear, keyboard = index.search("ripe apples", explain=True)
    assert (
        str(pear.reasons)
        == f"shared words: ripe; shared concepts: fruit, food; distance {pear.distance} of 256 bits"
    )
    assert str(keyboard.reasons) == f"no shared word; distance {keyboard.distance} of 256 bits"
    assert pear.source == {"id": 1, "text": "Ripe Pears"}


def test_text_without_spaces_is_searched_by_adjacent_characters(create):
    index = create([{"id": "together", "text": "東京都の天気"}, {"id": "scattered", "text": "京の東の都"}])
    assert ids(index.search("東京", mode="bm25")) == ["together"]


SYNTAX = st.sampled_from(
    ['"', "\\", "{{", "}}", "{{model}}", '"}},"size":0,"x":{"', "\n", "\x00", "\ud83d", "*", " OR "]
)


@given(st.lists(SYNTAX | st.text(), max_size=6).map("".join), st.sampled_from(Mode))
def test_a_query_is_only_ever_text(news, noise, mode):
    query = f"sourdough {noise}"
    request = news.request(query, mode=mode)
    rendered = news.client.render_search_template(body=request)["template_output"]
    assert mode is Mode.HASH or repr(request["params"]["query"]) in repr(rendered)
    assert 1 <= len(news.search(query, 3, mode, explain=True, facets=[])) <= 3


@given(
    st.lists(SYNTAX | st.text() | st.sampled_from(["apple", "tv", "cheep"]), max_size=5).map(" ".join),
    st.sampled_from(Mode),
    st.fixed_dictionaries(
        {},
        optional={
            "facets": st.just(["topic"]),
            "filters": st.just(["topic=food"]),
            "highlight": st.booleans(),
            "lexical": st.just({"match": {"title": {"query": '"{{x}}', "boost": 0.5}}}),
            "weight": st.floats(0, 1),
        },
    ),
)
def test_our_rendering_of_a_template_is_the_clusters(news, text, mode, options):
    def plain(value):
        """Java and Python spell a boost differently."""
        return json.loads(re.sub(r'(?<="boost": )"(.+?)"', lambda n: repr(float(n[1])), json.dumps(value)))

    request = news.request(f"dog {text}", mode=mode, **options)
    theirs = news.client.render_search_template(body=request)["template_output"]
    assert plain(render(mode, request["params"])) == plain(theirs)


def test_a_template_of_another_version_is_stored_again(news):
    broken = {"script": {"lang": "mustache", "source": '{"query": {"match_all": {"boost": "{{gone}}"}}}'}}
    expected = news.search("dog")
    news.client.put_script(id="gistbit-hybrid", body=broken)
    assert news.search("dog") == expected


@pytest.mark.parametrize("mode", Mode)
def test_the_longest_query_stays_under_the_clause_limit(news, mode):
    query = "sourdough " + " ".join(f"w{number}" for number in range(1_800))
    assert news.search(query, mode=mode, explain=True)
    assert news.search(query, mode=mode, facets=["topic"]).total is not None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "x" * 10_001}, "at most 10,000 characters"),
        ({"mode": "fuzzy"}, "Choose bm25, hash, rerank, hybrid"),
        ({"weight": 1.5}, "from 0 .words alone. to 1"),
        ({"lexical": "dog"}, "one clause of query DSL"),
        ({"k": 0}, "k must be at least 1"),
        ({"offset": 9_999}, "at most 10,000"),
        ({"filters": ["topic"]}, "must look like FIELD=VALUE"),
        ({"filters": "topic=pets"}, "are lists"),
        ({"filters": ["topik=pets"]}, "no field 'topik'.*Did you mean topic"),
        ({"filters": ["topic>5"]}, "holds words"),
        ({"facets": ["title"]}, "no whole values"),
    ],
)
def test_bad_options_are_explained(news, options, message):
    with pytest.raises(InputError, match=message):
        news.search(**{"text": "dog"} | options)
