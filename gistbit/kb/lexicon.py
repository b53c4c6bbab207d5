"""Find the graph's words and phrases in a batch of texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.edges import Relation
from gistbit.kb.packed import PackedGraph, Source
from gistbit.kb.plurals import inflections
from gistbit.text.bags import pair_keys
from gistbit.text.segment import Words, segment
from gistbit.text.stem import STOP_WORDS
from gistbit.text.vocabulary import MISSING, Vocabulary

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BEGINNING = -2  # words that are no node, but begin a longer one


def _mixed(rows: NDArray[np.intp], nodes: NDArray[np.integer]) -> NDArray[np.uint64]:
    return np.asarray(rows.astype(np.uint64) * _MULTIPLIER + nodes.astype(np.uint64))


@dataclass(frozen=True)
class Mentions:
    """In order of appearance: text `rows[i]` mentions `nodes[i]`, in words `starts[i]` to `ends[i]`."""

    rows: NDArray[np.intp]
    nodes: NDArray[np.int32]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    is_plural: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: NDArray[Any]) -> "Mentions":
        columns = self.rows, self.nodes, self.starts, self.ends, self.is_plural
        return Mentions(*(column[chosen] for column in columns))

    @cached_property
    def _keys(self) -> Vocabulary:
        return Vocabulary.build(_mixed(self.rows, self.nodes), self.nodes)

    def has(self, rows: NDArray[np.intp], nodes: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Whether each of these texts mentions its node."""
        found: NDArray[np.bool_] = self._keys.find(_mixed(rows, nodes)) != MISSING
        return found

    def distinct(self) -> "Mentions":
        """The first of each node in each text."""
        return self[np.sort(np.unique(pair_keys(self.rows, self.nodes), return_index=True)[1])]


def spellings(graph: PackedGraph) -> dict[str, int]:
    """From each way to write a node to its number.

    A term's own name outranks the same spelling as another's plural (`woods`), which outranks a mere word.
    """
    terms = {graph.names[node]: node for node in graph.is_term.nonzero()[0].tolist()}
    spelled, insistent = graph.numbers | inflections(graph) | terms, _has_own_synonyms(graph)
    for word in STOP_WORDS & spelled.keys():
        if not (word in terms and insistent[terms[word]]):
            del spelled[word]
    return spelled


def _has_own_synonyms(graph: PackedGraph) -> NDArray[np.bool_]:
    synonyms = graph.edges.of(Relation.SYNONYM)
    return np.isin(np.arange(len(graph.names)), synonyms.terms[synonyms.said_by(Source.USER)])


@dataclass(frozen=True)
class Lexicon:
    phrases: Vocabulary  # from the hash of some words to twice its node, plus 1 for a plural
    is_whole: NDArray[np.bool_]  # by node: a phrase that means something of its own, and hides its words
    is_insistent: NDArray[np.bool_]  # by node: found inside any phrase too, as the user's synonyms must be

    @classmethod
    def build(cls, graph: PackedGraph) -> Self:
        spelled = spellings(graph)
        words = segment(list(spelled))
        nodes = np.array([2 * node + (form != graph.names[node]) for form, node in spelled.items()], np.int32)
        ends = words.rows.searchsorted(np.arange(words.texts), "right")
        (places,) = np.diff(words.rows, prepend=-1).nonzero()
        keys = words.hashes[words.ids[places]]
        all_keys, all_nodes = [keys[:0]], [nodes[:0]]
        while len(places):
            goes_on = places + 1 < ends[words.rows[places]]
            all_keys.append(keys)
            all_nodes.append(np.where(goes_on, _BEGINNING, nodes[words.rows[places]]))
            places = places[goes_on] + 1
            keys = keys[goes_on] * _MULTIPLIER + words.hashes[words.ids[places]]
        found = np.concatenate(all_nodes)
        order = np.argsort(found == _BEGINNING, kind="stable")
        return cls(
            Vocabulary.build(np.concatenate(all_keys)[order], found[order]),
            np.isin(np.arange(len(graph.names)), graph.edges.of(Relation.ISA).terms),
            _has_own_synonyms(graph),
        )

    def match(self, words: Words) -> Mentions:
        """Where phrases overlap, the longer wins, and then the earlier."""
        taken, parts = np.zeros(len(words.ids), bool), []
        for length, starts, numbers in reversed(list(self._occurrences(words))):
            nodes = numbers >> 1
            if length == 1:
                free = ~taken[starts]
            else:
                free = np.zeros(len(starts), bool)
                for number, (start, whole) in enumerate(
                    zip(starts.tolist(), self.is_whole[nodes].tolist(), strict=True)
                ):
                    # What is taken is at least as long as this phrase, so it would cover one of its ends.
                    if not (taken[start] or taken[start + length - 1]):
                        free[number], taken[start : start + length] = True, whole
            free |= self.is_insistent[nodes]
            parts.append((numbers[free], starts[free], starts[free] + length))
        numbers, starts, ends = map(np.concatenate, zip(*parts, strict=True))
        found = Mentions(words.rows[starts], numbers >> 1, starts, ends, numbers & 1 == 1)
        return found[np.argsort(starts, kind="stable")]

    def _occurrences(self, words: Words) -> Iterator[tuple[int, NDArray[np.intp], NDArray[np.int32]]]:
        """For one word, then two and so on, while any phrase goes on: where a node starts, and its number."""
        starts, keys, length = np.arange(len(words.ids)), words.hashes[words.ids], 1
        rows, nodes = np.append(words.rows, -1), self.phrases.find(words.hashes)[words.ids]
        while True:
            yield length, starts[nodes >= 0], nodes[nodes >= 0]
            alive = (nodes != MISSING) & (rows[starts + length] == rows[starts])
            if not len(starts := starts[alive]):
                return
            keys = keys[alive] * _MULTIPLIER + words.hashes[words.ids[starts + length]]
            nodes, length = self.phrases.find(keys), length + 1
