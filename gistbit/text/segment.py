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

MAX_CHARACTERS = 2_000
"""How much of a text shapes its code. BM25 reads all of it."""

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, where each character counts as a word
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff"  # \w leaves vowel signs out
# A symbol is a word too: it tells c# from c++, and it ends a phrase.
_WORD = re.compile(rf"[^\W_{UNSPACED}]+(?:[{_MARKS}]+[^\W_{UNSPACED}]*)*|[^\s\ud800-\udfff]")


def split(text: str) -> list[str]:
    return _WORD.findall(normalize(text[:MAX_CHARACTERS]))


@dataclass(frozen=True)
class Words:
    """Every word of a batch, in order: word i is `distinct[ids[i]]` and stands in text `rows[i]`."""

    distinct: list[str]
    ids: NDArray[np.intp]
    rows: NDArray[np.intp]
    texts: int

    @cached_property
    def stems(self) -> list[str]:
        return stem(self.distinct)


def segment(texts: Sequence[str]) -> Words:
    split_texts = [split(text) for text in texts]
    words = list(chain.from_iterable(split_texts))
    numbers = dict(zip(dict.fromkeys(words), count()))
    return Words(
        distinct=list(numbers),
        ids=np.fromiter(map(numbers.__getitem__, words), np.intp, len(words)),
        rows=np.repeat(np.arange(len(texts)), np.fromiter(map(len, split_texts), np.intp, len(texts))),
        texts=len(texts),
    )
