"""Add the user's own knowledge, from files and networkx graphs, to a graph."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import networkx as nx
import numpy as np

from gistbit.errors import InputError
from gistbit.kb.edges import Edge
from gistbit.kb.formats import Format, read_edges
from gistbit.kb.graph import COMPLETE, add_edges, pack
from gistbit.kb.lexicon import spellings
from gistbit.kb.packed import PackedGraph, Source
from gistbit.kb.plurals import plural
from gistbit.text.bags import pair_keys

Knowledge: TypeAlias = str | os.PathLike[str] | nx.DiGraph


def from_edges(edges: Iterable[Edge]) -> nx.MultiDiGraph:
    graph = nx.MultiDiGraph()
    add_edges(graph, edges, Source.USER)
    return graph


def own_part(graph: PackedGraph) -> nx.MultiDiGraph:
    return from_edges(edge for edge, _ in graph.only([Source.USER]).listed())


def read_graphs(knowledge: Knowledge | Sequence[Knowledge], format: Format | None = None) -> list[nx.DiGraph]:
    graphs = []
    for part in knowledge if isinstance(knowledge, list | tuple) else [knowledge]:
        if not isinstance(part, str | os.PathLike | nx.Graph):
            raise InputError(f"Knowledge is a file or a networkx graph, not a {type(part).__name__}.")
        graphs.append(part if isinstance(part, nx.Graph) else from_edges(read_edges(os.fspath(part), format)))
    return graphs


def teach(known: PackedGraph, graphs: Iterable[nx.DiGraph]) -> PackedGraph:
    """Every node keeps its number. A complete graph takes the known one's place; any other is added to it."""
    for graph in graphs:
        if graph.graph.get(COMPLETE):
            known = known.emptied().joined(pack(graph))
        else:
            added = pack(graph, _singular(known))
            known = _balanced(known.joined(added), len(added.edges))
    return known


def _singular(known: PackedGraph) -> Callable[[str], str]:
    """Thesauri say `stone axes`, which must be found as `stone axe` too. `windows` is a term of its own."""
    spelled = spellings(known)

    def singular(name: str) -> str:
        if name in spelled:
            return known.names[spelled[name]]
        start, _, last = name.rpartition(" ")
        head = known.names[spelled[last]] if last in spelled else last
        return f"{start} {head}" if plural(head) == last else name

    return singular


def _balanced(graph: PackedGraph, added: int) -> PackedGraph:
    """Scale up the last edges, so that a typed line is not lost beside counts from an earlier file."""
    edges, weights = graph.edges, graph.edges.weights.copy()
    _, kind = np.unique(pair_keys(edges.terms, edges.relations), return_inverse=True)
    is_new = np.arange(len(edges)) >= len(edges) - added
    old, new = (
        np.bincount(kind, weights * part * edges.said_by(Source.USER))[kind] for part in (~is_new, is_new)
    )
    outweighed = is_new & (old > new) & (new > 0)
    weights[outweighed] *= old[outweighed] / new[outweighed]
    return replace(graph, edges=replace(edges, weights=weights))
