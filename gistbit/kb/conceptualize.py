"""Choose each term's sense and concepts in its text, by the three mechanisms of Yu, Wang, Lin and Wang.

1. Naive Bayes: p(c | terms) ∝ p(c) Π p(t | c), so a concept that other terms share gains, more if rare.
2. Groups: that holds only among senses whose concepts co-occur, or every text would share some vague concept.
3. Context: a sense gains when its topic is that of the other words, and when they co-occur with it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.lexicon import Mentions
from gistbit.kb.links import Links
from gistbit.kb.senses import Senses
from gistbit.kb.topics import Topics
from gistbit.text.bags import Bags, pair_keys, shares
from gistbit.text.vocabulary import MISSING

# Beside the log of a sense's prior, at 1:
SHARED_CONCEPTS = 0.5
TOPIC = 24.0
COOCCURRENCE = 2.0

CANONICAL_SHARE = 0.55  # of a sense's probability, if it has member concepts too
PLURAL_NAME = 0.01  # `apples` are hardly the company
MAX_SUPPORT = 12.0


@dataclass(frozen=True)
class Conceptualized:
    senses: Bags  # p(sense | text), for each mention
    concepts: Bags  # p(concept | sense, text), for each item of `senses`

    def leading(self) -> NDArray[np.intp]:
        """For each mention that has senses, the place of its likeliest."""
        if not len(rows := self.senses.rows):
            return rows
        (starts,) = np.diff(rows, prepend=-1).nonzero()
        best = np.maximum.reduceat(self.senses.weights, starts).repeat(np.diff(starts, append=len(rows)))
        (places,) = (self.senses.weights == best).nonzero()
        return np.asarray(places[np.diff(rows[places], prepend=-1) > 0])


@dataclass(frozen=True)
class Conceptualizer:
    senses: Senses
    topics: Topics
    related: Links  # by sense
    groups: NDArray[np.int32]  # by link of `senses.concepts`: one number for its concept in its sense's group
    rarities: NDArray[np.float32]  # by that number: 1 / p(concept), smoothed

    def conceptualize(self, mentions: Mentions) -> Conceptualized:
        senses = self.senses.of_node.of(mentions.nodes)
        senses.weights[mentions.is_plural[senses.rows] & self.senses.is_name[senses.ids]] *= PLURAL_NAME
        sense, links = self.senses.concepts.places(senses.ids)
        within = self.senses.concepts.weights[links]
        lift = within * np.exp(self._support(mentions, senses[sense], self.groups[links]))
        scores = SHARED_CONCEPTS * np.log(np.maximum(np.bincount(sense, lift, len(senses.ids)), 1))
        (open_,) = (senses.weights < 1).nonzero()
        scores[open_] += self._context(mentions, senses[open_])
        p = shares(senses.weights * np.exp(np.minimum(scores, 500)), senses.rows)

        is_canonical = np.diff(sense, prepend=-1) > 0
        within = np.where(
            is_canonical, CANONICAL_SHARE, (1 - CANONICAL_SHARE) * shares(lift * ~is_canonical, sense)
        )
        concepts = Bags(sense, self.senses.concepts.targets[links], shares(within, sense))
        return Conceptualized(Bags(senses.rows, senses.ids, p), concepts)

    def _support(self, mentions: Mentions, senses: Bags, concepts: NDArray[np.int32]) -> NDArray[np.float64]:
        """Σ log(1 + p(c | u) / p(c)) over the text's other terms u: Bayes's product, smoothed."""
        evidence = np.log1p(senses.weights * self.rarities[concepts])
        keys = pair_keys(mentions.rows[senses.rows], concepts)
        order = np.argsort(keys, kind="stable")
        in_text = np.diff(keys[order], prepend=-1) > 0
        in_mention = in_text | (np.diff(senses.rows[order], prepend=-1) > 0)
        support = np.empty(len(order))
        text, mention, evidence = in_text.cumsum(), in_mention.cumsum(), evidence[order]
        support[order] = np.bincount(text, evidence)[text] - np.bincount(mention, evidence)[mention]
        return np.minimum(support, MAX_SUPPORT)

    def _context(self, mentions: Mentions, senses: Bags) -> NDArray[np.float64]:
        if not len(senses.rows):
            return np.zeros(0)
        words, texts = self.topics.of_node[mentions.nodes], mentions.rows[-1] + 1
        known = (words != MISSING).astype(np.float32)
        rows, topics = mentions.rows[senses.rows], self.senses.topics[senses.ids]
        whole = self.topics.sums(Bags(mentions.rows, words, known), texts)
        cosines = np.einsum("ij,ij->i", self.topics.at(topics), whole[rows])
        cosines -= self.topics.cosines(topics, words[senses.rows])
        others = np.bincount(mentions.rows, known)[rows] - known[senses.rows]
        related = self.related.of(senses.ids)
        met = mentions.has(rows[related.rows], related.ids)
        meetings = np.bincount(related.rows[met], minlength=len(rows))
        return np.asarray(TOPIC * cosines / np.sqrt(np.maximum(others, 1)) + COOCCURRENCE * meetings)
