"""Score gistbit and its peers on one set."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from itertools import compress
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from benchmarks import peers
from benchmarks.peers import Vectors
from benchmarks.results import BINARY, BM25, FUSION, HELD, MINILM, NDCG, PURE, STATIC, TYPO
from benchmarks.sets import JUDGED, TOPICAL, Dataset
from benchmarks.typos import with_typo
from gistbit import Index, Results
from gistbit.errors import NotFoundError
from gistbit.search_templates.options import MAX_DEPTH

Scores: TypeAlias = dict[str, dict[str, float]]  # by method, then by metric

FUSION_WEIGHT = 0.5
FUSION_DEPTH = 1_000


class Variant(StrEnum):
    PEERS = "peers"  # those that need no index
    DEFAULT = "default"  # with BM25 and BM25 + MiniLM, which use its index
    LABEL = "label"
    NO_TEACHER = "no-teacher"
    ACCURATE = "accurate"


# The sets, the mode, the method's name and the options of the fit.
_OTHER_FITS: dict[Variant, tuple[Sequence[str], str, str, dict[str, Any]]] = {
    Variant.LABEL: (TOPICAL, "hash", "hash --label", {"label": "label"}),
    Variant.NO_TEACHER: (TOPICAL, "hash", "hash --teacher none", {"teacher": None}),
    Variant.ACCURATE: (JUDGED, "hybrid", "hybrid --encoder accurate", {"encoder": "accurate"}),
}


def measure(dataset: Dataset, variant: Variant, keep: bool = False) -> Scores:
    """Nothing, if the variant is not for this set."""
    if variant == Variant.PEERS:
        return _peers(dataset)
    names, mode, method, options = _OTHER_FITS.get(variant, ([dataset.name], "", "", {}))
    if dataset.name not in names:
        return {}
    index = Index.create(
        _name(dataset, variant), dataset.documents, text="text", id="id", replace=True, **options
    )
    try:
        return {method: _search(dataset, index, mode, dataset.queries)} if mode else _defaults(dataset, index)
    finally:
        if not keep:
            index.delete()


@contextmanager
def indexed(dataset: Dataset) -> Iterator[Index]:
    """With every default. One that an earlier run has kept is used, and stays."""
    if (index := Index(_name(dataset, Variant.DEFAULT))).exists():
        yield index
        return
    try:
        yield Index.create(index.name, dataset.documents, text="text", id="id")
    finally:
        with suppress(NotFoundError):
            index.delete()


def _name(dataset: Dataset, variant: Variant) -> str:
    return f"benchmark-{dataset.name.lower()}-{variant}"


def ranked(dataset: Dataset, similarities: Iterable[Vectors]) -> Iterator[list[str]]:
    """The best ids for each query, from its similarity to every document."""
    depth = min(dataset.depth, len(dataset.documents))
    for row in similarities:
        best = np.argpartition(-row, depth - 1)[:depth]
        yield [dataset.documents[place]["id"] for place in best[np.argsort(-row[best], kind="stable")]]


def fused(cosines: Vectors, bm25: Mapping[int, float]) -> Vectors:
    """(1 − w) · BM25 / top BM25 + w · cosine. `bm25` is by the document's place; the rest have 0."""
    words = np.zeros_like(cosines)
    words[list(bm25)] = list(bm25.values())
    return (1 - FUSION_WEIGHT) * words / (words.max() or 1) + FUSION_WEIGHT * cosines


def _peers(dataset: Dataset) -> Scores:
    floats = peers.cached_minilm(dataset.texts), peers.cached_minilm(dataset.queries)
    static = peers.static()(dataset.texts), peers.static()(dataset.queries)
    vectors = {MINILM: floats, BINARY: peers.binarised(*floats), STATIC: static}
    return {
        method: dataset.score(ranked(dataset, queries @ corpus.T))
        for method, (corpus, queries) in vectors.items()
    }


def _search(dataset: Dataset, index: Index, mode: str, queries: Sequence[str]) -> dict[str, float]:
    pages = index.search_many(queries, mode=mode, k=dataset.depth)
    return dataset.score([hit.id for hit in page] for page in pages)


def _defaults(dataset: Dataset, index: Index) -> Scores:
    modes = {BM25: "bm25", "hash": "hash", "rerank": "rerank", "hybrid": "hybrid"}
    scores = {method: _search(dataset, index, mode, dataset.queries) for method, mode in modes.items()}
    sets = index.search_many(dataset.queries, matching=True, k=MAX_DEPTH)
    scores["hybrid"] |= matching_set(dataset, sets, index.search_many(dataset.queries))
    if not dataset.topical:
        scores[FUSION] = _fusion(dataset, index)
    if dataset.name in JUDGED:
        rng = random.Random(0)
        slipped = [with_typo(text, rng) for text in dataset.queries]
        for method in (BM25, "hybrid"):
            scores[method][TYPO] = _search(dataset, index, modes[method], slipped)[NDCG]
    return scores


def matching_set(dataset: Dataset, sets: Iterable[Results], pages: Iterable[Results]) -> dict[str, float]:
    """Topical: the mean share of a set that is relevant, where an empty one scores 0.

    Judged: of all relevant hits on the ranked pages of ten, the share that is in their query's set.
    """
    shares, held = [], []
    for question, found, page in zip(dataset.questions, sets, pages, strict=True):
        relevant = {hit.id for hit in compress(found, dataset.judge.gains(question, found))}
        shares.append(len(relevant) / max(len(found), 1))
        held += [hit.id in relevant for hit in compress(page, dataset.judge.gains(question, page))]
    return {PURE: fmean(shares)} if dataset.topical else {HELD: fmean(held)}


def _fusion(dataset: Dataset, index: Index) -> dict[str, float]:
    places = {document["id"]: place for place, document in enumerate(dataset.documents)}
    cosines = peers.cached_minilm(dataset.queries) @ peers.cached_minilm(dataset.texts).T
    pages = index.search_many(dataset.queries, mode="bm25", k=FUSION_DEPTH)
    words = ({places[hit.id]: hit.score for hit in page} for page in pages)
    return dataset.score(ranked(dataset, map(fused, cosines, words)))
