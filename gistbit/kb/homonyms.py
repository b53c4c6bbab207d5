"""The words of a query that are both a name and a thing, where the rest of it says which."""

from dataclasses import dataclass

from gistbit.kb.enrich import Enriched, Enricher
from gistbit.text.vocabulary import MISSING

SURE = 0.9  # p(sense | text)


@dataclass(frozen=True)
class Homonym:
    word: str
    concept: str  # the canonical one of its sense here
    rest: str  # the query's other words


def find_homonyms(enricher: Enricher, enriched: Enriched) -> list[list[Homonym]]:
    words, mentions, known = enriched.reading.meant, enriched.mentions, enricher.conceptualizer.senses
    homonyms: list[list[Homonym]] = [[] for _ in range(words.texts)]
    senses = enriched.senses
    senses = senses[known.is_two_faced[mentions.nodes[senses.rows]] & (senses.weights > SURE)]
    for mention, sense in zip(senses.rows.tolist(), senses.ids.tolist(), strict=True):
        row, own = mentions.rows[mention], words.at(mentions.starts[mention], mentions.ends[mention])
        first, last = words.rows.searchsorted([row, row + 1])
        rest = [word for word in words.at(first, last) if word not in own]
        if rest and known.labels[sense] != MISSING:
            concept = enricher.names[known.concepts.at(sense)[0]]
            homonyms[row].append(Homonym(" ".join(own), concept, " ".join(rest)))
    return homonyms
