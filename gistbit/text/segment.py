"""Split a batch of texts into words, so that later steps work once on each distinct word."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from gistbit.text.normalize import normalize
from gistbit.text.stem import stem

MAX_CHARACTERS = 2_000
"""How much of a text shapes its code. BM25 reads all of it."""

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, where each character counts as a word
is_unspaced = re.compile(f"[{UNSPACED}]").search
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff"  # \w leaves vowel signs out
# A symbol is a word too: it tells c# from c++, and it ends a phrase.
_ANY = rf"[^\W_{UNSPACED}]+(?:[{_MARKS}]+[^\W_{UNSPACED}]*)*|[^\s\ud800-\udfff]"
_WORD = re.compile(rf" ?([a-z0-9]++(?![^\0-\x7f])|{_ANY})")  # the same words, and plain ones sooner


def readable(text: str) -> str:
    return normalize(text[:MAX_CHARACTERS])


def split(text: str) -> list[str]:
    return _WORD.findall(readable(text))


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word of `split` stands in the readable text."""
    return [word.span(1) for word in _WORD.finditer(readable(text))]


@dataclass(slots=True)
class Words:
    """Every word of a batch, in order: word i is `distinct[ids[i]]` and stands in text `rows[i]`."""

    distinct: list[str]
    ids: NDArray[np.intp]
    rows: NDArray[np.intp]
    texts: int

    def at(self, start: int, end: int) -> list[str]:
        return [self.distinct[id] for id in self.ids[start:end].tolist()]

    def stem_frequencies(self) -> tuple[list[str], NDArray[np.intp]]:
        """Each stem and the number of texts that hold it, most frequent first."""
        stems, stem_of_word = _numbered(stem(self.distinct))
        once_a_text = np.unique(stem_of_word[self.ids] * self.texts + self.rows)
        frequencies = np.bincount(once_a_text // self.texts, minlength=len(stems))
        order = np.argsort(-frequencies, kind="stable")
        return [stems[number] for number in order], frequencies[order]

    def character_pairs(self) -> list[tuple[int, str]]:
        """Neighbours in a script with no spaces, with their rows. Most Chinese words are such a pair."""
        if not is_unspaced("".join(self.distinct)):
            return []
        is_one = np.array([bool(is_unspaced(word)) for word in self.distinct])[self.ids]
        (firsts,) = (is_one[:-1] & is_one[1:] & (self.rows[:-1] == self.rows[1:])).nonzero()
        characters = np.array(self.distinct, object)
        pairs = characters[self.ids[firsts]] + characters[self.ids[firsts + 1]]
        return list(zip(self.rows[firsts].tolist(), pairs.tolist(), strict=True))

    def followed_by(self, rows: Sequence[int], more: Sequence[str]) -> "Words":
        """With each word added to the text of its row, but stored at the end. `distinct` gets repeats."""
        ids = np.concatenate([self.ids, np.arange(len(self.distinct), len(self.distinct) + len(more))])
        return Words([*self.distinct, *more], ids, np.concatenate([self.rows, rows]), self.texts)


def _numbered(words: Sequence[str]) -> tuple[list[str], NDArray[np.intp]]:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, words), np.intp, len(words))
    return list(numbers), ids


def segment(texts: Sequence[str]) -> Words:
    # Flat at once: a list for each of many texts would keep the garbage collector busy for seconds.
    words, lengths = [], []
    for own in map(split, texts):
        words += own
        lengths.append(len(own))
    return Words(*_numbered(words), np.arange(len(texts)).repeat(lengths), len(texts))
