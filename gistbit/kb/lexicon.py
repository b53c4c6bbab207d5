"""Find the graph's words and phrases in a batch of texts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.edges import Relation
from gistbit.kb.packed import PackedGraph, Source
from gistbit.text.bags import pair_keys, run_starts
from gistbit.text.segment import Words, segment
from gistbit.text.stem import STOP_WORDS
from gistbit.text.vocabulary import MISSING, Vocabulary, extended, hashes

_SIEVE_FROM = 1_000  # questions to `has`; a sieve spares most of them a binary search
_ENDS, _PLURAL = 1, 2  # bits of an entry: no longer phrase begins with these words; they are a plural


@dataclass(slots=True)
class Mentions:
    """In order of appearance: text `rows[i]` mentions `nodes[i]`, in words `starts[i]` to `ends[i]`."""

    rows: NDArray[np.intp]
    nodes: NDArray[np.intp]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    is_plural: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: NDArray[Any]) -> "Mentions":
        columns = self.rows, self.nodes, self.starts, self.ends, self.is_plural
        return Mentions(*(column[chosen] for column in columns))

    def has(self, rows: NDArray[np.intp], nodes: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Whether each of these texts mentions its node."""
        if len(rows) < _SIEVE_FROM:
            return self._has(rows, nodes)
        sieve = np.zeros((self.rows[-1] + 1) << 8, bool)  # by text and the last byte of a node
        sieve[self.rows << 8 | self.nodes & 255] = True
        found = sieve[rows << 8 | nodes & 255]
        (likely,) = found.nonzero()
        found[likely] = self._has(rows[likely], nodes[likely])
        return np.asarray(found)

    def _has(self, rows: NDArray[np.intp], nodes: NDArray[np.integer]) -> NDArray[np.bool_]:
        known, asked = pair_keys(self.rows, self.nodes), pair_keys(rows, nodes)
        known.sort()
        return np.asarray(known.take(known.searchsorted(asked), mode="clip") == asked)

    def distinct(self) -> "Mentions":
        """The first of each node in each text."""
        keys = pair_keys(self.rows, self.nodes)
        order = keys.argsort(kind="stable")
        first = order[run_starts(keys[order])]
        return self if len(first) == len(keys) else self[np.sort(first)]


def spellings(graph: PackedGraph) -> dict[str, int]:
    """From each way to write a node to its number.

    A term's own name outranks the same spelling as another's plural (`woods`), which outranks a mere word.
    """
    terms = {graph.names[node]: node for node in graph.is_term.nonzero()[0].tolist()}
    spelled, insistent = graph.numbers | graph.inflections | terms, _has_own_synonyms(graph)
    for word in STOP_WORDS & spelled.keys():
        if not (word in terms and insistent[terms[word]]):
            del spelled[word]
    return spelled


def _has_own_synonyms(graph: PackedGraph) -> NDArray[np.bool_]:
    synonyms = graph.edges.of(Relation.SYNONYM)
    return np.isin(np.arange(len(graph.names)), synonyms.terms[synonyms.said_by(Source.USER)])


@dataclass(frozen=True)
class Lexicon:
    phrases: Vocabulary  # from the hash of some words to an entry: their node or MISSING, above two bits
    is_whole: NDArray[np.bool_]  # by node: a phrase that means something of its own, and hides its words
    is_insistent: NDArray[np.bool_]  # by node: found inside any phrase too, as the user's synonyms must be

    @classmethod
    def build(cls, graph: PackedGraph, spelled: dict[str, int]) -> Self:
        """`spelled` is all of the graph's spellings, or some of them."""
        words = segment(list(spelled))
        entries = np.array(
            [node << 2 | _PLURAL * (form != graph.names[node]) for form, node in spelled.items()]
        )
        hashed, is_first = hashes(words.distinct)[words.ids], run_starts(words.rows)
        is_last, (places,) = np.roll(is_first, -1), is_first.nonzero()
        keys, has_words = np.zeros(len(spelled), np.uint64), np.zeros(len(spelled), bool)
        beginnings = [hashed[:0]]
        while len(places):
            rows = words.rows[places]
            keys[rows], has_words[rows] = extended(keys[rows], hashed[places]), True
            beginnings.append(keys[rows[~is_last[places]]])
            places = places[~is_last[places]] + 1
        keys, begun = keys[has_words], np.concatenate(beginnings)
        entries = entries[has_words] + _ENDS * ~np.isin(keys, begun)
        return cls(
            Vocabulary.build(np.append(keys, begun), np.append(entries, np.full(len(begun), MISSING << 2))),
            np.isin(np.arange(len(graph.names)), graph.edges.of(Relation.ISA).terms),
            _has_own_synonyms(graph),
        )

    def match(self, words: Words) -> Mentions:
        """Where phrases overlap, the longer wins, and then the earlier."""
        keys = hashes(words.distinct)
        entries = self.phrases.find(keys)[words.ids].astype(np.intp)
        (starts,) = (entries >= 0).nonzero()
        found = np.array([starts, starts + 1, entries[starts]])
        if phrases := self._phrases(words.rows, keys[words.ids], entries):
            taken, kept = bytearray(len(entries)), []
            for start, end, entry in phrases:
                # What is taken is at least as long as this phrase, so it would cover one of its ends.
                is_free = not (taken[start] or taken[end - 1])
                if is_free and self.is_whole[entry >> 2]:
                    taken[start:end] = b"\1" * (end - start)
                if is_free or self.is_insistent[entry >> 2]:
                    kept.append((start, end, entry))
            is_shown = ~np.frombuffer(taken, bool)[starts] | self.is_insistent[found[2] >> 2]
            found = np.concatenate([np.array(kept).T, found.compress(is_shown, axis=1)], axis=1)
            found = found.take(found[0].argsort(kind="stable"), axis=1)
        starts, ends, entries = found
        return Mentions(words.rows[starts], entries >> 2, starts, ends, entries & _PLURAL != 0)

    def _phrases(
        self, rows: NDArray[np.intp], hashed: NDArray[np.uint64], entries: NDArray[np.integer]
    ) -> list[tuple[int, int, int]]:
        """The start, end and entry of every node of several words, the longest first."""
        following = np.zeros(len(rows), np.uint64)  # nothing follows a text's last word
        following[:-1] = hashed[1:] * (rows[1:] == rows[:-1])
        lasts, keys, length = np.arange(len(rows)), hashed, 1
        phrases: list[tuple[int, int, int]] = []
        while len(alive := (~entries & _ENDS).nonzero()[0]):
            lasts, length = lasts[alive], length + 1
            keys = extended(keys[alive], following[lasts])
            lasts, entries = lasts + 1, self.phrases.find(keys)
            is_node = entries >= 0
            found = zip(lasts[is_node].tolist(), entries[is_node].tolist(), strict=True)
            phrases[:0] = [(last + 1 - length, last + 1, entry) for last, entry in found]
        return phrases
