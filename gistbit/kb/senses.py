"""Sort each term's isA edges into senses: a canonical concept with its member concepts."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.edges import Relation
from gistbit.kb.links import Links
from gistbit.kb.packed import Edges, PackedGraph, Source, numbered
from gistbit.kb.topics import Topics
from gistbit.text.bags import Bags, pair_keys, places_in_runs, shares, spans, totals
from gistbit.text.vocabulary import MISSING

# What a source's edges of one term weigh together, beside the built-in graph's 1.
SAY = {Source.USER: 4.0, Source.CORPUS: 0.1}
UNSORTED_EDGES = 12  # how many of a term's edges that name no sense are used
SAME_SENSE = 0.35  # the cosine from which two concepts of a term count as one sense of it
CONCEPTS_PER_SENSE = 6
INHERITED = 2  # levels above a concept of the user's
MIN_PRIOR = 0.002
_NAMED = "company,brand,team,band,country,state,city,river,website,software,programming language,film"
NAMED = _NAMED.split(",")  # canonical concepts whose instances are proper names
TWO_FACED = 0.1  # the prior that a word needs as a name, and as a thing, to count as both


@dataclass(frozen=True)
class Senses:
    """A row for each sense, in order of terms. One with no concepts is a verb's, or an unexplained name's."""

    of_node: Links  # the senses that a mention may have, with their priors; a plural has its singular's too
    terms: NDArray[np.int32]
    labels: NDArray[np.int32]  # the concept that the graph's edges call the sense by, or MISSING
    concepts: Links  # p(concept | sense), the canonical one first
    topics: NDArray[np.int32]
    taught: NDArray[np.int32]  # the first concept that the user gave it, or MISSING
    is_name: NDArray[np.bool_]
    is_two_faced: NDArray[np.bool_]  # by node: both a name and a thing, as `apple` is


def _weighed(edges: Edges) -> Edges:
    """Counts from the user and the corpus become shares of their say."""
    weights = edges.weights.copy()
    for source, say in SAY.items():
        theirs = edges.said_by(source)
        weights[theirs] = say * shares(weights[theirs], edges.terms[theirs])
    return replace(edges, weights=weights)


def find_senses(graph: PackedGraph, topics: Topics) -> Senses:
    isa = _in_every_sense(_labelled(_weighed(graph.edges.of(Relation.ISA)), topics))
    # What a term's edges leave of its uses goes to a lender or a blank sense. The corpus leaves nothing.
    claimed = totals(isa.weights, isa.terms, len(graph.names))
    claimed[np.setdiff1d(isa.terms, isa.terms[~isa.said_by(Source.CORPUS)])] = 1
    lenders = _lenders(graph, claimed)
    blank = np.flatnonzero(graph.is_term & (claimed < 0.95) & (lenders == MISSING))
    terms = np.concatenate([isa.terms, blank], dtype=np.int32)
    labels = np.concatenate([isa.senses, np.full(len(blank), MISSING)], dtype=np.int32)
    _, first, sense = np.unique(pair_keys(terms, labels + 1), return_index=True, return_inverse=True)
    terms, labels = terms[first], labels[first]
    priors = totals(np.append(isa.weights, 1 - claimed[blank]), sense)
    of_node = _with_loans(Bags(terms.astype(np.intp), np.arange(len(terms)), priors), lenders, claimed)

    edges = Bags(sense[: len(isa)], isa.targets, isa.weights)
    taught = Links.build(edges[isa.said_by(Source.USER)].best(1), len(terms)).first()
    concepts = edges.merged().best(CONCEPTS_PER_SENSE)
    canonical = np.append(Links.build(concepts, len(terms)).first(), MISSING)
    concepts = _with_inherited(concepts, taught, terms, canonical[of_node.first()])
    concepts = replace(concepts, weights=shares(concepts.weights, concepts.rows))

    # A sense with no topic of its own takes that of its finest concept, and one with no concept its word's.
    rows = np.where(labels == MISSING, topics.of_node[terms], MISSING).astype(np.int32)
    placed = concepts[topics.knows(concepts.ids) & (places_in_runs(concepts.rows) < 2)]
    rows[placed.rows] = topics.of_node[placed.ids]
    rows[edges.rows[isa.topics != MISSING]] = isa.topics[isa.topics != MISSING]

    is_name = np.isin(canonical[:-1], numbered(NAMED, graph.numbers)) & (labels != MISSING)
    offered = of_node.all()
    as_name = totals(offered.weights * is_name[offered.ids], offered.rows, len(graph.names))
    is_two_faced = (as_name > TWO_FACED) & (as_name < 1 - TWO_FACED)
    return Senses(
        of_node, terms, labels, Links.build(concepts, len(terms)), rows, taught, is_name, is_two_faced
    )


def _in_every_sense(isa: Edges) -> Edges:
    """Where the user gives a term one new sense, it holds beside each known one, whatever the context."""
    is_users, size = isa.said_by(Source.USER), isa.terms.max(initial=0) + 1
    senses = Bags(isa.terms.astype(np.intp), isa.senses, isa.weights)
    known, own = senses[~is_users].merged(), senses[is_users].merged()
    is_new = ~np.isin(pair_keys(isa.terms, isa.senses), pair_keys(known.rows, known.ids))
    spreads = (
        is_new & (np.bincount(own.rows, minlength=size)[isa.terms] == 1) & np.isin(isa.terms, known.rows)
    )
    hosts = Links.build(known, size).of(isa.terms[spreads])
    copies = isa[np.append(np.flatnonzero(~spreads), np.flatnonzero(spreads)[hosts.rows])]
    copies.senses[len(copies) - len(hosts.ids) :] = hosts.ids
    copies.weights[len(copies) - len(hosts.ids) :] *= shares(hosts.weights, hosts.rows)
    return copies


def _labelled(isa: Edges, topics: Topics) -> Edges:
    """Give each edge that names no sense the sense of the term's most similar concept, or else a new one."""
    unsorted = isa.senses == MISSING
    isa = isa[np.lexsort((-isa.weights, unsorted, isa.terms))]
    unsorted = isa.senses == MISSING
    ranks = places_in_runs(pair_keys(isa.terms, unsorted))
    kept = ~unsorted | (ranks < UNSORTED_EDGES)
    isa, unsorted, ranks = isa[kept], unsorted[kept], ranks[kept]
    labels, firsts = np.where(unsorted, isa.targets, isa.senses), isa.terms.searchsorted(isa.terms)
    is_users = isa.said_by(Source.USER)
    for rank in range(UNSORTED_EDGES):
        (edges,) = (unsorted & (ranks == rank)).nonzero()
        owner, earlier = spans(firsts[edges], edges)
        one, other = isa.targets[edges[owner]], isa.targets[earlier]
        cosines = np.where(one == other, 2, topics.cosines(topics.of_node[one], topics.of_node[other]))
        # Nothing tells the user's own words for concepts apart, so all of them hold together.
        are_users = is_users[edges[owner]] & is_users[earlier]
        cosines[are_users & ~(topics.knows(one) & topics.knows(other))] += SAME_SENSE
        nearest = Bags(edges[owner], earlier, cosines)[cosines >= SAME_SENSE].best(1)
        labels[nearest.rows] = labels[nearest.ids]
    return replace(isa, senses=labels)


