"""The knowledge graph, in networkx.

A node is a term, in the singular; `forms` lists its irregular spellings. An edge t → x carries
`isa`, p(x | t) with x as a concept of t, or `cooccurs`, p(x | t) with x as a term seen beside t, or both.
"""

import gzip
from dataclasses import dataclass
from importlib.resources import files

import networkx as nx
import orjson

ISA = "isa"
COOCCURS = "cooccurs"


@dataclass(frozen=True)
class Knowledge:
    graph: nx.DiGraph
    other_stems: frozenset[str]  # verbs, adjectives and adverbs, which a corpus must not turn into terms


def wordnet() -> Knowledge:
    """WordNet's nouns and their concepts, as scripts/build_wordnet.py derives them."""
    data = orjson.loads(gzip.decompress((files("gistbit.kb") / "data/wordnet.json.gz").read_bytes()))
    graph = nx.DiGraph()
    graph.add_nodes_from(data["isa"])
    graph.add_weighted_edges_from(
        ((term, concept, p) for term, concepts in data["isa"].items() for concept, p in concepts.items()), ISA
    )
    for plural, term in data["plurals"].items():
        graph.nodes[term].setdefault("forms", []).append(plural)
    # `make` names a concept of some terms, but in a text it is mostly a verb.
    nx.set_node_attributes(graph, dict.fromkeys(graph.nodes - data["isa"].keys(), True), "concept_only")
    return Knowledge(graph, frozenset(data["other_stems"]))
