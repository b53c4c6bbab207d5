"""The words that the encoder reads: a text as it was meant, with what the graph says beside it.

A teacher has never seen the user's own terms, so their synonyms and concepts must reach it as words.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.enrich import Enriched, Enricher
from gistbit.text.bags import Bags, places_in_runs, spans
from gistbit.text.segment import Words, split
from gistbit.text.vocabulary import MISSING

UNFAMILIAR_WEIGHT = 0.1  # of a misspelling, or a rare word with a gloss: its pieces say little
TWO_FACED_WEIGHT = 0.3  # of a word that is both a name and a thing, beside a few related terms of its sense
SENSE_TERMS = 3
SENSE_WEIGHT = 0.35


@dataclass(frozen=True)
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
    reading, mentions = enriched.reading, enriched.mentions
    said, sensed = _said(enricher, enriched), _sensed(enricher, enriched)
    weights = np.ones(len(reading.meant.ids), np.float32)
    if not (len(said.rows) or len(sensed.rows) or reading.corrections):
        return Glossed(reading.meant, weights, [])

    weights[mentions.starts[sensed.rows]] = TWO_FACED_WEIGHT
    _, explained = spans(mentions.starts[said.rows], mentions.ends[said.rows])
    is_familiar = enricher.speller.is_common(reading.meant.hashes[reading.meant.ids[explained]])
    weights[explained[~is_familiar]] = UNFAMILIAR_WEIGHT

    added = Bags.joined(said, sensed).gathered(mentions.rows)
    rows, names = added.rows.tolist(), [enricher.names[node] for node in added.ids.tolist()]
    slip_rows = reading.typed.rows[list(reading.corrections)].tolist()
    phrases = [*map(split, names), *(reading.typed.at(place, place + 1) for place in reading.corrections)]
    more = np.append(added.weights, np.full(len(slip_rows), UNFAMILIAR_WEIGHT))
    corrected = zip(slip_rows, (best for best, *_ in reading.corrections.values()), strict=True)
    return Glossed(
        reading.meant.followed_by(rows + slip_rows, phrases),
        np.concatenate([weights, more.repeat(list(map(len, phrases)))], dtype=np.float32),
        [*zip(rows[: len(said.rows)], names, strict=False), *corrected],
    )


def _said(enricher: Enricher, enriched: Enriched) -> Bags:
    """For each mention, a better-known synonym and the user's concept."""
    nodes, senses = enriched.mentions.nodes, enriched.senses
    plainer = Bags(np.arange(len(nodes)), enricher.synonyms.plainer[nodes], np.ones(len(nodes), np.float32))
    taught = Bags(senses.rows, enricher.conceptualizer.senses.taught[senses.ids], senses.weights)
    both = Bags.joined(plainer, taught)
    return both[both.ids != MISSING]


def _sensed(enricher: Enricher, enriched: Enriched) -> Bags:
    """`apple` has one vector for the company and the fruit, so related terms must tell which is meant."""
    own, senses = enricher.conceptualizer, enriched.senses
    senses = senses[own.senses.is_two_faced[enriched.mentions.nodes[senses.rows]]]
    related = own.related.of(senses.ids)
    related = related[places_in_runs(related.rows) < SENSE_TERMS]
    return replace(related, weights=np.full(len(related.rows), SENSE_WEIGHT)).weighted_by(senses)
