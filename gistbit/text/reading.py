"""Read a batch of texts: their words as typed, and as they were likely meant."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from gistbit.text.bags import spans
from gistbit.text.segment import MAX_CHARACTERS, Words, readable, segment, split
from gistbit.text.spelling import Speller

_CODE = re.compile(r"[\d_@]|://")


@dataclass(frozen=True)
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
    both = typed.followed_by(typed.rows[places].tolist(), phrases)
    starts, lengths = np.arange(len(typed.ids)), np.ones(len(typed.ids), np.intp)
    lengths[places] = list(map(len, phrases))
    starts[places] = len(typed.ids) + lengths[places].cumsum() - lengths[places]
    origins, chosen = spans(starts, starts + lengths)
    return Reading(
        typed, Words(both.distinct, both.ids[chosen], both.rows[chosen], typed.texts), origins, corrections
    )


def _corrections(texts: Sequence[str], typed: Words, speller: Speller) -> dict[int, list[str]]:
    strange = [
        id
        for id in speller.is_strange(typed.stem_hashes).nonzero()[0].tolist()
        if typed.distinct[id].isalpha()
    ]
    if not strange:
        return {}
    offers = speller.corrections([typed.distinct[id] for id in strange])
    is_strange = np.zeros(len(typed.distinct), bool)
    is_strange[strange] = True
    (places,) = is_strange[typed.ids].nonzero()
    found = {}
    for place, id, row in zip(
        places.tolist(), typed.ids[places].tolist(), typed.rows[places].tolist(), strict=True
    ):
        word, text = typed.distinct[id], texts[row]
        if "#" in text and f"#{word}" in readable(text) and len(parts := speller.split(word)) > 1:
            found[place] = [" ".join(parts)]
        elif word in offers and word not in _codes(text):
            found[place] = offers[word]
    return found


def doubts(texts: Sequence[str], reading: Reading, speller: Speller) -> dict[int, list[str]]:
    """Corrections that are worth a search, but too unsure to change how a text is read: `vent` for `vend`."""
    typed = reading.typed
    corrected = {typed.distinct[id] for id in typed.ids[list(reading.corrections)]}
    is_strange = speller.is_strange(typed.stem_hashes)
    offers = speller.doubts(list(compress(typed.distinct, ~is_strange)))
    lost = (word for word in compress(typed.distinct, is_strange) if word.isalpha() and word not in corrected)
    offers |= {word: found for word in lost if (found := speller.guesses(word))}
    return {
        place: offers[word]
        for place, word in enumerate(typed.at(0, len(typed.ids)))
        if word in offers and word not in _codes(texts[typed.rows[place]])
    }


def _codes(text: str) -> set[str]:
    """The words of model numbers, identifiers and addresses, and capitals in a text that does not shout."""
    chunks = text[:MAX_CHARACTERS].split()
    capitals = [chunk for chunk in chunks if chunk.isupper() and (len(chunk) <= 5 or not text.isupper())]
    return set(chain.from_iterable(map(split, [*filter(_CODE.search, chunks), *capitals])))
