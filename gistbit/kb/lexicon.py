"""Find the graph's terms, phrases included, in a batch of texts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.text.segment import Words, segment
from gistbit.text.vocabulary import MISSING, Vocabulary, hashes

MAX_WORDS = 5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _phrase_keys(words: Words) -> list[NDArray[np.uint64]]:
    """Item n − 1 holds a hash of the n words that start at each position, as far as n words are left."""
    keys = [hashes(words.distinct)[words.ids]]
    for length in range(1, MAX_WORDS):
        keys.append(keys[-1][:-1] * _MULTIPLIER + keys[0][length:])
    return keys


@dataclass(frozen=True)
class Mentions:
    """The distinct terms of each text, in order of appearance: text `rows[i]` mentions `terms[i]`."""

    rows: NDArray[np.intp]
    terms: NDArray[np.int32]


@dataclass(frozen=True)
class Lexicon:
    names: list[str]
    spellings: Vocabulary  # from a phrase's hash to its place in `names`

    @classmethod
    def build(cls, names: list[str], spellings: dict[str, int]) -> Self:
        words = segment(list(spellings))
        lengths = np.bincount(words.rows, minlength=words.texts)
        starts = np.cumsum(lengths) - lengths
        keys = np.zeros(words.texts, np.uint64)
        for length, phrases in enumerate(_phrase_keys(words), 1):
            keys[lengths == length] = phrases[starts[lengths == length]]
        fits = (lengths > 0) & (lengths <= MAX_WORDS)
        return cls(names, Vocabulary.build(keys[fits], np.array(list(spellings.values()))[fits].tolist()))

    def match(self, words: Words) -> Mentions:
        """Where terms overlap, the longer wins, and then the earlier."""
        keys = _phrase_keys(words)
        terms = self.spellings.find(np.concatenate(keys))
        offsets = np.cumsum([0, *map(len, keys)]).tolist()
        found, taken = terms[: len(words.ids)], np.zeros(len(words.ids), bool)
        for length in range(MAX_WORDS, 1, -1):
            phrases = terms[offsets[length - 1] : offsets[length]]
            for start in (phrases != MISSING).nonzero()[0].tolist():  # phrases are few
                last = start + length - 1
                # What is taken is at least as long as this phrase, so it would cover one of its ends.
                if words.rows[start] == words.rows[last] and not (taken[start] or taken[last]):
                    found[start], found[start + 1 : last + 1] = phrases[start], MISSING
                    taken[start : last + 1] = True
        places = np.flatnonzero(found != MISSING)
        _, first = np.unique(words.rows[places] * len(self.names) + found[places], return_index=True)
        places = places[np.sort(first)]
        return Mentions(words.rows[places], found[places])
