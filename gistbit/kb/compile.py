"""Turn a graph into the arrays that enrich texts."""

from dataclasses import replace

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.kb import related
from gistbit.kb.conceptualize import Conceptualizer
from gistbit.kb.edges import Relation
from gistbit.kb.enrich import Enricher
from gistbit.kb.lexicon import Lexicon, spellings
from gistbit.kb.packed import PackedGraph, Source
from gistbit.kb.plurals import plural
from gistbit.kb.senses import Senses, find_senses
from gistbit.kb.synonyms import Synonyms
from gistbit.kb.topics import Topics
from gistbit.text.bags import Bags, pair_keys
from gistbit.text.segment import segment
from gistbit.text.spelling import Speller
from gistbit.text.vocabulary import MISSING

GROUP_LINKS = 3  # of each concept to those that it co-occurs with most
CHANCE = 0.03  # added to p(concept) in naive Bayes: how often terms share a concept by accident
_DERIVED_LENGTH = 35  # as long as the stored topics


def compile_graph(graph: PackedGraph) -> Enricher:
    lexicon = Lexicon.build(graph, spellings(graph))
    topics = _with_phrase_topics(graph, lexicon)
    senses = find_senses(graph, topics)
    leading = np.append(senses.topics, MISSING)[senses.of_node.first()]
    topics = replace(
        topics, of_node=np.where(topics.of_node == MISSING, leading, topics.of_node).astype(np.int32)
    )
    by_sense = related.by_sense(graph, senses, topics)
    cooccurrence = related.concept_cooccurrence(by_sense, senses)
    offers = senses.of_node.all()
    conceptualizer = Conceptualizer(
        senses,
        topics,
        related.scored(by_sense, senses, cooccurrence),
        *_grouped(senses, cooccurrence),
        topics.cosines(senses.topics[offers.ids], topics.of_node[offers.rows]),
    )
    speller = _speller(graph)
    return Enricher(graph.names, speller, lexicon, conceptualizer, Synonyms.build(graph, speller))


def _with_phrase_topics(graph: PackedGraph, lexicon: Lexicon) -> Topics:
    """A concept with no topic, such as the user's `cordless power tool`, gets that of its words."""
    topics = Topics.build(graph.topics, graph.nodes.topics)
    concepts = np.unique(graph.edges.of(Relation.ISA).targets)
    concepts = concepts[~topics.knows(concepts)]
    words = segment([graph.names[node] for node in concepts])
    one_by_one = lexicon.match(replace(words, rows=np.arange(len(words.ids))))
    rows = Bags(words.rows[one_by_one.starts], topics.of_node[one_by_one.nodes], np.ones(len(one_by_one)))
    sums = topics.table.sums(rows, len(concepts))
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    (found,) = lengths[:, 0].nonzero()
    of_node = topics.of_node.copy()
    of_node[concepts[found]] = len(graph.topics) + np.arange(len(found))
    derived = np.rint(_DERIVED_LENGTH * sums[found] / lengths[found]).astype(np.int8)
    return Topics.build(np.vstack([graph.topics, derived]), of_node)


def _grouped(senses: Senses, cooccurrence: sparse.csr_array) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Cluster the canonical concepts, and so their terms, by co-occurrence."""
    pairs = cooccurrence.tocoo()
    best = Bags(pairs.row.astype(np.intp), pairs.col, pairs.data).best(GROUP_LINKS)
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        zip(best.rows.tolist(), best.ids.tolist(), best.weights.tolist(), strict=True)
    )
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    group_of = np.arange(cooccurrence.shape[0])
    for members in nx.community.louvain_communities(graph, seed=0) if graph.size() else ():
        group_of[list(members)] = min(members)
    links = senses.concepts.all()
    keys = pair_keys(group_of[senses.concepts.first()[links.rows]], links.ids)
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    p = np.bincount(links.ids)[links.ids[first]] / max(len(senses.terms), 1)
    return numbers.astype(np.int32), (1 / (p + CHANCE)).astype(np.float32)


def _speller(graph: PackedGraph) -> Speller:
    nodes, own = graph.nodes, graph.edges[graph.edges.said_by(Source.USER)]
    is_users = np.isin(np.arange(len(graph.names)), np.append(own.terms, own.targets))
    frequencies = np.maximum(nodes.frequencies, is_users)
    frequency = {graph.names[node]: frequencies[node] for node in frequencies.nonzero()[0].tolist()}
    plurals = {
        plural(word): half
        for word, whole in frequency.items()
        if (half := whole / 2) > 1 and graph.is_term[graph.numbers[word]]
    }
    count = {graph.names[node]: nodes.counts[node] for node in nodes.counts.nonzero()[0].tolist()}
    sure = [graph.names[node] for node in (nodes.is_known | is_users).nonzero()[0].tolist()]
    return Speller.build(count, plurals | frequency, segment([*graph.forms, *sure]).distinct)
