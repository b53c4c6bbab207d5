"""The encoder's input: a text's sub-word pieces, word stems, concepts and co-occurring terms, as counts."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from typing import Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gistbit.text.bags import Bags
from gistbit.text.memo import Memo
from gistbit.text.segment import Words
from gistbit.text.stem import stem
from gistbit.text.vocabulary import MISSING, hashes

HASHED_PIECES = 4_096  # with no teacher's tokenizer, a rare word is hashed to one of this many pieces
MAX_PIECES = 32_768  # of a multilingual vocabulary, which has eight times as many
MIN_COUNT = 3
MAX_STEMS = 16_000
MAX_TERMS = 4_000  # of concepts, and again of co-occurring terms
_COLUMN = struct.Struct("n")  # an intp


@dataclass(slots=True)
class Inputs:
    words: Words
    weights: NDArray[np.float32]  # of each word
    concepts: Bags
    related: Bags


def _frequent(bags: Bags) -> NDArray[np.int32]:
    ids, counts = np.unique(bags.ids, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MAX_TERMS]
    return ids[order[counts[order] >= MIN_COUNT]].astype(np.int32)


def _useful_pieces(tokenizer: Tokenizer, words: list[str]) -> NDArray[np.int32]:
    """Those that the corpus uses, then those in its alphabet. A vocabulary lists common pieces first."""
    if tokenizer.get_vocab_size() <= MAX_PIECES:
        return np.arange(tokenizer.get_vocab_size(), dtype=np.int32)
    used = tokenizer.encode_batch_fast(words, add_special_tokens=False)
    worth = np.zeros(tokenizer.get_vocab_size(), int)
    worth[[id for word in used for id in word.ids]] = 2
    alphabet = set("".join(filter(None, map(tokenizer.id_to_token, worth.nonzero()[0].tolist()))))
    worth[[id for piece, id in tokenizer.get_vocab().items() if alphabet.issuperset(piece)]] += 1
    return np.sort(np.argsort(-worth, kind="stable")[:MAX_PIECES]).astype(np.int32)


def _places(items: NDArray[np.int32], first: int) -> NDArray[np.intp]:
    """From an item to its column. The last entry is MISSING, and serves for all greater items."""
    places = np.full(items.max(initial=0) + 2, MISSING, np.intp)
    places[items] = np.arange(first, first + len(items))
    return places


@dataclass(frozen=True)
class Features:
    """The frequent items of each kind. They have a column each, in this order."""

    tokenizer_json: str
    pieces: NDArray[np.int32]
    stems: list[str]
    concepts: NDArray[np.int32]
    related: NDArray[np.int32]

    @classmethod
    def fit(cls, inputs: Inputs, tokenizer: Tokenizer | None) -> Self:
        stems, counts = inputs.words.stem_frequencies()
        return cls(
            tokenizer.to_str() if tokenizer else "",
            _useful_pieces(tokenizer, list(dict.fromkeys(inputs.words.distinct)))
            if tokenizer
            else np.arange(HASHED_PIECES, dtype=np.int32),
            list(compress(stems, counts >= MIN_COUNT))[:MAX_STEMS],
            _frequent(inputs.concepts),
            _frequent(inputs.related),
        )

    @property
    def size(self) -> int:
        return len(self.pieces) + len(self.stems) + len(self.concepts) + len(self.related)

    def knowledge(self, topics_of: Callable[[NDArray[np.int32]], NDArray[np.float32]]) -> NDArray[np.float32]:
        """A row for each column: a concept's or co-occurring term's topic in the graph, and else zeros."""
        topics = topics_of(np.append(self.concepts, self.related))
        return np.pad(topics, ((self.size - len(topics), 0), (0, 0)))

    def counts(self, inputs: Inputs) -> Bags:
        """A bag of columns for each text."""
        words, concepts, related = inputs.words, inputs.concepts, inputs.related
        of_words = list(map(self._of_words(words.distinct).__getitem__, words.ids.tolist()))
        lengths = np.fromiter(map(len, of_words), np.intp, len(of_words)) // _COLUMN.size
        of_concepts, of_related = self._of_nodes
        counts = Bags.joined(
            Bags(
                words.rows.repeat(lengths),
                np.frombuffer(b"".join(of_words), np.intp),
                inputs.weights.repeat(lengths),
            ),
            Bags(concepts.rows, of_concepts.take(concepts.ids, mode="clip"), concepts.weights),
            Bags(related.rows, of_related.take(related.ids, mode="clip"), related.weights),
        )
        return counts[(counts.ids != MISSING).nonzero()[0]]

    @cached_property
    def _of_nodes(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        first = len(self.pieces) + len(self.stems)
        return _places(self.concepts, first), _places(self.related, first + len(self.concepts))

    @cached_property
    def _of_words(self) -> Memo[bytes]:
        """A word's columns, packed: bytes are small, and quick to join."""
        of_stem = dict(zip(self.stems, count(len(self.pieces))))

        def hashed(words: list[str]) -> Iterator[bytes]:
            stems = stem(words)
            return map(_COLUMN.pack, map(of_stem.get, stems, (hashes(stems) % len(self.pieces)).tolist()))

        if not self.tokenizer_json:
            return Memo(hashed)
        of_piece = dict(zip(self.pieces.tolist(), count()))
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_truncation()

        def split(words: list[str]) -> list[bytes]:
            columns = [_COLUMN.pack(of_stem.get(root, MISSING)) for root in stem(words)]
            pieces = tokenizer.encode(words, is_pretokenized=True, add_special_tokens=False)
            for word, piece in zip(pieces.word_ids, pieces.ids, strict=True):
                columns[word or 0] += _COLUMN.pack(of_piece.get(piece, MISSING))
            return columns

        return Memo(split)
