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
from gistbit.text.bags import Bags, Weights, pair_keys, run_starts, shares
from gistbit.text.vocabulary import MISSING

# Beside the log of a sense's prior, at 1:
SHARED_CONCEPTS = 0.5
TOPIC = 24.0
COOCCURRENCE = 2.0

CANONICAL_SHARE = 0.55  # of a sense's probability, if it has member concepts too
PLURAL_NAME = 0.01  # `apples` are hardly the company
MAX_SUPPORT = 12.0


@dataclass(slots=True)
class Conceptualized:
    """`lifts` and `related` have a bag for each item of `senses`."""

    senses: Bags  # p(sense | text), for each mention
    lifts: Bags  # a sense's concepts, the canonical one first, by how well they suit the text
    related: Bags  # the terms that co-occur with a sense, best first
    is_met: NDArray[np.bool_]  # whether the text has that term

    def leads(self) -> NDArray[np.bool_]:
        """Whether each sense is the likeliest of its mention."""
        rows, leads = self.senses.rows, np.zeros(len(self.senses.rows), bool)
        leads[(2 * rows - self.senses.weights).argsort(kind="stable")[run_starts(rows)]] = True
        return leads

    def lacking(self, chosen: NDArray[np.bool_]) -> Bags:
        """For each mention, the related terms of the chosen senses that the text does not have."""
        return self.related[(chosen[self.related.rows] & ~self.is_met).nonzero()[0]].weighted_by(self.senses)

    def concepts(self, chosen: NDArray[np.bool_]) -> Bags:
        """For each mention, p(concept | text), from the chosen senses."""
        lifts = self.lifts[chosen[self.lifts.rows].nonzero()[0]]
        is_canonical = run_starts(lifts.rows)
        lifts.weights[is_canonical] = 0
        within = (1 - CANONICAL_SHARE) * shares(lifts.weights, lifts.rows)
        within[is_canonical] = CANONICAL_SHARE
        return Bags(lifts.rows, lifts.ids, shares(within, lifts.rows)).weighted_by(self.senses)


@dataclass(frozen=True)
class Conceptualizer:
    senses: Senses
    topics: Topics
    related: Links  # by sense
    groups: NDArray[np.int32]  # by link of `senses.concepts`: one number for its concept in its sense's group
    rarities: NDArray[np.float32]  # by that number: 1 / p(concept), smoothed
    own_cosines: NDArray[np.float32]  # by link of `senses.of_node`: of the sense's topic with its word's

    def conceptualize(self, mentions: Mentions) -> Conceptualized:
        mention, offers = self.senses.of_node.places(mentions.nodes)
        ids, priors = self.senses.of_node.targets[offers].astype(np.intp), self.senses.of_node.weights[offers]
        priors[mentions.is_plural[mention] & self.senses.is_name[ids]] *= PLURAL_NAME
        rows, size = mentions.rows[mention], len(ids)

        sense, links = self.senses.concepts.places(ids)
        support = self._support(
            rows[sense], mention[sense], priors[sense], self.groups[links].astype(np.intp)
        )
        lifts = Bags(
            sense, self.senses.concepts.targets[links], self.senses.concepts.weights[links] * support
        )
        scores = SHARED_CONCEPTS * np.log(np.maximum(np.bincount(sense, lifts.weights, size), 1))

        related = self.related.of(ids)
        is_met = mentions.has(rows[related.rows], related.ids)
        scores += COOCCURRENCE * np.bincount(related.rows[is_met], minlength=size)
        if len(open_ := (priors < 1).nonzero()[0]):
            scores[open_] += TOPIC * self._context(mentions, mention[open_], ids[open_], offers[open_])
        p = shares(priors * np.exp(np.minimum(scores, 500)), mention)
        return Conceptualized(Bags(mention, ids, p), lifts, related, is_met)

    def _support(
        self, rows: NDArray[np.intp], mentions: NDArray[np.intp], priors: Weights, concepts: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Π (1 + p(c | u) / p(c)) over the text's other terms u: Bayes's product, smoothed."""
        keys = pair_keys(rows, concepts)
        order = keys.argsort(kind="stable")
        evidence = np.log1p(priors * self.rarities[concepts])[order]
        in_text = run_starts(keys[order])
        text, mention = in_text.cumsum(), (in_text | run_starts(mentions[order])).cumsum()
        support = np.empty(len(order))
        support[order] = np.bincount(text, evidence)[text] - np.bincount(mention, evidence)[mention]
        return np.exp(np.minimum(support, MAX_SUPPORT))

    def _context(
        self,
        mentions: Mentions,
        mention: NDArray[np.intp],
        senses: NDArray[np.intp],
        offers: NDArray[np.intp],
    ) -> NDArray[np.float64]:
        """The sum of each sense's cosines with the text's other words, over the root of their number."""
        words, rows = self.topics.of_node[mentions.nodes], mentions.rows[mention]
        known = (words != MISSING).astype(np.float32)
        whole = self.topics.table.sums(Bags(mentions.rows, words, known), mentions.rows[-1] + 1)
        cosines = self.topics.table.dots(self.senses.topics[senses], whole, rows)
        others = np.bincount(mentions.rows, known)[rows] - known[mention]
        return np.asarray((cosines - self.own_cosines[offers]) / np.sqrt(np.maximum(others, 1)))
