import json

import numpy as np
import pytest

from benchmarks import chart, peers, phases, quality, results, sets, speed, tables, targets
from benchmarks.results import (
    BINARY,
    BM25,
    FUSION,
    GISTBIT,
    HELD,
    INT8,
    MINILM,
    NDCG,
    P10,
    P100,
    PURE,
    STATIC,
)
from gistbit import Hit, Results


def write(folder, corpus, queries):
    for name, rows in (("corpus", corpus), ("queries", queries)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def verdicts(figures):
    return {row[0]: row[2:] for row in (target.row(figures) for target in targets.TARGETS)}


@pytest.fixture
def figures():
    topical = {method: {P100: 0.7, P10: 0.8} for method in (BM25, MINILM, BINARY, STATIC)}
    judged = {method: {NDCG: 0.5} for method in (BM25, MINILM, BINARY, STATIC, FUSION, "hybrid")}
    return {
        "machine": {"cores": 2},
        "quality": {name: topical | {"hash": {P100: 0.79, P10: 0.82}} for name in sets.TOPICAL}
        | dict.fromkeys([*sets.JUDGED, "scifact"], judged)
        | {"thucnews-zh": topical | {"hash": {P100: 0.7, P10: 0.1}}},
        "speed": {
            "titles_per_second": {INT8: 1_000, STATIC: 200_000, GISTBIT: 50_000},
            "query_ms": {INT8: 1.5, GISTBIT: 0.5},
            "process_seconds": {"gistbit search": 0.9, "import opensearchpy": 0.3},
        },
    }


def test_a_peer_is_scored_by_the_labels_of_its_nearest_documents(tmp_path):
    corpus = [{"id": n, "text": "some words", "label": "a" if n < 30 else "b"} for n in range(150)]
    write(tmp_path, corpus, [{"id": label, "text": "words", "label": label} for label in ("a", "unused")])
    dataset = sets.load(tmp_path)
    similarities = -np.arange(150.0)
    similarities[145:] = 1
    assert dataset.score(quality.ranked(dataset, [similarities])) == {P100: 0.3, P10: 0.5}


def test_a_judged_set_joins_titles_and_has_linear_gain(tmp_path):
    write(tmp_path, [{"_id": id, "title": "A", "text": "b"} for id in "xyz"], [{"_id": "q", "text": "b"}])
    (tmp_path / "qrels.tsv").write_text("q\tx\t2\nq\ty\t1\n")
    dataset = sets.load(tmp_path)
    assert dataset.texts == ["A b"] * 3
    scores = dataset.score(quality.ranked(dataset, [np.array([0.1, 0.9, 0.5])]))
    assert scores == {NDCG: pytest.approx((1 + 2 / 2) / (2 + 1 / np.log2(3)))}


def test_an_empty_matching_set_scores_nothing_and_only_relevant_hits_must_be_in_one(tmp_path):
    def pages(*queries):
        return [Results("", [Hit(id, 0, None, {}, {}, None) for id in ids]) for ids in queries]

    rows = [{"id": id, "text": "t", "label": label} for id, label in zip("xyz", "aab", strict=True)]
    write(tmp_path, rows, rows[:2])
    assert quality.matching_set(sets.load(tmp_path), pages("xz", ""), pages("x", "x")) == {PURE: 0.25}
    (tmp_path / "qrels.tsv").write_text("x\tx\t1\nx\ty\t1\ny\tz\t1\n")
    assert quality.matching_set(sets.load(tmp_path), pages("x", "z"), pages("xyz", "z")) == {HELD: 2 / 3}


def test_fusion_scales_bm25_by_its_top_and_keeps_what_only_the_cosine_finds():
    cosines = np.array([0.2, 0.9, 0.4])
    assert quality.fused(cosines, {2: 8.0, 0: 2.0}) == pytest.approx([0.225, 0.45, 0.7])
    assert quality.fused(cosines, {}) == pytest.approx(cosines / 2)


def test_a_query_is_binarised_as_the_corpus_is():
    corpus = 5 + np.random.default_rng(0).standard_normal((300, 384), np.float32)
    codes, asked = peers.binarised(corpus, corpus[:3])
    assert codes.shape == (300, 256)
    assert abs(codes.mean()) < 0.05
    assert (asked == codes[:3]).mean() > 0.99


def test_the_fit_runs_from_the_step_after_reading_until_loading():
    lines = [
        (1, "Compiling the built-in graph (once)..."),
        (2, "Reading titles.txt.gz..."),
        (3, "A notice."),
        (5, "Loading the teacher..."),
        (9, "Reading the sample with the teacher..."),
        (25, "Encoding and loading..."),
    ]
    divided = phases.divide(lines, [(4, 300), (10, 900), (30, 200)], 40)
    assert (divided["fit_seconds"], divided["load_seconds"]) == (20, 20)
    assert (divided["fit_peak_bytes"], divided["load_peak_bytes"]) == (900, 300)
    with pytest.raises(ValueError, match="Encoding and loading"):
        phases.divide(lines[:-1], [], 40)


def test_no_encoder_is_timed_on_a_title_that_it_has_met():
    met = []
    speed.rates({"any": (met.extend, 50)}, [str(number) for number in range(1_000)])
    assert len(set(met)) == len(met) == 5 + speed.ROUNDS * 50


def test_runs_add_to_each_other(tmp_path):
    for method, score in (("hash", 0.1), (BM25, 0.2), ("hash", 0.3)):
        results.add(tmp_path / "out.json", {"quality": {"quora": {method: {NDCG: score}}}})
    assert results.read(tmp_path / "out.json")["quality"]["quora"] == {"hash": {NDCG: 0.3}, BM25: {NDCG: 0.2}}


def test_a_mean_needs_every_headline_set_and_takes_no_other(figures):
    assert "| hash | .820 | .820 | .820 | .820 | .820 | .820 | .100 |" in tables.render(figures)
    del figures["quality"]["banking77"], figures["quality"]["quora"]
    assert "Mean" not in tables.render(figures)
    assert verdicts(figures)["`hash`, mean precision@100"] == ["", "not measured"]


def test_each_target_is_judged_in_its_own_direction(figures):
    figures["scale"] = {
        "1000000x1": {
            "titles": 1_000_000,
            "documents": 1_000,
            "fit_seconds": 120,
            "load_seconds": 51,
            "load_peak_bytes": 1.5e9,
            "bytes": 310_000,
            "model_bytes": 20_000,
            "plain": {"seconds": 20},
            "titles_per_second": {INT8: 1_000},
            "latency_ms": {"bm25": {"p50": 5, "p95": 10}, "hybrid": {"p50": 9, "p95": 21}},
            "recall_by_id": 0.92,
            "recall_with_ties": 0.96,
            "scan_over_hash": 31,
        }
    }
    figures["gateway"] = {
        "pass_through_ms": {"a": {"direct": 1, "gateway": 1.5}, "b": {"direct": 3, "gateway": 4.25}},
        "hybrid_per_second": {"direct": 200, "gateway": 140},
        "memory_bytes": [100, 300, 110],
    }
    met, missed, absent = "met", "**missed**", ["", "not measured"]
    assert list(verdicts(figures).values()) == [
        *(["0.79", met], ["0", missed], ["0.82", missed], absent, absent),
        *(["0.5", missed], ["0", met], absent),
        *(["50", met], ["3", missed], ["20", met], ["1.5", met], ["1.2", missed]),
        *(["1.8", met], ["2.1", missed], ["0.92", missed], ["0.96", met], ["31", met]),
        *(["310", met], ["330", missed], ["3", met]),
        *(absent, absent, ["1.25", missed], ["0.7", met], ["1.1", missed]),
    ]


def test_the_chart_keeps_its_text_as_text(figures, tmp_path):
    chart.draw(figures, tmp_path / "chart.svg")
    assert "gistbit hash  0.790</text>" in (tmp_path / "chart.svg").read_text()
