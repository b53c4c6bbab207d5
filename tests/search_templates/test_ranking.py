"""The node against numpy."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from opensearchpy import helpers

from gistbit import Index
from gistbit.hashing.codes import signs, to_base64, to_int32s
from gistbit.search_templates import fusion, probe
from gistbit.search_templates.templates import Mode
from tests.samples import ids, plain_distances, products, quick_fits, stored, stored_codes, titles

QUERIES = [row["title"] for row in products(30_020)][30_000:]
WORDS = sorted({word for row in titles() for word in row["title"].split()})


@pytest.fixture(scope="module", params=[32, 256, 512])
def random_codes(request, client):
    """An index on three shards whose codes are random bytes, all zeros and all ones among them."""
    with quick_fits():
        index = Index.create(
            "test-codes", titles(), text="title", client=client, teacher=None, bits=request.param, shards=3
        )
    codes = np.random.default_rng(0).integers(0, 256, (300, request.param // 8), np.uint8)
    codes[0], codes[1] = 0, 255
    key = f"code_{index.meta.encoder}"
    updates = (
        {"_op_type": "update", "_id": n + 1, "doc": {"gistbit": {key: to_base64(code)}}}
        for n, code in enumerate(codes)
    )
    helpers.bulk(client, updates, index=index.name, refresh=True)
    yield index, codes
    index.delete()


@given(st.data())
def test_distances_scores_and_order_equal_numpys_for_any_code(random_codes, data):
    index, codes = random_codes
    code = np.frombuffer(data.draw(st.binary(min_size=codes.shape[1], max_size=codes.shape[1])), np.uint8)
    params = {
        "model": index.meta.model,
        "encoder": index.meta.encoder,
        "code": to_int32s(code),
        "size": len(codes),
    }
    hits = index.client.search_template(index=index.name, body={"id": "gistbit-hash", "params": params})[
        "hits"
    ]["hits"]
    expected = plain_distances(code, codes)
    in_order = [expected[int(hit["_id"]) - 1] for hit in hits]
    assert [hit["fields"]["distance"][0] for hit in hits] == in_order == sorted(expected)
    assert [hit["_score"] for hit in hits] == pytest.approx(
        [1 - d / index.meta.bits for d in in_order], abs=1e-6
    )


@pytest.fixture(scope="module")
def news_codes(news):
    return stored_codes(news)


@given(
    st.lists(st.sampled_from(WORDS) | st.text(min_size=1), min_size=1, max_size=5)
    .map(" ".join)
    .filter(str.strip)
)
def test_a_search_for_any_text_returns_numpys_nearest(news, news_codes, text):
    names, codes = news_codes
    expected = dict(zip(names, plain_distances(news.model.encode([text]).codes[0], codes), strict=True))
    hits = news.search(text, 20, "hash")
    assert (
        [hit.distance for hit in hits] == [expected[hit.id] for hit in hits] == sorted(expected.values())[:20]
    )


def test_hybrid_is_the_sum_of_squared_words_and_weighted_closeness(news, news_codes):
    query = "apple trees in winter"
    params = news.request(query)["params"]
    words = Counter({hit.id: params["bm25_scale"] * hit.score for hit in news.search(query, 300, "bm25")})
    for keyword in ("apple", "trees", "winter"):
        words.update(dict.fromkeys(ids(news.search(keyword, 300, "bm25")), params["keyword_score"]))
    planes = np.array(params["bits"]["planes"], ">i4").view(np.uint8)
    weights, (names, codes) = np.array([1, 2, 4]) @ signs(planes), news_codes
    expected = {
        id: words[id] ** 2 + params["code_weight"] * max(0, closeness)
        for id, closeness in zip(names, signs(codes) @ weights / np.abs(weights).sum(), strict=True)
    }
    best = dict(sorted(expected.items(), key=lambda item: -item[1])[:10])
    hits = news.search(query)
    assert [hit.score for hit in hits] == pytest.approx(list(best.values()), abs=2e-3)
    assert [hit.score for hit in hits] == pytest.approx([expected[hit.id] for hit in hits], abs=2e-3)


def test_codes_under_the_floor_are_still_candidates_in_order(shop, monkeypatch):
    monkeypatch.setattr(fusion, "FLOOR", -1)
    expected = ids(shop.search("unheard-of words"))
    monkeypatch.setattr(fusion, "FLOOR", 1)
    assert ids(shop.search("unheard-of words"))[:3] == expected[:3]


def test_a_perfect_match_scores_about_one_for_its_words(shop, monkeypatch):
    monkeypatch.setattr(fusion, "WEIGHTS", (0, 0))
    scores = [shop.search(row["title"], 1)[0].score for row in products(20)]
    assert np.mean(scores) == pytest.approx(1, abs=0.1)


def test_a_short_query_prefers_all_of_its_words_to_a_short_text_with_some(create, monkeypatch):
    def filler(number, count):
        return " ".join(f"w{number}x{place}" for place in range(count))

    texts = [f"cordless drill {filler(0, 24)}", "drill", *(f"cordless {filler(n, 11)}" for n in range(1, 9))]
    index = create([{"text": text} for text in texts + [filler(n, 12) for n in range(9, 60)]])
    monkeypatch.setattr(fusion, "WEIGHTS", (0, 0))
    assert index.search("cordless drill", 1, "bm25")[0].source["text"] == "drill"
    assert index.search("cordless drill", 1)[0].source["text"] == texts[0]


def test_rerank_orders_by_words_and_then_by_distance(news):
    hits, words = news.search("apple pie", 50, "rerank"), news.search("apple pie", 50, "bm25")
    shared = sum(hit.id in ids(words) for hit in hits)
    assert shared >= 3
    assert set(ids(hits[:shared])) <= set(ids(words))
    assert hits[0].id == words[0].id
    assert [hit.distance for hit in hits[shared:]] == sorted(hit.distance for hit in hits[shared:])


def test_probing_finds_what_a_full_scan_finds(shop):
    _, codes = stored_codes(shop)
    found = []
    for query in QUERIES:
        assert (
            0
            < len(shop.request(query, mode="hash")["params"]["probe"]["cells"])
            < len(shop.model.cells.shares) / 2
        )
        tenth = np.sort(plain_distances(shop.model.encode([query]).codes[0], codes))[9]
        found += [hit.distance <= tenth for hit in shop.search(query, mode="hash")]
    assert sum(found) >= 0.95 * 10 * len(QUERIES)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("filters", [[], ["number>=5000"]])
def test_pages_join_up_to_the_one_long_result(shop, mode, filters):
    pages = [
        shop.search(QUERIES[0], 70, mode, offset=offset, filters=filters) for offset in range(0, 350, 70)
    ]
    assert [id for page in pages for id in ids(page)] == ids(
        shop.search(QUERIES[0], 350, mode, filters=filters)
    )
    assert pages[-1]


@pytest.mark.parametrize("mode", ["hash", "rerank", "hybrid"])
def test_a_rare_filter_still_fills_the_page(shop, mode):
    for query in QUERIES[:5]:
        assert sorted(
            hit.source["number"] for hit in shop.search(query, 10, mode, filters=["number<10"])
        ) == list(range(10))


def test_a_filter_that_empties_the_nearest_cells_widens_the_probe(shop, monkeypatch):
    monkeypatch.setattr(probe, "CANDIDATES", 200)
    monkeypatch.setattr(probe, "MAX_DEPTH", 200)
    monkeypatch.setattr(probe, "SCORE_ALL", 400)
    cells = shop.request(QUERIES[0], mode="hash")["params"]["probe"]["cells"]
    elsewhere = {"bool": {"must_not": {"terms": {"gistbit.cell": cells}}}}
    assert set(cells) < set(
        shop.request(QUERIES[0], mode="hash", filters=[elsewhere])["params"]["probe"]["cells"]
    )
    assert len(shop.search(QUERIES[0], 200, "hash", filters=[elsewhere])) == 200


def test_an_alias_that_filters_out_the_nearest_cells_still_fills_the_page(shop, client):
    far = Index("test-shop-far", client)
    cells = [f"c_{cell}" for cell in shop.model.cells.nearest(shop.model.encode(QUERIES[:1]).codes[0], 0.2)]
    client.indices.put_alias(
        index=list(client.indices.get(index=shop.name)),
        name=far.name,
        body={"filter": {"bool": {"must_not": {"terms": {"gistbit.cell": cells}}}}},
    )
    hits, sources = far.search(QUERIES[0], 9_000, "hash"), stored(shop)
    assert len(hits) == 9_000
    assert not {sources[hit.id]["gistbit"]["cell"] for hit in hits} & set(cells)
