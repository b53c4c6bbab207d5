"""Abbreviations that a corpus defines, as in "purchase order (PO)" or "PO (purchase order)"."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from gistbit.kb.edges import MAX_NAME, Edge, Relation
from gistbit.text.segment import Words
from gistbit.text.stem import STOP_WORDS

LETTERS = range(2, 9)
REACH = 14  # words on each side of a bracket


def abbreviations(words: Words) -> Iterator[Edge]:
    """Synonyms, both ways."""
    is_bracket = np.array([word == "(" for word in words.distinct], bool)
    for place in np.flatnonzero(is_bracket[words.ids]).tolist():
        start, end = words.rows.searchsorted([words.rows[place], words.rows[place] + 1])
        before = words.at(max(start, place - REACH), place)
        inside = list(takewhile(")".__ne__, words.at(place + 1, min(end, place + REACH))))
        if before and inside:
            short, words_up_to = (inside[0], before) if len(inside) == 1 else (before[-1], inside)
            if long := _long_form(short, words_up_to) or _long_form(short.removesuffix("s"), words_up_to):
                yield Edge(short, Relation.SYNONYM, long)
                yield Edge(long, Relation.SYNONYM, short)


def _long_form(short: str, words: list[str]) -> str:
    """The last words, if their initials spell it. Small words may be skipped: `bill of materials (BM)`."""
    if not (short.isalpha() and len(short) in LETTERS) or short in STOP_WORDS or short in words:
        return ""
    letters = short
    for place in reversed(range(len(words))):
        word = words[place]
        if word[0] == letters[-1]:
            letters = letters[:-1]
        elif letters == short or not (word in STOP_WORDS or word in "-&"):
            return ""
        if not letters:
            long = " ".join(words[place:]).replace(" - ", "-")
            return long if len(long) <= MAX_NAME and word not in STOP_WORDS else ""
    return ""
