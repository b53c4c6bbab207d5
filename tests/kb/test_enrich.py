"""The mechanisms, on a small graph."""

from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit.kb import conceptualize
from gistbit.kb.compile import compile_graph
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.graph import add_edges, pack
from gistbit.kb.lexicon import spellings
from gistbit.kb.packed import Source
from gistbit.kb.terms import explain
from tests.samples import leading, small_graph, terms_of

GRAPH = small_graph()
ENRICHER = compile_graph(GRAPH)
WORDS = "apple pears pear microsoft mice keyboard new york times square and , bake click squeak cat"
TEXTS = st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=10).map(" ".join), max_size=6)


def plain_nodes(text):
    words, known, found = text.split(), spellings(GRAPH), {}
    for length in (3, 2, 1):
        for start in range(len(words) - length + 1):
            if (phrase := " ".join(words[start : start + length])) in known:
                found[start] = known[phrase]
                words[start : start + length] = "#" * length
    return list(dict.fromkeys(found[start] for start in sorted(found)))


def plain_senses(node, others):
    """The formulas of conceptualize.py, one sense at a time."""
    own, senses = ENRICHER.conceptualizer, ENRICHER.conceptualizer.senses

    def links(table, row):
        return [
            (table.targets[at], table.weights[at], at)
            for at in range(table.starts[row], table.starts[row + 1])
        ]

    support = defaultdict(float)
    for sense, prior, _ in (link for other in others for link in links(senses.of_node, other)):
        for *_, at in links(senses.concepts, sense):
            support[own.groups[at]] += np.log1p(prior * own.rarities[own.groups[at]])
    context = own.topics.table.at(own.topics.of_node[others])
    scores = {}
    for sense, prior, _ in links(senses.of_node, node):
        lift = sum(p * np.exp(support[own.groups[at]]) for _, p, at in links(senses.concepts, sense))
        fit = (context @ own.topics.table.at(senses.topics[[sense]])[0]).sum() / max(
            context.any(axis=1).sum(), 1
        ) ** 0.5
        met = sum(other in others for other, *_ in links(own.related, sense))
        scores[sense] = prior * lift**conceptualize.SHARED_CONCEPTS
        scores[sense] *= np.exp(conceptualize.TOPIC * float(fit) + conceptualize.COOCCURRENCE * met)
    return {sense: score / sum(scores.values()) for sense, score in scores.items()}


@given(TEXTS)
def test_a_batch_agrees_with_the_formulas_applied_to_each_text(texts):
    enriched = ENRICHER.enrich(texts)
    mentions, senses = enriched.mentions, enriched.found.senses
    for row, text in enumerate(texts):
        nodes = plain_nodes(text)
        assert mentions.nodes[mentions.rows == row].tolist() == nodes
        for mention, node in zip(np.flatnonzero(mentions.rows == row), nodes, strict=True):
            own = senses[senses.rows == mention]
            expected = plain_senses(node, [other for other in nodes if other != node])
            assert dict(zip(own.ids, own.weights, strict=True)) == pytest.approx(expected, abs=1e-4)


def test_the_longest_phrase_wins_and_names_are_singular():
    found = terms_of("The New York Times on mice and keyboards", ENRICHER)
    assert [(name, term.typed) for name, term in found.items()] == [
        ("new york times", "new york times"),
        ("mouse", "mice"),
        ("keyboard", "keyboards"),
    ]


def test_a_phrase_does_not_run_from_one_text_into_the_next():
    assert [[term.name for term in text] for text in explain(ENRICHER, ["new", "york"])] == [[], ["york"]]


@pytest.mark.parametrize(
    ("mechanism", "text", "term", "concept"),
    [
        ("SHARED_CONCEPTS", "apple and microsoft", "apple", "company"),
        ("TOPIC", "click the mouse", "mouse", "device"),
        ("COOCCURRENCE", "apple keyboard", "apple", "company"),
    ],
)
def test_each_mechanism_alone_overturns_the_prior(mechanism, text, term, concept, monkeypatch):
    for other in {"SHARED_CONCEPTS", "TOPIC", "COOCCURRENCE"} - {mechanism}:
        monkeypatch.setattr(conceptualize, other, 0)
    assert leading(text, ENRICHER)[term] == concept
    monkeypatch.setattr(conceptualize, mechanism, 0)
    assert leading(text, ENRICHER)[term] != concept


def test_a_vague_concept_is_not_shared_between_groups():
    graph = nx.MultiDiGraph()
    for concept, fine, terms in (("firm", "maker", ("acme", "initech")), ("boss", "founder", ("ann", "bob"))):
        for term, other in (terms, terms[::-1]):
            graph.add_node(term, is_term=True)
            edges = [
                Edge(term, Relation.ISA, *pair, concept)
                for pair in ((concept, 0.5), (fine, 0.3), ("object", 0.2))
            ]
            add_edges(graph, [*edges, Edge(term, Relation.COOCCURS, other)], Source.WORDNET)
    enricher = compile_graph(pack(graph))
    assert terms_of("ann of acme", enricher)["acme"].concepts == terms_of("acme", enricher)["acme"].concepts


def test_related_terms_follow_the_sense_and_leave_out_what_the_text_has():
    assert list(terms_of("squeak mouse", ENRICHER)["mouse"].related) == ["cat"]
    assert list(terms_of("click mouse", ENRICHER)["mouse"].related) == ["keyboard"]
    assert terms_of("mouse and keyboard", ENRICHER)["mouse"].related == {}


def test_a_large_batch_finds_the_related_terms_that_each_text_alone_does():
    texts = ["mouse and keyboard", "click mouse", "apple keyboard cat", "bake"]
    assert explain(ENRICHER, texts * 500) == [explain(ENRICHER, [text])[0] for text in texts] * 500
