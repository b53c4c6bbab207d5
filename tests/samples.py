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
from gistbit.kb.graph import ISA, Knowledge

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


def small_knowledge():
    graph = nx.DiGraph()
    isa = {
        "apple": {"fruit": 0.6, "company": 0.4},
        "pear": {"fruit": 1.0},
        "microsoft": {"company": 1.0},
        "mouse": {"animal": 0.7, "device": 0.3},
        "keyboard": {"device": 1.0},
        "new york": {"city": 1.0},
        "new york times": {"newspaper": 1.0},
        "times square": {"place": 1.0},
        "york": {"city": 1.0},
    }
    graph.add_weighted_edges_from(
        ((term, *edge) for term, edges in isa.items() for edge in edges.items()), ISA
    )
    graph.nodes["mouse"]["forms"] = ["mice"]
    return Knowledge(graph, frozenset({"buy", "cheap"}))


@contextmanager
def quick_fits():
    """The whole fit, on a small graph and for few steps: for tests of what is around it."""
    with (
        patch("gistbit.model.fit.wordnet", small_knowledge),
        patch("gistbit.model.fit.TRAINING_SAMPLE", 3_000),
        patch("gistbit.hashing.lesson.MIN_EXAMPLES", 250),
    ):
        yield


def stored(index):
    """Every document's whole source, by id."""
    return {hit["_id"]: hit["_source"] for hit in helpers.scan(index.client, index=index.name, size=5_000)}


def stored_codes(index):
    sources = stored(index)
    key = f"code_{index.meta.model}"
    return list(sources), np.array([from_base64(source["gistbit"][key]) for source in sources.values()])


def plain_distances(code, codes):
    return (np.unpackbits(codes, axis=1) != np.unpackbits(code)).sum(axis=1)


def ids(results):
    return [hit.id for hit in results]
