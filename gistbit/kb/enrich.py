"""Give each text its terms, their concepts and their co-occurring terms, after Yu, Wang, Lin and Wang."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.conceptualize import Conceptualized, Conceptualizer
from gistbit.kb.lexicon import Lexicon, Mentions
from gistbit.kb.synonyms import Synonyms
from gistbit.text.bags import Bags, places_in_runs
from gistbit.text.doubts import Doubter
from gistbit.text.normalize import node_name
from gistbit.text.reading import Reading, read
from gistbit.text.segment import segment
from gistbit.text.spelling import Speller


@dataclass(slots=True)
class Enriched:
    """A batch of enriched texts. The bags are those of its mentions."""

    reading: Reading
    mentions: Mentions  # of any word that the graph knows
    found: Conceptualized
    senses: Bags  # the likeliest sense, if the word is a term
    concepts: Bags  # p(concept | text) for the concepts of that sense, the canonical one first
    related: Bags  # the terms that co-occur with that sense and that the text lacks, best first

    def by_text(self, bags: Bags, per_term: int) -> Bags:
        """For each text, the first items of each of its mentions."""
        (first,) = (places_in_runs(bags.rows) < per_term).nonzero()
        return Bags(self.mentions.rows[bags.rows[first]], bags.ids[first], bags.weights[first])


@dataclass(frozen=True)
class Enricher:
    """The graph, compiled to arrays."""

    FORMAT: ClassVar[int] = 0  # alone, it is only ever stored in a cache that is named for its code

    names: list[str]
    speller: Speller
    lexicon: Lexicon
    conceptualizer: Conceptualizer
    synonyms: Synonyms

    @cached_property
    def doubter(self) -> Doubter:
        return Doubter(self.speller)

    def enrich(self, texts: Sequence[str]) -> Enriched:
        reading = read(texts, self.speller)
        mentions = self.lexicon.match(reading.meant).distinct()
        found = self.conceptualizer.conceptualize(mentions)
        leads = found.leads()
        return Enriched(
            reading, mentions, found, found.senses[leads], found.concepts(leads), found.lacking(leads)
        )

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
