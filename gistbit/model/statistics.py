"""Enough of the corpus's term statistics to foresee the size of a query's BM25 scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.text.bags import totals
from gistbit.text.segment import Words
from gistbit.text.stem import is_searched, stem
from gistbit.text.vocabulary import MISSING, Vocabulary, hashes


def _searched(words: Words) -> NDArray[np.bool_]:
    return np.fromiter(map(is_searched, words.distinct), bool, len(words.distinct))


@dataclass(frozen=True)
class TermStatistics:
    frequencies: Vocabulary  # from a stem to the number of sampled texts that hold it
    sampled: int
    sampled_words: int  # that BM25 reads
    corpus_size: int

    @classmethod
    def fit(cls, words: Words, corpus_size: int) -> Self:
        stems, frequencies = words.stem_frequencies()
        return cls(
            Vocabulary.build(hashes(stems), frequencies),
            words.texts,
            int(_searched(words)[words.ids].sum()),
            corpus_size,
        )

    @property
    def mean_length(self) -> float:
        return max(self.sampled_words / self.sampled, 1)

    def _frequencies_of(self, words: Words) -> NDArray[np.int32]:
        return self.frequencies.find(hashes(stem(words.distinct)))

    def novelty(self, words: Words, corpus_size: int) -> float:
        """The share of these words that the sample lacks, less what more texts of its own kind would have.

        By Good and Turing, that is the share of the sample's words that occur in it once.
        """
        searched = _searched(words)
        is_new = searched & (self._frequencies_of(words) == MISSING)
        by_chance = np.count_nonzero(self.frequencies.numbers == 1) / max(self.sampled_words, 1)
        unsampled = max(1 - self.sampled / corpus_size, 0)
        return float(is_new[words.ids].sum() / max(searched[words.ids].sum(), 1) - by_chance * unsampled)

    def measure(self, words: Words) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """For each text, Σ idf over its words, and whether the sample holds any of them.

        Σ idf is the BM25 score of a document that is much like the text.
        """
        searched = _searched(words)
        frequencies = self._frequencies_of(words)
        known = frequencies != MISSING
        documents = np.where(known, frequencies * (self.corpus_size / self.sampled), 1)
        idf = np.log1p((self.corpus_size - documents + 0.5) / (documents + 0.5))
        idf_sums = totals((idf * searched)[words.ids], words.rows, words.texts)
        return idf_sums, totals((searched & known)[words.ids], words.rows, words.texts) > 0
