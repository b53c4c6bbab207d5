import numpy as np
import pytest

from gistbit.analysis import JointSearch
from gistbit.analysis.sd2v import WEIGHT, WINDOW, train
from gistbit.analysis.sd2v.tokens import Tokens
from gistbit.errors import InputError
from gistbit.store import models
from tests.samples import ids, products, titles

TEXTS = [row["title"] for row in titles()]


@pytest.fixture(scope="module")
def vectors(news):
    return {regularized: train.train(TEXTS, news.model, regularized) for regularized in (False, True)}


def test_a_texts_vector_is_its_own_in_any_company_and_near_its_subject(news, vectors):
    texts = ["puppy at the vet", "", "a sick kitten", "mortgage rates and loans"]
    together = vectors[False].infer(Tokens.of(texts, news.model.enricher))
    alone = np.vstack([vectors[False].infer(Tokens.of([text], news.model.enricher)) for text in texts])
    assert together == pytest.approx(alone, abs=1e-4)
    assert not together[1].any()
    assert together[0] @ together[2] > together[0] @ together[3] + 0.2


def test_sd2vr_draws_linked_words_together(news, vectors):
    known = vectors[True].items
    pairs = train._linked(known.of(Tokens.of(TEXTS, news.model.enricher)), known, news.model)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    plain, regularized = (np.vecdot(*one.directions[pairs.T]).mean() for one in vectors.values())
    assert regularized > plain + 0.02


def test_training_learns_what_stands_together(shop, monkeypatch):
    """From a start that knows nothing."""
    rng, rows = np.random.default_rng(0), list(products(6_000))
    monkeypatch.setattr(
        train, "principal", lambda first, size: rng.standard_normal((len(first), size), np.float32)
    )
    monkeypatch.setattr(train, "STEPS", range(200, 201))
    joint = train.train([row["title"] for row in rows[500:]], shop.model, regularized=False)
    found = joint.infer(Tokens.of([row["title"] for row in rows[:500]], shop.model.enricher))
    nearest = (found @ found.T - 2 * np.eye(500)).argmax(axis=1)
    assert np.mean([rows[a]["department"] == rows[b]["department"] for a, b in enumerate(nearest)]) > 0.9


def test_reranking_keeps_the_hits_and_its_pages_join_up(news):
    joint, plain = JointSearch(news), news.search("sick dog", 70)
    whole = joint.search("sick dog", 70)
    assert ids(whole) != ids(plain)
    assert (set(ids(whole)[:WINDOW]), ids(whole)[WINDOW:]) == (set(ids(plain)[:WINDOW]), ids(plain)[WINDOW:])
    assert [
        id for offset in range(0, 70, 35) for id in ids(joint.search("sick dog", 35, offset=offset))
    ] == ids(whole)
    assert whole[-1].score == pytest.approx((1 - WEIGHT) * plain[-1].score / plain[0].score)
    assert ids(joint.search("zorbo", mode="bm25")) == ids(joint.search(" ", expand="both")) == []


@pytest.mark.parametrize("by", ["words", "concepts", "both"])
def test_expansion_finds_texts_that_share_no_word_and_keeps_the_filters(news, by):
    joint, plain = JointSearch(news, "sd2vr"), news.search("kitten", mode="bm25")
    found = joint.search("kitten", mode="bm25", rerank=False, expand=by, filters=["topic=pets"])
    assert len(found) > len(plain)
    assert set(ids(found)[: len(plain)]) == set(ids(plain))
    assert {hit.source["topic"] for hit in found} == {"pets"}
    with pytest.raises(InputError, match="not with `hash`"):
        joint.search("kitten", mode="hash", expand=by)


def test_expansion_leaves_the_matching_set_as_it_is(news):
    options = {"mode": "bm25", "facets": ["topic"]}
    expanded, plain = (
        JointSearch(news).search("apple pie", expand="both", **options),
        news.search("apple pie", **options),
    )
    assert (expanded.total, expanded.facets) == (plain.total, plain.facets)


def test_vectors_are_trained_once_for_every_machine_and_go_with_the_model(create, monkeypatch):
    index = create(products(300), text="title")
    model, text = index.meta.model, next(products(1))["title"]
    first = JointSearch(index).search(text)
    models.cache_path(model, "sd2v").unlink()
    monkeypatch.delattr(train, "train")
    assert JointSearch(index).search(text) == first
    index.delete()
    assert not models.document(index.client, f"{model}-sd2v-0")
    assert not models.cache_path(model, "sd2v").exists()


def test_the_commands_take_them_as_options_and_rows(gistbit, news, tmp_path):
    (line,) = gistbit("search", news.name, "sick dog", "--rerank", "sd2v", "--expand", "sd2v", "--json").lines
    assert [hit["id"] for hit in line["hits"]] == ids(JointSearch(news).search("sick dog", expand="both"))
    assert (
        "gistbit.concepts"
        in gistbit(
            "search", news.name, "dog", "--expand", "sd2v", "--expand-by", "concepts", "--show-query"
        ).out
    )
    assert "needs --expand" in gistbit("search", news.name, "dog", "--expand-by", "words").error
    (queries := tmp_path / "queries.csv").write_text("query,topic\nsourdough,food\npuppy,pets\n")
    lines = gistbit("compare", news.name, "--queries", queries, "--label", "topic", "--sd2v", "--json").lines
    assert [line["mode"] for line in lines[4:]] == [
        f"bm25+{kind}-{use}" for kind in ("sd2v", "sd2vr") for use in ("rerank", "expand")
    ]
