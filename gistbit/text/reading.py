"""Read a batch of texts: their words as typed, and as they were likely meant."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gistbit.text.bags import spans
from gistbit.text.hashtags import split_hashtag
from gistbit.text.segment import MAX_CHARACTERS, Words, readable, segment, split
from gistbit.text.spelling import Speller

_IDENTIFIER = re.compile(r"[\d_@]|://")


@dataclass(slots=True)
class Reading:
    typed: Words
    meant: Words  # with the best correction in place of each misspelling, and hashtags in words
    origins: NDArray[np.intp]  # for each word that was meant, the place of the typed one
    corrections: dict[int, list[str]]  # by the place of the typed word, best first


def read(texts: Sequence[str], speller: Speller) -> Reading:
    typed = segment(texts)
    corrections = _corrections(texts, typed, speller)
    if not corrections:
        return Reading(typed, typed, np.arange(len(typed.ids)), {})
    places, phrases = list(corrections), [split(found[0]) for found in corrections.values()]
    rows = [typed.rows.item(place) for place, phrase in zip(places, phrases, strict=True) for _ in phrase]
    both = typed.followed_by(rows, list(chain.from_iterable(phrases)))
    starts, lengths = np.arange(len(typed.ids)), np.ones(len(typed.ids), np.intp)
    lengths[places] = list(map(len, phrases))
    starts[places] = len(typed.ids) + lengths[places].cumsum() - lengths[places]
    origins, chosen = spans(starts, starts + lengths)
    return Reading(
        typed, Words(both.distinct, both.ids[chosen], both.rows[chosen], typed.texts), origins, corrections
    )


def _corrections(texts: Sequence[str], typed: Words, speller: Speller) -> dict[int, list[str]]:
    offers = speller.offers(typed.distinct)
    if offers.count(None) == len(offers):
        return {}
    (places,) = np.array([offer is not None for offer in offers])[typed.ids].nonzero()
    found = {}
    for place, id, row in zip(
        places.tolist(), typed.ids[places].tolist(), typed.rows[places].tolist(), strict=True
    ):
        word, text, offer = typed.distinct[id], texts[row], offers[id]
        if "#" in text and f"#{word}" in readable(text) and len(parts := split_hashtag(word, speller)) > 1:
            found[place] = [" ".join(parts)]
        elif offer and word not in literal_words(text):
            found[place] = list(offer)
    return found


def literal_words(text: str) -> set[str]:
    """The words of model numbers, identifiers and addresses, and capitals in a text that does not shout."""
    chunks = text[:MAX_CHARACTERS].split()
    capitals = [chunk for chunk in filter(str.isupper, chunks) if len(chunk) <= 5 or not text.isupper()]
    return set(split(" ".join([*filter(_IDENTIFIER.search, chunks), *capitals])))
