"""Give each text its terms, their concepts and their co-occurring terms, after Yu, Wang, Lin and Wang."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.conceptualize import Conceptualized, Conceptualizer
from gistbit.kb.lexicon import Lexicon, Mentions
from gistbit.kb.synonyms import Synonyms
from gistbit.text.bags import Bags, places_in_runs
from gistbit.text.normalize import node_name
from gistbit.text.reading import Reading, read
from gistbit.text.segment import segment
from gistbit.text.spelling import Speller


@dataclass(frozen=True)
class Enriched:
    """A batch of enriched texts."""

    reading: Reading
    mentions: Mentions  # of any word that the graph knows
    found: Conceptualized
    senses: Bags  # for each mention of a term, its likeliest sense
    concepts: (
        Bags  # for each mention, p(concept | text) for the concepts of that sense, the canonical one first
    )
    related: (
        Bags  # for each mention, the terms that co-occur with that sense and that the text lacks, best first
    )

    def related_by_text(self, per_term: int) -> Bags:
        return self.related[places_in_runs(self.related.rows) < per_term].gathered(self.mentions.rows)

    def concepts_by_text(self) -> Bags:
        return self.concepts.gathered(self.mentions.rows)


@dataclass(frozen=True)
class Enricher:
    """The graph, compiled to arrays."""

    names: list[str]
    speller: Speller
    lexicon: Lexicon
    conceptualizer: Conceptualizer
    synonyms: Synonyms

    def enrich(self, texts: Sequence[str]) -> Enriched:
        reading = read(texts, self.speller)
        mentions = self.lexicon.match(reading.meant).distinct()
        found = self.conceptualizer.conceptualize(mentions)
        leading = found.leading()
        senses, leads = found.senses[leading], np.zeros(len(found.senses.ids), bool)
        leads[leading] = True
        concepts = found.concepts[leads[found.concepts.rows]].weighted_by(found.senses)
        related = self.conceptualizer.related.of(senses.ids).weighted_by(senses)
        related = related[~mentions.has(mentions.rows[related.rows], related.ids)]
        return Enriched(reading, mentions, found, senses, concepts, related)

    def singular(self, phrase: str) -> str:
        """The name of the node that a phrase spells, or else the phrase."""
        found = self.lexicon.match(words := segment([phrase]))
        whole = found.nodes[found.ends - found.starts == len(words.ids)]
        return self.names[whole[0]] if len(whole) else node_name(phrase)

    def named(self, bags: Bags, texts: int) -> list[list[str]]:
        """For each text, the distinct names in its bag."""
        names = list(map(self.names.__getitem__, bags.ids.tolist()))
        ends: NDArray[np.intp] = bags.rows.searchsorted(np.arange(texts + 1))
        return [list(dict.fromkeys(names[start:end])) for start, end in pairwise(ends.tolist())]
