"""The knowledge graph in networkx, where people and the fit read and edit it. See docs/knowledge.md."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import networkx as nx
import numpy as np

from gistbit.errors import InputError
from gistbit.kb.edges import MAX_NAME, Edge, Relation
from gistbit.kb.packed import (
    RELATIONS,
    SOURCES,
    TOPIC_DIMENSIONS,
    Edges,
    Nodes,
    PackedGraph,
    Source,
    numbered,
)
from gistbit.text.normalize import node_name
from gistbit.text.vocabulary import MISSING

COMPLETE = "complete"  # marks a graph that is all of the knowledge, rather than an addition to it
_MAX_WEIGHT = 1e30


def add_edges(graph: nx.MultiDiGraph, edges: Iterable[Edge], source: Source) -> None:
    for term, relation, target, weight, sense in edges:
        graph.add_edge(term, target, relation=relation.value, weight=weight, sense=sense, source=source.value)


def unpack(packed: PackedGraph) -> nx.MultiDiGraph:
    graph, nodes, names = nx.MultiDiGraph(**{COMPLETE: True}), packed.nodes, packed.names
    columns = nodes.is_term, nodes.is_known, nodes.frequencies, nodes.counts, nodes.topics
    topics = [{"topic": topic} for topic in packed.topics] + [{}]
    for name, is_term, is_known, frequency, count, row in zip(
        names, *(c.tolist() for c in columns), strict=True
    ):
        graph.add_node(
            name, is_term=is_term, is_known=is_known, frequency=frequency, count=count, **topics[row]
        )
    for form, node in zip(packed.forms, packed.form_nodes, strict=True):
        graph.nodes[names[node]].setdefault("forms", []).append(form)
    for (edge, source), row in zip(packed.listed(), packed.edges.topics.tolist(), strict=True):
        attributes = {"relation": edge.relation.value, "weight": edge.weight, "sense": edge.sense}
        graph.add_edge(edge.term, edge.target, **attributes, source=source.value, **topics[row])
    return graph


def pack(graph: nx.DiGraph, rename: Callable[[str], str] = str) -> PackedGraph:
    """A bare edge is the user's isA edge of weight 1. Edges that say the same are added up."""
    if not graph.is_directed():
        raise InputError("A knowledge graph must be directed: its edges run from a term to its concept.")
    clean = {node: rename(_name(node)) for node in graph}
    nodes: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for node, attributes in graph.nodes.items():
        nodes[clean[node]].update(attributes)
    numbers = {name: number for number, name in enumerate(nodes)}
    topics: dict[bytes, int] = {}

    def topic_row(attributes: dict[str, Any]) -> int:
        topic = attributes.get("topic")
        if isinstance(topic, np.ndarray) and topic.shape == (TOPIC_DIMENSIONS,):
            return topics.setdefault(topic.astype(np.int8).tobytes(), len(topics))
        return MISSING

    weights: defaultdict[tuple[int, ...], float] = defaultdict(float)
    for term, target, edge in graph.edges(data=True):
        relation, weight = _checked(term, target, edge)
        if weight and clean[term] != clean[target]:
            sense = numbers.get(clean.get(edge.get("sense"), ""), MISSING)
            ends = numbers[clean[term]], relation, numbers[clean[target]]
            weights[*ends, sense, _source(edge), topic_row(edge)] += weight
    terms, relations, targets, senses, sources, rows = np.array(list(weights), np.int32).reshape(-1, 6).T
    sums = np.array(list(weights.values()), np.float32)
    forms = [(_name(form), name) for name, node in nodes.items() for form in node.get("forms", ())]
    return PackedGraph(
        list(nodes),
        Nodes(
            np.array([node.get("is_term", False) for node in nodes.values()], bool),
            np.array([node.get("is_known", False) for node in nodes.values()], bool),
            np.array([node.get("frequency", 0) for node in nodes.values()], np.float32),
            np.array([node.get("count", 0) for node in nodes.values()], np.int32),
            np.array([topic_row(node) for node in nodes.values()], np.int32),
        ),
        Edges(terms, relations.astype(np.uint8), targets, sums, senses, sources.astype(np.uint8), rows),
        [form for form, _ in forms],
        numbered((name for _, name in forms), numbers),
        np.frombuffer(b"".join(topics), np.int8).reshape(-1, TOPIC_DIMENSIONS),
    )


def _name(node: Any) -> str:
    if not 0 < len(name := node_name(str(node))) <= MAX_NAME:
        raise InputError(f"A term has 1 to {MAX_NAME} characters, unlike {str(node)[:MAX_NAME]!r}.")
    return name


def _source(edge: dict[str, Any]) -> int:
    source = edge.get("source")
    return SOURCES.index(source if source in SOURCES else Source.USER)


def _checked(term: Any, target: Any, edge: dict[str, Any]) -> tuple[int, float]:
    relation, weight = edge.get("relation", Relation.ISA), edge.get("weight", 1)
    if relation not in RELATIONS:
        raise InputError(
            f"The edge {term!r} → {target!r} has the relation {relation!r}. Choose {', '.join(Relation)}."
        )
    if not (isinstance(weight, int | float | np.number) and 0 <= weight < _MAX_WEIGHT):
        raise InputError(f"The edge {term!r} → {target!r} needs a weight of 0 or more, not {weight!r}.")
    return RELATIONS.index(relation), float(weight)
