"""Ranking metrics for each query, as trec_eval defines them.

They work on gains rather than on qrels, because judging by label would need a qrel for nearly every pair.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

DEPTH = 100
TOP = 10
MAIN = f"ndcg@{TOP}"  # for tuning, and for a report's examples


def score(gains: Sequence[Sequence[int]], relevant: Sequence[Counter[int]]) -> dict[str, NDArray[np.float64]]:
    """`gains` are those of each query's hits, in order. `relevant` counts its relevant documents by gain.

    nDCG has linear gain: Σ gain / log2(rank + 1), over the same sum for the best possible order.
    """
    found, best = np.zeros((len(gains), DEPTH)), np.zeros((len(gains), TOP))
    for row, (hits, counts) in enumerate(zip(gains, relevant, strict=True)):
        ideal = list(islice(Counter(dict(sorted(counts.items(), reverse=True))).elements(), TOP))
        found[row, : len(hits)], best[row, : len(ideal)] = hits, ideal
    ranks, right = np.arange(1, TOP + 1), found > 0
    discounts = 1 / np.log2(ranks + 1)
    totals = np.array([counts.total() for counts in relevant])
    return {
        MAIN: found[:, :TOP] @ discounts / (best @ discounts),
        f"precision@{TOP}": right[:, :TOP].mean(axis=1),
        f"precision@{DEPTH}": right.mean(axis=1),
        f"recall@{TOP}": right[:, :TOP].sum(axis=1) / totals,
        f"recall@{DEPTH}": right.sum(axis=1) / totals,
        f"mrr@{TOP}": (right[:, :TOP] / ranks).max(axis=1),
    }
