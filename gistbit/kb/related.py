"""Score the co-occurring terms of each sense, and find which concepts occur together."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.kb.edges import Relation
from gistbit.kb.links import Links
from gistbit.kb.packed import PackedGraph, Source
from gistbit.kb.senses import Senses
from gistbit.kb.topics import Topics
from gistbit.text.bags import Bags, Weights, shares
from gistbit.text.vocabulary import MISSING

ALPHA = 0.7  # the share of the edge itself in a score, beside the concepts' co-occurrence
SHARPNESS = 12  # how much topics decide which sense an edge from the corpus belongs to
RELATED_PER_SENSE = 16


def by_sense(graph: PackedGraph, senses: Senses, topics: Topics) -> Bags:
    """p(other | term, sense). An edge that names no sense is shared out among the term's, by topic."""
    edges = graph.edges.of(Relation.COOCCURS)
    weights, is_users = edges.weights.copy(), edges.said_by(Source.USER)
    weights[is_users] = shares(weights[is_users], edges.terms[is_users])
    offers = senses.of_node.of(edges.terms)
    label = edges.senses[offers.rows]
    is_named = (label == senses.labels[offers.ids]) & (senses.terms[offers.ids] == edges.terms[offers.rows])
    offers = offers[(label == MISSING) | is_named]
    (open_,) = (np.bincount(offers.rows)[offers.rows] > 1).nonzero()
    fits = offers.weights.copy()
    others = topics.of_node[edges.targets[offers.rows[open_]]]
    fits[open_] *= np.exp(SHARPNESS * topics.cosines(senses.topics[offers.ids[open_]], others))
    p = weights[offers.rows] * shares(fits, offers.rows)
    return Bags(offers.ids.astype(np.intp), edges.targets[offers.rows], p).merged()


def concept_cooccurrence(related: Bags, senses: Senses) -> sparse.csr_array:
    """p(c' | c) for canonical concepts, from the co-occurrence of their instances."""
    pair, ours, theirs, p = _concept_pairs(related, senses)
    size = len(senses.of_node.starts) - 1
    return sparse.csr_array((shares(related.weights[pair] * p, ours), (ours, theirs)), (size, size))


def scored(related: Bags, senses: Senses, cooccurrence: sparse.csr_array) -> Links:
    """score(o | t, c) = α p(o | t, c) + (1 − α) Σ p(c' | o) p(c' | c), after Yu, Wang, Lin and Wang."""
    pair, ours, theirs, p = _concept_pairs(related, senses)
    fits = np.bincount(pair, p * cooccurrence[ours, theirs], len(related.rows)) if len(pair) else 0
    scores = Bags(related.rows, related.ids, ALPHA * related.weights + (1 - ALPHA) * fits)
    return Links.build(scores[related.weights > 0.01].best(RELATED_PER_SENSE), len(senses.terms))


def _concept_pairs(
    related: Bags, senses: Senses
) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.int32], Weights]:
    """For each related term o of a concept c, and each concept c' of o: o's place, c, c' and p(c' | o)."""
    canonical, other = senses.concepts.first(), senses.of_node.of(related.ids)
    ours, theirs = canonical[related.rows[other.rows]], canonical[other.ids]
    known = (ours != MISSING) & (theirs != MISSING)
    return other.rows[known], ours[known], theirs[known], other.weights[known]
