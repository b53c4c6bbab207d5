"""Corpora and a small graph for the tests."""

import random
from contextlib import contextmanager
from importlib.resources import files
from unittest.mock import patch

import networkx as nx
import numpy as np
from opensearchpy import helpers

from gistbit.hashing.codes import from_base64
from gistbit.ingest.readers import read
from gistbit.kb.builtin import builtin_enricher
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.graph import add_edges, pack
from gistbit.kb.packed import TOPIC_DIMENSIONS, Source
from gistbit.kb.terms import explain

TITLES = files("gistbit.cli") / "model_written_titles.tsv"


def titles():
    return list(read(TITLES))


def products(count):
    """Titles of made-up words, drawn from 60 departments that each have a vocabulary."""
    rng = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
    departments = [["".join(rng.choices(syllables, k=3)) for _ in range(25)] for _ in range(60)]
    for number in range(count):
        department = rng.randrange(len(departments))
        yield {
            "id": str(number),
            "title": " ".join(
                rng.sample(departments[department], 4) + rng.sample(rng.choice(departments), 1)
            ),
            "department": f"d{department}",
            "number": number,
        }


def small_graph():
    """Stands in for the built-in graph. Topic 0 is food, topic 1 computing and topic 2 animals."""
    graph, topics = nx.MultiDiGraph(), 20 * np.eye(3, TOPIC_DIMENSIONS, dtype=np.int8)
    senses = [
        ("apple", 0.6, ["fruit", "food"], ["pie"]),
        ("apple", 0.4, ["company", "brand"], ["keyboard"]),
        ("pear", 1, ["fruit", "food"], []),
        ("microsoft", 1, ["company", "brand"], []),
        ("mouse", 0.7, ["animal"], ["cat"]),
        ("mouse", 0.3, ["device"], ["keyboard"]),
        ("keyboard", 1, ["device"], []),
        ("cat", 1, ["animal"], []),
        ("new york", 1, ["city"], []),
        ("new york times", 1, ["newspaper"], []),
        ("times square", 1, ["place"], []),
        ("york", 1, ["city"], []),
    ]
    for term, p, concepts, related in senses:
        graph.add_node(term, is_term=True)
        edges = [
            Edge(term, Relation.ISA, concept, p * share, concepts[0])
            for concept, share in zip(concepts, [1] if len(concepts) == 1 else [0.7, 0.3], strict=True)
        ]
        edges += [Edge(term, Relation.COOCCURS, other, 0.5, concepts[0]) for other in related]
        add_edges(graph, edges, Source.WORDNET)
    for topic, words in enumerate(["fruit food bake", "company brand device click", "animal squeak"]):
        graph.add_nodes_from(words.split(), topic=topics[topic])
    graph.add_nodes_from(["buy", "cheap", "the"])
    graph.add_nodes_from(list(graph), is_known=True, frequency=10)
    graph.nodes["mouse"]["forms"] = ["mice"]
    return pack(graph)


@contextmanager
def quick_fits():
    """The whole fit, on a small graph and for few steps: for tests of what is around it."""
    builtin_enricher()  # first, or the small graph could be cached in its place
    with (
        patch("gistbit.kb.builtin.builtin_graph", small_graph),
        patch(
            "gistbit.model.language.measure", lambda *_: (1, 0)
        ),  # the small graph knows too little English
        patch("gistbit.model.fit.TRAINING_SAMPLE", 3_000),
        patch("gistbit.hashing.lesson.MIN_EXAMPLES", 250),
    ):
        yield


def terms_of(text, enricher=None):
    return {term.name: term for term in explain(enricher or builtin_enricher(), [text])[0]}


def leading(text, enricher=None):
    return {name: next(iter(term.concepts), None) for name, term in terms_of(text, enricher).items()}


def stored(index):
    """Every document's whole source, by id."""
    return {hit["_id"]: hit["_source"] for hit in helpers.scan(index.client, index=index.name, size=5_000)}


def stored_codes(index):
    sources = stored(index)
    key = f"code_{index.meta.encoder}"
    return list(sources), np.array([from_base64(source["gistbit"][key]) for source in sources.values()])


def plain_distances(code, codes):
    return (np.unpackbits(codes, axis=1) != np.unpackbits(code)).sum(axis=1)


def ids(results):
    return [hit.id for hit in results]
