"""Local senses, after Tang and others: an LDA for each word, whose documents are that word's contexts.

All of the words' models are fitted at once, by collapsed variational Bayes (CVB0).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.analysis.features import Matrix
from gistbit.analysis.word_senses.contexts import Contexts
from gistbit.hashing.encoder import unit
from gistbit.text.bags import pair_keys

ALPHA = 0.2  # the prior of a context's senses
BETA = 0.05  # and that of a sense's words
ROUNDS = 4


def _adder(groups: NDArray[np.integer], count: int) -> sparse.csr_array:
    """Times a matrix, the sums of its rows in each group."""
    return sparse.csr_array(
        (np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (count, len(groups))
    )


def _shares(weights: Matrix) -> Matrix:
    return np.asarray(weights / (weights @ np.ones(weights.shape[1], np.float32))[:, None])


def first_guess(contexts: Contexts, views: Matrix, allowed: NDArray[np.intp]) -> NDArray[np.intp]:
    """A sense for each use, by k-means on its text's view. From a random start, LDA finds little here."""
    words, points, size = contexts.words[contexts.uses], views[contexts.rows[contexts.uses]], allowed.max()
    order = words.argsort(kind="stable")
    starts = words[order].searchsorted(np.arange(len(allowed)))
    firsts = (starts[:, None] + np.arange(size)).clip(max=len(words) - 1)
    centres, is_barred = points[order[firsts]], np.arange(size) >= allowed[words, None]
    for _ in range(5):
        senses = np.where(is_barred, -np.inf, np.vecdot(centres[words], points[:, None])).argmax(axis=1)
        centres = unit(_adder(words * size + senses, len(allowed) * size) @ points).reshape(centres.shape)
    return np.asarray(senses)


@dataclass(frozen=True)
class LocalSenses:
    keys: NDArray[np.int64]  # of a word and a word around it, sorted
    together: Matrix  # how often, by key and sense
    scales: Matrix  # by word and sense: 1 / all that was seen around it, or 0 for a sense that it lacks

    @classmethod
    def fit(cls, contexts: Contexts, guesses: NDArray[np.intp], allowed: NDArray[np.intp]) -> "LocalSenses":
        """`allowed` is each word's number of senses."""
        uses, around = contexts.pairs
        words, size = contexts.words[contexts.uses][uses], allowed.max()
        keys, pairs = np.unique(pair_keys(words, around), return_inverse=True)
        of_use, of_pair = _adder(uses, len(contexts.uses)), _adder(pairs, len(keys))
        of_word, exists = _adder(keys >> 32, len(allowed)), np.arange(size) < allowed[:, None]
        smoothing = BETA * (of_word.sum(axis=1)[:, None] + 1)

        def counted(shares: Matrix) -> "LocalSenses":
            return cls(keys, together := of_pair @ shares, exists / (of_word @ together + smoothing))

        shares = _shares((np.eye(size, dtype=np.float32)[guesses[uses]] + 0.05) * exists[words])
        for _ in range(ROUNDS):
            now, others = counted(shares), (of_use @ shares)[uses] - shares
            shares = _shares((others + ALPHA) * (now.together[pairs] - shares + BETA) * now.scales[words])
        return counted(shares)

    def shares(self, contexts: Contexts) -> Matrix:
        """p(sense | context) for each use."""
        uses, around = contexts.pairs
        own = contexts.words[contexts.uses]
        keys, of_use, exists = pair_keys(own[uses], around), _adder(uses, len(own)), self.scales[own] > 0
        if not len(self.keys):
            return _shares(exists.astype(np.float32))
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        is_seen = (self.keys[places] == keys)[:, None]
        shares = _shares(fits := (self.together[places] * is_seen + BETA) * self.scales[own[uses]])
        for _ in range(ROUNDS):
            shares = _shares(((of_use @ shares)[uses] - shares + ALPHA) * fits)
        return _shares((of_use @ shares + ALPHA) * exists)

    def counts(self, contexts: Contexts) -> sparse.csr_array:
        """By text and sense: each use adds p(sense | its context)."""
        rows, words = contexts.rows[contexts.uses], contexts.words[contexts.uses]
        return self._spread(self.shares(contexts), rows, words, contexts.texts)

    def distributions(self) -> sparse.csr_array:
        """By sense and the words around it."""
        around, words = self.keys & 0xFFFFFFFF, self.keys >> 32
        return self._spread(self.together, around, words, len(self.scales)).T.tocsr()

    def _spread(
        self, values: Matrix, rows: NDArray[np.integer], words: NDArray[np.integer], count: int
    ) -> sparse.csr_array:
        size = values.shape[1]
        places = rows.repeat(size), (words[:, None] * size + np.arange(size)).ravel()
        (spread := sparse.csr_array((values.ravel(), places), (count, self.scales.size))).eliminate_zeros()
        return spread
