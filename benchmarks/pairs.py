"""Duplicates as pairs of a query and a document. A peer compares every such pair, at its best threshold."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks import peers
from benchmarks.quality import indexed
from benchmarks.sets import Dataset
from benchmarks.tables import fraction
from gistbit import analysis
from gistbit.text.segment import split

PERMUTATIONS = 128
QUERY = "query-"  # before the id of a query that is indexed

Pairs = NDArray[np.bool_]  # by query and document


def true_pairs(dataset: Dataset) -> Pairs:
    ids = np.array([document["id"] for document in dataset.documents])
    grades = (dataset.judge.grades[question.id] for question in dataset.questions)
    return np.array([np.isin(ids, [id for id, grade in own.items() if grade > 0]) for own in grades])


def scores(found: Pairs, true: Pairs) -> dict[str, float]:
    right, given, wanted = (np.count_nonzero(pairs) for pairs in (found & true, found, true))
    return {"Precision": right / max(given, 1), "Recall": right / wanted, "F1": 2 * right / (given + wanted)}


def _minhash(shingles: Callable[[str], Sequence[str]]) -> Callable[[Dataset], NDArray[np.floating]]:
    def similarities(dataset: Dataset) -> NDArray[np.floating]:
        from datasketch import MinHash

        sets = [[one.encode() for one in shingles(text)] for text in dataset.texts + dataset.queries]
        hashes = np.array([one.hashvalues for one in MinHash.bulk(sets, num_perm=PERMUTATIONS)])
        documents = hashes[: len(dataset.documents)]
        return np.array([(documents == query).mean(axis=1) for query in hashes[len(documents) :]], np.float32)

    return similarities


def _characters(text: str) -> list[str]:
    text = " ".join(filter(str.isalnum, split(text)))
    return [text[start : start + 4] for start in range(max(len(text) - 3, 1))]


PEERS = {
    "MinHash of words": _minhash(lambda text: list(filter(str.isalnum, split(text)))),
    "MinHash of 4 characters": _minhash(_characters),
    "model2vec": lambda dataset: peers.static()(dataset.queries) @ peers.static()(dataset.texts).T,
}


def ours(dataset: Dataset) -> Pairs:
    """The queries are indexed with the documents, and a pair is found if it shares a group."""
    asked = [{"id": QUERY + question.id, "text": question.text} for question in dataset.questions]
    with indexed(
        replace(dataset, name=f"{dataset.name}-pairs", documents=dataset.documents + asked)
    ) as index:
        found = analysis.dedupe(index)
    groups = {
        id: number or -row for row, (id, number) in enumerate(zip(found.ids, found.numbers, strict=True))
    }
    return np.equal.outer(*([groups[one["id"]] for one in rows] for rows in (asked, dataset.documents)))


def measure(tuning: Dataset, dataset: Dataset) -> dict[str, dict[str, str]]:
    found, known = {}, true_pairs(tuning)
    for name, similarities in PEERS.items():
        seen = similarities(tuning)
        threshold = max(np.arange(0.3, 1, 0.01), key=lambda least: scores(seen >= least, known)["F1"])
        found[name] = similarities(dataset) >= threshold
    true = true_pairs(dataset)
    rows = {name: scores(pairs, true) for name, pairs in (found | {"`dedupe`": ours(dataset)}).items()}
    return {
        metric: {name: fraction(row[metric]) for name, row in rows.items()} for metric in rows["`dedupe`"]
    }
