"""GraphML, as networkx, Gephi and yEd write it. An edge points from the term."""

import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gistbit.errors import InputError
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.formats import cells, columns
from gistbit.progress import notices

DROPS = ()
_NODE_PARTS = {"label": "label", "name": "name"}
_EDGE_PARTS = columns.DETAILS | {
    "relation": f"{columns.DETAILS['relation']} label",
    **{relation.value: relation.value for relation in Relation},
}


def read(file: io.TextIOWrapper) -> Iterator[Edge]:
    graph = _parse(file)
    names = {}
    for node, attributes in graph.nodes(data=True):
        parts = _parts(attributes, _NODE_PARTS)
        names[node] = parts.get("label") or parts.get("name") or node
    skipped: Counter[str] = Counter()
    for source, target, attributes in graph.edges(data=True):
        where = f"the edge from {source[:40]!r} to {target[:40]!r}"
        parts = _parts(graph.graph["edge_default"] | attributes, _EDGE_PARTS)
        weighed = [
            (cells.spell_relation(relation), parts[relation]) for relation in Relation if relation in parts
        ]
        for kind, amount in weighed or [(parts.get("relation", ""), parts.get("weight", ""))]:
            if cells.relation(kind) is None:
                skipped[kind] += 1
                continue
            edges = cells.edges(where, names[source], names[target], kind, amount, parts.get("sense", ""))
            if graph.is_directed():
                yield from edges
            elif edges[0].relation is Relation.ISA:
                raise InputError(
                    f"{where} has no direction, so either end may be the concept. Save a directed graph."
                )
            else:
                yield from (edges[0], cells.reverse(edges[0]))
    if skipped:
        commonest = ", ".join(repr(kind[:40]) for kind, _ in skipped.most_common(5))
        notices.warning("Skipped %d edges of other relations, such as %s.", skipped.total(), commonest)


def held(edges: Iterable[Edge]) -> Iterable[Edge]:
    return edges


def write(edges: Iterable[Edge], file: io.TextIOWrapper, suffix: str) -> None:
    import networkx

    graph = networkx.MultiDiGraph()
    for number, (term, relation, target, weight, sense) in enumerate(edges):
        attributes = {"relation": cells.spell_relation(relation), "weight": float(weight)}
        graph.add_edge(term, target, f"e{number}", **attributes, **({"sense": sense} if sense else {}))
    networkx.write_graphml_xml(graph, file.buffer)


def _parse(file: io.TextIOWrapper) -> Any:
    """networkx parses with ElementTree, which takes an external entity for an error."""
    import networkx

    try:
        with warnings.catch_warnings(action="ignore"):  # of ports and untyped keys, which change no edge
            return networkx.read_graphml(file.buffer, force_multigraph=True)
    except (SyntaxError, ValueError, KeyError, TypeError, AttributeError, networkx.NetworkXError) as error:
        raise InputError(f"this is not valid GraphML: {error}.") from error


def _parts(attributes: Mapping[str, Any], parts: Mapping[str, str]) -> dict[str, str]:
    filled = {
        name: str(value) for name, value in attributes.items() if value is not None and str(value).strip()
    }
    values = list(filled.values())
    return {part: values[place] for part, place in columns.find(filled, parts).items()}
