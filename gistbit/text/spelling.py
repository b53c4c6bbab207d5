"""Corrections for words that neither the language nor the corpus knows well, and the words of a hashtag."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from gistbit.text.bags import spans
from gistbit.text.stem import stem
from gistbit.text.vocabulary import MISSING, Vocabulary, hashes

LENGTHS = range(3, 25)  # of a word that may be corrected
TWO_EDITS_FROM = 8  # letters
RATIO = 10  # how many times as often as the typed word the corpus must have its correction
SETTLED = 20  # a word that the corpus has this often is its own
CORRECTIONS = 3
RUNNER_UP = 0.02  # of the best correction's score
ENGLISH = 0.02  # once in a million words of English counts as this many times in the corpus
RARE = 12  # in a million words of English: a commoner word is never doubted
DOUBT_COUNT = 3  # in the corpus, of a word that a real one may be a slip for
GUESSED_LENGTHS = range(5, 20)
MAX_TAG = 60  # letters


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

    def corrections(self, words: Sequence[str]) -> dict[str, list[str]]:
        """For words outside the dictionary: what was likely meant, best first."""
        weights = self.weigh(hashes(words)).tolist()
        typed = {word: weight for word, weight in zip(words, weights, strict=True) if weight < SETTLED}
        scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for word, number, chance in self._neighbours(typed):
            # A word of the language needs less support from the corpus than a name does.
            if self.counts[number] * (RATIO if self.frequencies[number] else 1) >= RATIO * typed[word]:
                scores[word][self.words[number]] = self.weights[number] * chance
        lost = [
            word
            for word, weight in typed.items()
            if not weight and word not in scores and len(word) in LENGTHS
        ]
        if cuts := [(word[:place], word[place:]) for word in lost for place in range(2, len(word) - 1)]:
            products = self._weigh_parts(list(chain.from_iterable(cuts))).reshape(-1, 2).prod(axis=1)
            for cut in products.nonzero()[0].tolist():
                scores["".join(cuts[cut])][" ".join(cuts[cut])] = products[cut]
        return {word: _best(found) for word, found in scores.items()}

    def doubts(self, words: Sequence[str]) -> dict[str, list[str]]:
        """For real words that are rare here and in the language: frequent ones that they may stand for."""
        numbers = self.numbers.find(hashes(words))
        frequencies = self._frequency(numbers)
        typed = {
            word: weight + ENGLISH
            for word, weight, frequency in zip(words, self.weights[numbers], frequencies, strict=True)
            if weight < SETTLED and frequency < RARE and word.isalpha()
        }
        scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for word, number, chance in self._neighbours(typed):
            if self.counts[number] >= DOUBT_COUNT and self.counts[number] * chance > typed[word]:
                scores[word][self.words[number]] = self.weights[number] * chance
        return {word: _best(found) for word, found in scores.items()}

    def guesses(self, word: str) -> list[str]:
        """For a word with no correction: words of the corpus two slips away, or two of them and one slip."""
        if len(word) not in GUESSED_LENGTHS or self.weigh(hashes([word]))[0]:
            return []
        shorter = [word[:place] + word[place + 1 :] for place in range(len(word))]
        cuts = [(word[:place], word[place:]) for place in range(3, len(word) - 2)]
        scores: dict[str, float] = {}
        for _, number, _ in self._neighbours(shorter):
            if self.counts[number] >= DOUBT_COUNT and OSA.distance(word, self.words[number]) <= 2:
                scores[self.words[number]] = self.counts[number]
        parts = list(chain.from_iterable(cuts))
        is_known = dict(zip(parts, self.weigh(hashes(parts)) >= DOUBT_COUNT, strict=True))
        frames = {end: f"{start} {{}}" for start, end in cuts if is_known[start]}
        frames |= {start: f"{{}} {end}" for start, end in cuts if is_known[end]}
        for part, number, _ in self._neighbours(frames):
            if self.counts[number] >= DOUBT_COUNT and len(self.words[number]) > 3:
                scores[frames[part].format(self.words[number])] = self.counts[number] / RATIO
        return _best(scores)

    def _neighbours(self, typed: Iterable[str]) -> Iterator[tuple[str, int, float]]:
        """Each word with those that are an edit or two away, and the chance of that slip."""
        if not (words := [word for word in typed if len(word) in LENGTHS]):
            return
        keys, owners = _deletions(words)
        key, places = spans(self.deletions.searchsorted(keys), self.deletions.searchsorted(keys, "right"))
        for owner, number in zip(owners[key].tolist(), self.deleted_from[places].tolist(), strict=True):
            word, meant = words[owner], self.words[number]
            if 0 < (edits := OSA.distance(word, meant)) <= 1 + (len(word) >= TWO_EDITS_FROM):
                yield word, number, _chance(word, meant) ** edits

    def split(self, joined: str) -> list[str]:
        """The likeliest known words that were run together, as in a hashtag, or else the word itself."""
        if (size := len(joined)) > MAX_TAG:
            return [joined]
        cuts = [(start, end) for end in range(size + 1) for start in range(end - 1) if end - start < size]
        weights = self._weigh_parts([joined[start:end] for start, end in cuts]).tolist()
        best: dict[int, tuple[float, list[str]]] = {0: (0, [])}
        for (start, end), weight in zip(cuts, weights, strict=True):
            if start in best and weight:
                cost, parts = best[start]
                longer = cost - math.log(weight / self._total), [*parts, joined[start:end]]
                best[end] = min(best.get(end, longer), longer)
        return best[size][1] if size in best else [joined]

    def _weigh_parts(self, parts: list[str]) -> NDArray[np.float64]:
        """Any two or three letters are some word, so only a common one counts."""
        weights, lengths = self.weigh(hashes(parts)), np.fromiter(map(len, parts), np.intp, len(parts))
        return np.where(weights > ENGLISH * np.select([lengths == 2, lengths == 3], [200, 20]), weights, 0)

    @cached_property
    def _total(self) -> float:
        return float(self.weights.sum())

    def _frequency(self, numbers: NDArray[np.int32]) -> NDArray[np.float32]:
        frequencies = np.zeros(len(numbers), np.float32)
        frequencies[numbers != MISSING] = self.frequencies[numbers[numbers != MISSING]]
        return frequencies

    def is_common(self, keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
        return self._frequency(self.numbers.find(keys)) > 1

    def is_strange(self, stems: NDArray[np.uint64]) -> NDArray[np.bool_]:
        strange: NDArray[np.bool_] = self.dictionary.find(stems) == MISSING
        return strange


def _chance(typed: str, meant: str) -> float:
    """There is one way to drop or swap a letter, and many to add or miss one, so each of those is rarer."""
    return 0.1 if len(typed) < len(meant) or sorted(typed) == sorted(meant) else 0.01


def _best(scores: dict[str, float]) -> list[str]:
    ranked = sorted(scores, key=lambda word: (-scores[word], word))[:CORRECTIONS]
    return [word for word in ranked if scores[word] >= RUNNER_UP * scores[ranked[0]]]
