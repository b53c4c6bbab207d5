"""Groups of near-duplicates. Each text is compared with a few others, whatever the size of the index."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit import progress
from gistbit.analysis.agreement import PairAgreement, pair_agreement
from gistbit.analysis.arguments import opened
from gistbit.analysis.corpus import Corpus, Division, read_corpus
from gistbit.analysis.wording import Wordings
from gistbit.errors import InputError
from gistbit.hashing.codes import Codes
from gistbit.index import Index
from gistbit.settings import DUPLICATE_THRESHOLD
from gistbit.text.bags import pair_keys, totals

NEARLY_SAME = 0.99  # 1 is for the same text
RARE_WORDS = 3
WINDOW = 6  # texts after it that a text is compared with, in each of its lists
MAX_DISTANCE = 0.3  # of the bits
_BLOCK = 200_000


@dataclass(frozen=True)
class Duplicate:
    id: str
    text: str
    similarity: float  # to the first of its group


@dataclass(frozen=True)
class Duplicates(Division):
    groups: list[list[Duplicate]]  # the largest first

    def _agreement(self, numbers: list[int | None], true: list[str]) -> PairAgreement:
        return pair_agreement(numbers, true)


def dedupe(
    index: Index | str, threshold: float = DUPLICATE_THRESHOLD, *, truth: str | None = None
) -> Duplicates:
    """Nothing is deleted. `truth` is a field in which true duplicates have the same value."""
    check_threshold(threshold)
    with read_corpus(opened(index), truth) as corpus:
        return dedupe_corpus(corpus, threshold)


def check_threshold(threshold: float) -> None:
    if not 0.3 <= threshold <= 1:
        raise InputError(f"The threshold runs from 0.3 to 1 (the same text), not {threshold}.")


def dedupe_corpus(corpus: Corpus, threshold: float) -> Duplicates:
    rows = corpus.shuffled
    _, firsts, of_row, copies = np.unique(corpus.digests[rows], True, True, True)
    leaders, similarities = np.arange(len(firsts)), np.ones(len(firsts))
    if threshold <= NEARLY_SAME:
        with progress.step("Comparing the texts"):
            order = np.argsort(-copies, kind="stable")  # so that the commonest spelling leads its wording
            found, similarities[order] = _near(corpus, rows[firsts[order]], copies[order], threshold)
            leaders[order] = order[found]
    leaders, similarities = leaders[of_row], similarities[of_row]
    sizes, ids, texts = np.bincount(leaders)[leaders], corpus.rows.ids, corpus.rows.texts
    order = np.lexsort((-similarities, leaders, -sizes))[: np.count_nonzero(sizes > 1)]
    groups: dict[int, list[Duplicate]] = {}
    numbers: list[int | None] = [None] * len(ids)
    for row, leader, similarity in zip(
        *(one[order].tolist() for one in (rows, leaders, similarities)), strict=True
    ):
        groups.setdefault(leader, []).append(Duplicate(ids[row], texts[row], similarity))
        numbers[row] = len(groups)
    return Duplicates(corpus, numbers, list(groups.values()))


def _near(
    corpus: Corpus, rows: NDArray[np.intp], copies: NDArray[np.intp], threshold: float
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """For each of these different texts, the place of its leader and its similarity to that."""
    wordings = Wordings.of(corpus.texts(rows), corpus.model.enricher)
    codes = corpus.codes[rows[wordings.firsts]]
    links = _links(wordings, codes, _cells(corpus, codes), threshold)
    leaders, similarities = _stars(links, totals(copies, wordings.of_text))
    leaders = wordings.firsts[leaders[wordings.of_text]]
    return leaders, np.where(
        leaders == np.arange(len(rows)), 1, similarities[wordings.of_text].clip(max=NEARLY_SAME)
    )


def _cells(corpus: Corpus, codes: Codes) -> NDArray[np.intp]:
    starts = range(0, len(codes), _BLOCK // 10)
    return np.concatenate(
        [corpus.model.cells.assign(codes[start : start + _BLOCK // 10]) for start in starts]
    )


def _candidates(wordings: Wordings, codes: Codes, cells: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Pairs that stand close in a list: that of a cell, or of one of their rarest words. Lists go by code."""
    ranks = np.lexsort((*codes.T[7::-1], cells)).argsort()
    rare = wordings.rarest(RARE_WORDS)
    lists, rows = np.append(cells, rare.ids + cells.max() + 1), np.append(np.arange(len(cells)), rare.rows)
    order = pair_keys(lists, ranks[rows]).argsort()
    lists, rows = lists[order], rows[order]
    for step in range(1, WINDOW + 1):
        (places,) = (lists[:-step] == lists[step:]).nonzero()
        for start in range(0, len(places), _BLOCK):
            yield rows[places[start : start + _BLOCK] + np.array([[0], [step]])]


def _links(wordings: Wordings, codes: Codes, cells: NDArray[np.intp], threshold: float) -> sparse.csr_array:
    """The similarity of each pair that reaches the threshold. The codes dismiss most pairs at little cost."""
    words, found = codes.view(np.uint32), [np.empty((3, 0))]
    for pairs in _candidates(wordings, codes, cells):
        distances = np.bitwise_count(words[pairs[0]] ^ words[pairs[1]]).sum(axis=1)
        pairs = np.sort(pairs[:, distances <= MAX_DISTANCE * 8 * codes.shape[1]], axis=0)
        similarities = wordings.cosines(*pairs)
        found.append(np.vstack([pairs, similarities])[:, similarities >= threshold])
    firsts, seconds, similarities = np.hstack(found)
    firsts, seconds = firsts.astype(np.intp), seconds.astype(np.intp)
    once = np.unique(pair_keys(firsts, seconds), return_index=True)[1]
    links = sparse.csr_array((similarities[once], (firsts[once], seconds[once])), (len(codes),) * 2)
    return links + links.T


def _stars(
    links: sparse.csr_array, copies: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Each wording's leader, and its similarity to it. A chain of small steps would join unlike texts."""
    leaders, similarities = np.arange(len(copies)), np.ones(len(copies))
    (linked,) = np.diff(links.indptr).nonzero()
    is_free = np.ones(len(copies), bool)
    for row in linked[np.argsort(-(copies + links @ copies)[linked], kind="stable")].tolist():
        if is_free[row]:
            own = slice(links.indptr[row], links.indptr[row + 1])
            joins = is_free[links.indices[own]]
            others = links.indices[own][joins]
            leaders[others], similarities[others] = row, links.data[own][joins]
            is_free[row] = is_free[others] = False
    return leaders, similarities
