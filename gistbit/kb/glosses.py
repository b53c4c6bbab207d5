"""The words that the encoder reads: a text as it was meant, with what the graph says beside it.

A teacher has never seen the user's own terms, so their synonyms and concepts must reach it as words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.enrich import Enriched, Enricher
from gistbit.text.segment import Words, split
from gistbit.text.vocabulary import MISSING

UNFAMILIAR_WEIGHT = 0.1  # of a misspelling, or a rare word with a gloss: its pieces say little
TWO_FACED_WEIGHT = 0.3  # of a word that is both a name and a thing, beside a few related terms of its sense
SENSE_TERMS = 3
SENSE_WEIGHT = 0.35


@dataclass(slots=True)
class Glossed:
    words: Words
    weights: NDArray[np.float32]
    glosses: list[tuple[int, str]]  # for the teacher, with their rows

    def spelled_out(self, texts: Sequence[str]) -> list[str]:
        longer = list(texts)
        for row, gloss in self.glosses:
            longer[row] += f" ({gloss})"
        return longer


def gloss(enricher: Enricher, enriched: Enriched) -> Glossed:
    reading, words = enriched.reading, enriched.reading.meant
    weights, glosses = np.ones(len(words.ids), np.float32), []
    added = [(row, pair, 1.0) for row, pair in words.character_pairs()]
    for row, start, end, said, sensed in _remarks(enricher, enriched):
        if sensed:
            weights[start] = TWO_FACED_WEIGHT
        if said:
            glosses += [(row, enricher.names[node]) for node, _ in said]
            for place, is_common in enumerate(enricher.speller.is_common(words.at(start, end)), start):
                if not is_common:
                    weights[place] = UNFAMILIAR_WEIGHT
        added += [
            (row, word, weight) for node, weight in said + sensed for word in split(enricher.names[node])
        ]
    for place, (best, *_) in reading.corrections.items():
        row = reading.typed.rows.item(place)
        added.append((row, reading.typed.at(place, place + 1)[0], UNFAMILIAR_WEIGHT))
        glosses.append((row, best))
    if not added:
        return Glossed(words, weights, [])
    rows, more, more_weights = zip(*added, strict=True)
    weights = np.concatenate([weights, more_weights], dtype=np.float32)
    return Glossed(words.followed_by(rows, more), weights, glosses)


def _remarks(
    enricher: Enricher, enriched: Enriched
) -> Iterator[tuple[int, int, int, list[tuple[int, float]], list[tuple[int, float]]]]:
    """For the few mentions that need any: where they stand, and two lists of nodes with weights.

    The first has a better-known synonym and the user's concept. The second has related terms, since `apple`
    has one vector for the company and the fruit.
    """
    mentions, leading = enriched.mentions, enriched.senses
    senses, related = enricher.conceptualizer.senses, enricher.conceptualizer.related
    plainer, is_two_faced = enricher.synonyms.plainer[mentions.nodes], senses.is_two_faced[mentions.nodes]
    is_chosen = (plainer != MISSING) | is_two_faced
    is_chosen[leading.rows[senses.taught[leading.ids] != MISSING]] = True
    chosen = is_chosen.nonzero()[0]
    for mention, place in zip(chosen.tolist(), leading.rows.searchsorted(chosen).tolist(), strict=True):
        said, sensed = [(plainer.item(mention), 1.0)], []
        if place < len(leading.rows) and leading.rows.item(place) == mention:
            sense, p = leading.ids.item(place), leading.weights.item(place)
            said.append((senses.taught.item(sense), p))
            if is_two_faced[mention]:
                sensed = [(node, SENSE_WEIGHT * p) for node in related.at(sense)[:SENSE_TERMS]]
        where = mentions.rows.item(mention), mentions.starts.item(mention), mentions.ends.item(mention)
        yield *where, [pair for pair in said if pair[0] != MISSING], sensed
