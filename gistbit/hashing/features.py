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

from gistbit.text.bags import Bags, spans
from gistbit.text.segment import Words
from gistbit.text.vocabulary import MISSING, Vocabulary

HASHED_PIECES = 4_096  # with no teacher's tokenizer, a rare word is hashed to one of this many pieces
CACHED_WORDS = 100_000
MIN_COUNT = 3
MAX_STEMS = 16_000
MAX_TERMS = 4_000  # of concepts, and again of co-occurring terms


@dataclass(frozen=True)
class Inputs:
    words: Words
    weights: NDArray[np.float32]  # of each word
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
        stems, counts = inputs.words.stem_frequencies()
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

    def knowledge(self, topics_of: Callable[[NDArray[np.intp]], NDArray[np.float32]]) -> NDArray[np.float32]:
        """A row for each column: a concept's or co-occurring term's topic in the graph, and else zeros."""
        nodes = [known.keys[np.argsort(known.numbers)] for known in (self.concepts, self.related)]
        topics = topics_of(np.concatenate(nodes).astype(np.intp))
        return np.pad(topics, ((self.size - len(topics), 0), (0, 0)))

    def counts(self, inputs: Inputs) -> sparse.csr_array:
        """A row for each text. A column that a text has twice is stored twice."""
        words = inputs.words
        stems = self.stems.find(words.stem_hashes)
        parts = (
            self._split_pieces(inputs) if self.tokenizer_json else self._hashed_pieces(inputs, stems),
            Bags(words.rows, stems[words.ids], inputs.weights),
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

    def _split_pieces(self, inputs: Inputs) -> Bags:
        words = inputs.words
        by_word = list(map(self._pieces_of, words.distinct))
        pieces = np.fromiter(chain.from_iterable(by_word), np.int32)
        starts = np.cumsum([0, *map(len, by_word)])
        word, places = spans(starts[words.ids], starts[words.ids + 1])
        return Bags(words.rows[word], pieces[places], inputs.weights[word])

    def _hashed_pieces(self, inputs: Inputs, stems: NDArray[np.int32]) -> Bags:
        words = inputs.words
        pieces = np.where(stems == MISSING, (words.stem_hashes % self.pieces).astype(np.int32), MISSING)
        return Bags(words.rows, pieces[words.ids], inputs.weights)


def _in_columns(bags: Bags, vocabulary: Vocabulary) -> Bags:
    return Bags(bags.rows, vocabulary.find(bags.ids.astype(np.uint64)), bags.weights)
