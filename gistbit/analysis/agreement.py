"""How well some groups agree with the true ones, whatever they are called."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.analysis.scores import label_name
from gistbit.errors import InputError

_MOST_MATCHED = 2**25  # groups × labels


@dataclass(frozen=True)
class Agreement:
    accuracy: float  # with each group matched to a label of its own, as well as possible
    nmi: float
    f_measure: float  # each label's F1 with its best group, weighted by the label's size
    rows: int

    def __str__(self) -> str:
        scores = f"Accuracy {self.accuracy:.3f}, NMI {self.nmi:.3f} and F-measure {self.f_measure:.3f}"
        return f"{scores}, on {self.rows:,} labelled documents."


@dataclass(frozen=True)
class PairAgreement:
    precision: float
    recall: float
    f1: float
    pairs: int  # true ones

    def __str__(self) -> str:
        scores = f"Precision {self.precision:.3f}, recall {self.recall:.3f} and F1 {self.f1:.3f}"
        return f"{scores}, on {self.pairs:,} true pairs."


def agreement(groups: Sequence[int | None], true: Sequence[object]) -> Agreement:
    """Rows that lack a group or a label are left out."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics import normalized_mutual_info_score

    ours, theirs = _numbered(groups), _numbered(true)
    if not (has_both := (ours >= 0) & (theirs >= 0)).any():
        raise InputError("No document has both a text and a true label.")
    ours, theirs = ours[has_both], theirs[has_both]
    if int(ours.max()) * int(theirs.max()) > _MOST_MATCHED:
        raise InputError(f"There are {theirs.max() + 1:,} different true labels, too many to be classes.")
    shared = _shared(theirs, ours).toarray()
    sizes = shared.sum(axis=1)
    best = (2 * shared / np.maximum(sizes[:, None] + shared.sum(axis=0), 1)).max(axis=1)
    matched = shared[linear_sum_assignment(shared, maximize=True)].sum()
    nmi = normalized_mutual_info_score(theirs, ours)
    return Agreement(float(matched / len(ours)), float(nmi), float(best @ sizes / len(ours)), len(ours))


def pair_agreement(groups: Sequence[int | None], true: Sequence[object]) -> PairAgreement:
    """Of the pairs that share a group and those that share a label. A row with neither stands alone."""
    ours, theirs = _numbered(groups), _numbered(true)
    both = (ours >= 0) & (theirs >= 0)
    right = _pairs(_shared(theirs[both], ours[both]).data) if both.any() else 0
    found, wanted = (_pairs(np.bincount(one[one >= 0])) for one in (ours, theirs))
    return PairAgreement(
        right / max(found, 1), right / max(wanted, 1), 2 * right / max(found + wanted, 1), wanted
    )


def _numbered(values: Sequence[object]) -> NDArray[np.intp]:
    """From 0, and -1 for none."""
    names = {value: label_name(value).casefold() for value in set(values)}
    numbers = {name: number for number, name in enumerate(sorted({"", *names.values()}), -1)}
    return np.fromiter((numbers[names[value]] for value in values), np.intp, len(values))


def _shared(rows: NDArray[np.intp], columns: NDArray[np.intp]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)))


def _pairs(sizes: NDArray[np.int64]) -> int:
    return int((sizes * (sizes - 1) // 2).sum())
