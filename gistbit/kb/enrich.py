"""Give each text its terms, their concepts and their co-occurring terms, after Yu, Wang, Lin and Wang."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gistbit.kb.lexicon import Lexicon, Mentions
from gistbit.kb.links import Links
from gistbit.text.bags import Bags
from gistbit.text.segment import Words, segment

# The lower the smoothing, the more a term's reading follows the other terms of its text.
CONCEPT_SMOOTHING = 0.05
RELATED_SMOOTHING = 0.05


@dataclass(frozen=True)
class Term:
    """A term as read in one text, with p(concept) and the scores of related terms, best first."""

    name: str
    concepts: dict[str, float]
    related: dict[str, float]


@dataclass(frozen=True)
class Enriched:
    """A batch of enriched texts. `concepts` and `related` have a row for each mention."""

    words: Words
    names: list[str]
    mentions: Mentions
    concepts: Links
    related: Links

    def concept_bags(self, per_term: int) -> Bags:
        return self.concepts.best(per_term, self.mentions.rows)

    def related_bags(self, per_term: int) -> Bags:
        return self.related.best(per_term, self.mentions.rows)

    def named(self, bags: Bags) -> list[list[str]]:
        """For each text, the distinct names in its bag."""
        names = list(map(self.names.__getitem__, bags.ids.tolist()))
        ends = bags.rows.searchsorted(np.arange(self.words.texts), "right").tolist()
        return [list(dict.fromkeys(names[start:end])) for start, end in zip([0, *ends], ends, strict=False)]

    def terms(self) -> list[list[Term]]:
        """Everything that is known of each text, for people to read."""
        texts: list[list[Term]] = [[] for _ in range(self.words.texts)]
        for mention, (row, term) in enumerate(zip(self.mentions.rows, self.mentions.terms, strict=True)):
            concepts, related = self._weights(self.concepts, mention), self._weights(self.related, mention)
            texts[row].append(Term(self.names[term], concepts, related))
        return texts

    def _weights(self, links: Links, mention: int) -> dict[str, float]:
        pairs = zip(links.targets[mention].tolist(), links.weights[mention].tolist(), strict=True)
        return {self.names[target]: weight for target, weight in pairs if weight > 0}


@dataclass(frozen=True)
class Enricher:
    """The graph, compiled to arrays."""

    lexicon: Lexicon
    isa: Links
    cooccurrence: Links

    def explain(self, texts: Sequence[str]) -> list[list[Term]]:
        return self.enrich(segment(texts)).terms()

    def enrich(self, words: Words) -> Enriched:
        mentions = self.lexicon.match(words)
        concepts = self.isa.in_context(mentions, CONCEPT_SMOOTHING)
        related = self.cooccurrence.in_context(mentions, RELATED_SMOOTHING)
        # A term that the text has already adds nothing to it.
        present = np.sort(Links.keys(mentions.rows, mentions.terms))
        offered = Links.keys(mentions.rows[:, None], related.targets)
        related.weights[present.take(present.searchsorted(offered), mode="clip") == offered] = 0
        return Enriched(words, self.lexicon.names, mentions, concepts.ranked(), related.ranked())
