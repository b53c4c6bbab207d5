"""Corrections for words that neither the language nor the corpus knows well."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from gistbit.text.bags import spans
from gistbit.text.memo import Memo
from gistbit.text.stem import stem
from gistbit.text.vocabulary import MISSING, Vocabulary, hashes

LENGTHS = range(3, 25)  # of a word that may be corrected
TWO_EDITS_FROM = 8  # letters
RATIO = 10  # how many times as often as the typed word the corpus must have its correction
SETTLED = 20  # a word that the corpus has this often is its own
CORRECTIONS = 3
RUNNER_UP = 0.02  # of the best correction's score
ENGLISH = 0.02  # once in a million words of English counts as this many times in the corpus
_SHORT_PARTS = np.array([0, 0, 200, 20, 0])  # by length: how often in a million words a part must occur


def _deletions(words: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """Each word, whole and less each letter. Words one edit apart share one of these, as in SymSpell."""
    cuts = [word[:place] + word[place + 1 :] for word in words for place in range(len(word) + 1)]
    return hashes(cuts).astype(np.uint32), np.arange(len(words)).repeat([len(word) + 1 for word in words])


@dataclass(frozen=True)
class Speller:
    words: list[str]  # those of the corpus, and the common ones of the language
    counts: NDArray[np.int32]  # in the corpus
    frequencies: NDArray[np.float32]  # in a million words of the language
    numbers: Vocabulary  # from a word to its place in `words`
    dictionary: Vocabulary  # the stem of every word that is never corrected
    deletions: NDArray[np.uint32]  # sorted
    deleted_from: NDArray[np.int32]

    @classmethod
    def build(
        cls, counts: Mapping[str, int], frequencies: Mapping[str, float], dictionary: Iterable[str]
    ) -> Self:
        words = [word for word in dict.fromkeys([*frequencies, *counts]) if word.isalpha()]
        stems = hashes(stem(list(dictionary)))
        offered = np.flatnonzero([len(word) <= LENGTHS.stop for word in words])
        keys, owners = _deletions([words[number] for number in offered])
        order = np.argsort(keys, kind="stable")
        return cls(
            words,
            np.array([counts.get(word, 0) for word in words], np.int32),
            np.array([frequencies.get(word, 0) for word in words], np.float32),
            Vocabulary.build(hashes(words), range(len(words))),
            Vocabulary.build(stems, np.zeros(len(stems))),
            keys[order],
            offered[owners[order]].astype(np.int32),
        )

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """How likely each word is here, with a 0 at the end for a MISSING one."""
        return np.append(self.counts + ENGLISH * self.frequencies, 0)

    def weigh(self, keys: NDArray[np.uint64]) -> NDArray[np.float64]:
        return self.weights[self.numbers.find(keys)]

    @cached_property
    def offers(self) -> Memo[tuple[str, ...] | None]:
        """For each word, what was likely meant, best first; or None if the dictionary has it."""
        return Memo(self._offers)

    def _offers(self, words: list[str]) -> list[tuple[str, ...] | None]:
        plain = list(filter(str.isalpha, words))
        strange = list(compress(plain, self.dictionary.find(hashes(stem(plain))) == MISSING))
        found: dict[str, tuple[str, ...]] = dict.fromkeys(strange, ())
        if strange and self._knows_language:  # or else `gatti` would be a slip for `fatti`
            found |= self._corrections(strange)
        return list(map(found.get, words))

    @cached_property
    def _knows_language(self) -> bool:
        return bool((self.frequencies > 1).any())

    @cached_property
    def _support(self) -> NDArray[np.int32]:
        """A word of the language needs less support from the corpus than a name does."""
        return np.where(self.frequencies, RATIO * self.counts, self.counts)

    def _corrections(self, words: Sequence[str]) -> dict[str, tuple[str, ...]]:
        weights = self.weigh(hashes(words)).tolist()
        typed = {word: weight for word, weight in zip(words, weights, strict=True) if weight < SETTLED}
        scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
        least = {word: RATIO * weight for word, weight in typed.items()}
        for word, number, chance in self.neighbours(least, self._support):
            scores[word][self.words[number]] = self.weights[number] * chance
        lost = [
            word
            for word, weight in typed.items()
            if not weight and word not in scores and len(word) in LENGTHS
        ]
        if cuts := [(word[:place], word[place:]) for word in lost for place in range(2, len(word) - 1)]:
            products = self.weigh_parts(list(chain.from_iterable(cuts))).reshape(-1, 2).prod(axis=1)
            for cut in products.nonzero()[0].tolist():
                scores["".join(cuts[cut])][" ".join(cuts[cut])] = products[cut]
        return {word: tuple(likeliest(found)) for word, found in scores.items()}

    def neighbours(
        self, least: Mapping[str, float], support: NDArray[np.int32]
    ) -> Iterator[tuple[str, int, float]]:
        """Each word with those an edit or two away that have enough support, and the slip's chance."""
        if not (words := [word for word in least if len(word) in LENGTHS]):
            return
        keys, owners = _deletions(words)
        key, places = spans(self.deletions.searchsorted(keys), self.deletions.searchsorted(keys, "right"))
        owners, numbers = owners[key], self.deleted_from[places]
        is_enough = support[numbers] >= np.array([least[word] for word in words])[owners]
        for owner, number in zip(owners[is_enough].tolist(), numbers[is_enough].tolist(), strict=True):
            word, meant = words[owner], self.words[number]
            if 0 < (edits := OSA.distance(word, meant)) <= 1 + (len(word) >= TWO_EDITS_FROM):
                yield word, number, _chance(word, meant) ** edits

    def weigh_parts(self, parts: list[str]) -> NDArray[np.float64]:
        """Any two or three letters are some word, so only a common one counts."""
        weights, lengths = self.weigh(hashes(parts)), np.fromiter(map(len, parts), np.intp, len(parts))
        return np.where(weights > ENGLISH * _SHORT_PARTS.take(lengths, mode="clip"), weights, 0)

    @cached_property
    def total_weight(self) -> float:
        return float(self.weights.sum())

    def frequencies_at(self, numbers: NDArray[np.int32]) -> NDArray[np.float32]:
        frequencies = np.zeros(len(numbers), np.float32)
        frequencies[numbers != MISSING] = self.frequencies[numbers[numbers != MISSING]]
        return frequencies

    @cached_property
    def is_common(self) -> Memo[bool]:
        return Memo(lambda words: (self.frequencies_at(self.numbers.find(hashes(words))) > 1).tolist())


def _chance(typed: str, meant: str) -> float:
    """There is one way to drop or swap a letter, and many to add or miss one, so each of those is rarer."""
    return 0.1 if len(typed) < len(meant) or sorted(typed) == sorted(meant) else 0.01


def likeliest(scores: dict[str, float]) -> list[str]:
    ranked = sorted(scores, key=lambda word: (-scores[word], word))[:CORRECTIONS]
    return [word for word in ranked if scores[word] >= RUNNER_UP * scores[ranked[0]]]
