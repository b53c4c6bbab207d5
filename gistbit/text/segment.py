"""Split a batch of texts into words, so that later steps work once on each distinct word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from gistbit.text.normalize import normalize
from gistbit.text.stem import stem
from gistbit.text.vocabulary import hashes

MAX_CHARACTERS = 2_000
"""How much of a text shapes its code. BM25 reads all of it."""

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, where each character counts as a word
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff"  # \w leaves vowel signs out
# A symbol is a word too: it tells c# from c++, and it ends a phrase.
_WORD = re.compile(rf"[^\W_{UNSPACED}]+(?:[{_MARKS}]+[^\W_{UNSPACED}]*)*|[^\s\ud800-\udfff]")


def readable(text: str) -> str:
    return normalize(text[:MAX_CHARACTERS])


def split(text: str) -> list[str]:
    return _WORD.findall(readable(text))


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word of `split` stands in the readable text."""
    return [word.span() for word in _WORD.finditer(readable(text))]


@dataclass(frozen=True)
class Words:
    """Every word of a batch, in order: word i is `distinct[ids[i]]` and stands in text `rows[i]`."""

    distinct: list[str]
    ids: NDArray[np.intp]
    rows: NDArray[np.intp]
    texts: int

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return hashes(self.distinct)

    @cached_property
    def stem_hashes(self) -> NDArray[np.uint64]:
        return hashes(stem(self.distinct))

    def at(self, start: int, end: int) -> list[str]:
        return [self.distinct[id] for id in self.ids[start:end].tolist()]

    def stem_frequencies(self) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        """The hash of each stem and the number of texts that hold it, most frequent first."""
        keys, stem_of_word = np.unique(self.stem_hashes, return_inverse=True)
        once_a_text = np.unique(stem_of_word[self.ids] * self.texts + self.rows)
        frequencies = np.bincount(once_a_text // self.texts, minlength=len(keys))
        order = np.argsort(-frequencies, kind="stable")
        return keys[order], frequencies[order]

    def followed_by(self, rows: Sequence[int], phrases: Sequence[list[str]]) -> "Words":
        """With each phrase added to the text of its row, but stored at the end of the batch."""
        if not phrases:
            return self
        more = _numbered(phrases, self.distinct)
        more_rows = np.array(rows)[more.rows]
        return Words(
            more.distinct, np.append(self.ids, more.ids), np.append(self.rows, more_rows), self.texts
        )


def _numbered(texts: Sequence[list[str]], first: Sequence[str] = ()) -> Words:
    words = list(chain.from_iterable(texts))
    numbers = dict(zip(dict.fromkeys(chain(first, words)), count()))
    return Words(
        distinct=list(numbers),
        ids=np.fromiter(map(numbers.__getitem__, words), np.intp, len(words)),
        rows=np.arange(len(texts)).repeat(np.fromiter(map(len, texts), np.intp, len(texts))),
        texts=len(texts),
    )


def segment(texts: Sequence[str]) -> Words:
    return _numbered([split(text) for text in texts])