def _lenders(graph: PackedGraph, claimed: NDArray[np.float64]) -> NDArray[np.int32]:
    """Whose senses each node has besides: its singular's (`bears`) or, with none of its own, a synonym's."""
    lenders = np.full(len(graph.names), MISSING, np.int32)
    synonyms = graph.edges.of(Relation.SYNONYM)
    offers = Bags(synonyms.terms.astype(np.intp), synonyms.targets, synonyms.weights)
    best = offers[(claimed[synonyms.terms] == 0) & (claimed[synonyms.targets] > 0)].best(1)
    lenders[best.rows] = best.ids
    for form, singular in graph.inflections.items():
        if form in graph.numbers and claimed[singular] and len(form) > 3:
            lenders[graph.numbers[form]] = singular
    return np.where(graph.is_term, lenders, MISSING)


def _with_loans(own: Bags, lenders: NDArray[np.int32], claimed: NDArray[np.float64]) -> Links:
    (borrowers,) = ((lenders != MISSING) & (claimed < 1)).nonzero()
    lent = Links.build(own, len(lenders)).of(lenders[borrowers]).gathered(borrowers)
    weights = np.append(own.weights, shares(lent.weights, lent.rows) * (1 - claimed[lent.rows]))
    rows = np.append(own.rows, lent.rows)
    senses = Bags(rows, np.append(own.ids, lent.ids), shares(weights, rows))
    return Links.build(senses[senses.weights >= MIN_PRIOR].best(2 * UNSORTED_EDGES), len(lenders))


def _with_inherited(
    concepts: Bags, taught: NDArray[np.int32], terms: NDArray[np.int32], parents: NDArray[np.int32]
) -> Bags:
    """A term that the user calls a painkiller is a drug too. A cycle only repeats concepts."""
    level = concepts[concepts.ids == taught[concepts.rows]]
    for _ in range(INHERITED):
        level = Bags(level.rows, parents[level.ids], level.weights / 3)
        level = level[(level.ids != MISSING) & (level.ids != terms[level.rows])]
        held = concepts[taught[concepts.rows] != MISSING]
        new = level[~np.isin(pair_keys(level.rows, level.ids), pair_keys(held.rows, held.ids))]
        concepts = Bags.joined(concepts, new)
    return concepts.best(CONCEPTS_PER_SENSE)
