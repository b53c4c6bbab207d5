"""The knowledge graph without an index. Each function imports networkx itself, as a search must not."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gistbit.errors import InputError
from gistbit.kb import builtin, terms
from gistbit.kb.enrich import Enricher
from gistbit.kb.formats import Format, write_edges
from gistbit.kb.packed import PackedGraph
from gistbit.kb.terms import Term

if TYPE_CHECKING:
    import networkx as nx

    from gistbit.kb.taught import Knowledge


def builtin_graph() -> "nx.MultiDiGraph":
    """A copy of the built-in graph, to read, or to edit and pass as `kb`."""
    from gistbit.kb.graph import unpack

    return unpack(builtin.builtin_graph())


def read_graph(path: str | Path, format: Format | None = None) -> "nx.MultiDiGraph":
    from gistbit.kb.taught import read_graphs

    return read_graphs(path, format)[0]


def write_graph(graph: "nx.DiGraph", path: str | Path, format: Format | None = None) -> int:
    """Returns how many edges the format could hold."""
    from gistbit.kb.graph import pack

    return write_edges((edge for edge, _ in pack(graph).listed()), path, format)


def explain(texts: Sequence[str], kb: "Knowledge | Sequence[Knowledge]" = ()) -> list[list[Term]]:
    """The terms of each text, by the built-in graph and `kb`."""
    if isinstance(texts, str):
        raise InputError("Texts are a list, as in explain(['apple and pear']).")
    return terms.explain(enricher(kb), texts)


def packed_graph(kb: "Knowledge | Sequence[Knowledge]", known: PackedGraph | None = None) -> PackedGraph:
    from gistbit.kb.taught import read_graphs, teach

    graphs = read_graphs(kb)
    return teach(known or builtin.builtin_graph(), graphs)


def enricher(kb: "Knowledge | Sequence[Knowledge]", known: PackedGraph | None = None) -> Enricher:
    if isinstance(kb, list | tuple) and not kb and known is None:
        return builtin.builtin_enricher()
    from gistbit.kb.compile import compile_graph

    return compile_graph(packed_graph(kb, known))
