"""Enough of the corpus's term statistics to foresee the size of a query's BM25 scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.text.segment import Words
from gistbit.text.stem import UNSEARCHED_WORDS
from gistbit.text.vocabulary import MISSING, Vocabulary


@dataclass(frozen=True)
class TermStatistics:
    frequencies: Vocabulary  # from a stem to the number of sampled texts that hold it
    sampled: int
    corpus_size: int

    @classmethod
    def fit(cls, words: Words, corpus_size: int) -> Self:
        keys, frequencies = words.stem_frequencies()
        return cls(Vocabulary.build(keys, frequencies), words.texts, corpus_size)

    def measure(self, words: Words) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """For each text, Σ idf over its words, and whether the sample holds any of them.

        Σ idf is the BM25 score of a document that is much like the text.
        """
        searched = np.array(
            [word.isalnum() and word not in UNSEARCHED_WORDS for word in words.distinct], bool
        )
        frequencies = self.frequencies.find(words.stem_hashes)
        known = frequencies != MISSING
        documents = np.where(known, frequencies * (self.corpus_size / self.sampled), 1)
        idf = np.log1p((self.corpus_size - documents + 0.5) / (documents + 0.5))
        idf_sums = np.bincount(words.rows, (idf * searched)[words.ids], words.texts).astype(np.float64)
        return idf_sums, np.bincount(words.rows, (searched & known)[words.ids], words.texts) > 0
