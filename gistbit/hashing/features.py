"""The encoder's input: a text's sub-word pieces, word stems, concepts and co-occurring terms, as counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tokenizers import Tokenizer

from gistbit.text.bags import Bags
from gistbit.text.segment import Words
from gistbit.text.vocabulary import MISSING, Vocabulary, hashes, stem_frequencies

HASHED_PIECES = 4_096  # with no teacher's tokenizer, a rare word is hashed to one of this many pieces
CACHED_WORDS = 100_000
MIN_COUNT = 3
MAX_STEMS = 16_000
MAX_TERMS = 4_000  # of concepts, and again of co-occurring terms


@dataclass(frozen=True)
class Inputs:
    words: Words
    concepts: Bags
    related: Bags


def _frequent(bags: Bags) -> NDArray[np.uint64]:
    ids, counts = np.unique(bags.ids, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MAX_TERMS]
    return ids[order[counts[order] >= MIN_COUNT]].astype(np.uint64)


@dataclass(frozen=True)
class Features:
    """Columns start with the pieces; each vocabulary gives the columns of the frequent items of its kind."""

    tokenizer_json: str
    stems: Vocabulary
    concepts: Vocabulary
    related: Vocabulary
    pieces: int

    @classmethod
    def fit(cls, inputs: Inputs, tokenizer: Tokenizer | None) -> Self:
        stems, counts = stem_frequencies(inputs.words)
        frequent = (
            stems[counts >= MIN_COUNT][:MAX_STEMS],
            _frequent(inputs.concepts),
            _frequent(inputs.related),
        )
        pieces = start = tokenizer.get_vocab_size() if tokenizer else HASHED_PIECES
        vocabularies = []
        for keys in frequent:
            vocabularies.append(Vocabulary.build(keys, range(start, start + len(keys))))
            start += len(keys)
        return cls(
            tokenizer.to_str() if tokenizer else "", vocabularies[0], vocabularies[1], vocabularies[2], pieces
        )

    @property
    def size(self) -> int:
        return self.pieces + len(self.stems) + len(self.concepts) + len(self.related)

    @cached_property
    def _pieces_of(self) -> Callable[[str], list[int]]:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        return lru_cache(CACHED_WORDS)(lambda word: tokenizer.encode(word, add_special_tokens=False).ids)

    def counts(self, inputs: Inputs) -> sparse.csr_array:
        """A row for each text. A column that a text has twice is stored twice."""
        words = inputs.words
        stem_keys = hashes(words.stems)
        stems = self.stems.find(stem_keys)
        parts = (
            self._split_pieces(words)
            if self.tokenizer_json
            else self._hashed_pieces(words, stem_keys, stems),
            Bags(words.rows, stems[words.ids], np.ones(len(words.ids), np.float32)),
            _in_columns(inputs.concepts, self.concepts),
            _in_columns(inputs.related, self.related),
        )
        rows = np.concatenate([part.rows for part in parts])
        columns = np.concatenate([part.ids for part in parts], dtype=np.int32)
        weights = np.concatenate([part.weights for part in parts])
        known = np.flatnonzero(columns != MISSING)
        order = known[np.argsort(rows[known], kind="stable")]
        starts = rows[order].searchsorted(np.arange(words.texts + 1)).astype(np.int32)
        return sparse.csr_array((weights[order], columns[order], starts), (words.texts, self.size))

    def _split_pieces(self, words: Words) -> Bags:
        by_word = list(map(self._pieces_of, words.distinct))
        pieces = np.fromiter(chain.from_iterable(by_word), np.int32)
        lengths = np.fromiter(map(len, by_word), np.intp, len(by_word))
        repeats = lengths[words.ids]
        # Each word's run of pieces ends where the running totals, of distinct words and of all words, end.
        shifts = np.repeat(np.cumsum(lengths)[words.ids] - np.cumsum(repeats), repeats)
        ids = pieces[shifts + np.arange(len(shifts))]
        return Bags(np.repeat(words.rows, repeats), ids, np.ones(len(ids), np.float32))

    def _hashed_pieces(self, words: Words, keys: NDArray[np.uint64], stems: NDArray[np.int32]) -> Bags:
        pieces = np.where(stems == MISSING, (keys % self.pieces).astype(np.int32), MISSING)
        return Bags(words.rows, pieces[words.ids], np.ones(len(words.ids), np.float32))


def _in_columns(bags: Bags, vocabulary: Vocabulary) -> Bags:
    return Bags(bags.rows, vocabulary.find(bags.ids.astype(np.uint64)), bags.weights)
