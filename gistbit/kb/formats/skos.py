"""SKOS thesauri in RDF/XML, Turtle or N-Triples. Edges join the labels of concepts."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from gistbit.errors import InputError
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.formats import cells
from gistbit.progress import notices

if TYPE_CHECKING:
    from rdflib import Graph, URIRef
    from rdflib.term import Node

DROPS = ("weight", "sense")
_SYNTAXES = {".rdf": "xml", ".owl": "xml", ".xml": "xml", ".nt": "nt"}
_XML = re.compile(r"\s*<([?!]|[\w:.-]+\s)")  # Turtle may start with <, but an IRI has no space


class _Label(NamedTuple):
    text: str
    language: str


def read(file: io.TextIOWrapper) -> Iterator[Edge]:
    from rdflib import SKOS

    graph = _parse(file)
    preferred = _labels(graph, SKOS.prefLabel)
    edges = set()
    for concept, others in _labels(graph, SKOS.altLabel, SKOS.hiddenLabel).items():
        edges |= _join(others, Relation.SYNONYM, preferred.get(concept, []))
    links = {
        *((term, Relation.ISA, target) for term, target in graph.subject_objects(SKOS.broader)),
        *((term, Relation.ISA, target) for target, term in graph.subject_objects(SKOS.narrower)),
        *((term, Relation.COOCCURS, target) for term, target in graph.subject_objects(SKOS.related)),
    }
    unjoined = 0
    for term, relation, target in links:
        joined = _join(preferred.get(term, []), relation, preferred.get(target, []))
        unjoined += not joined
        edges |= joined
    if unjoined:
        notices.warning("Skipped %d links between concepts with no prefLabel in a common language.", unjoined)
    return iter(sorted(edges | {cells.reverse(edge) for edge in edges if edge.relation is not Relation.ISA}))


def held(edges: Iterable[Edge]) -> Iterable[Edge]:
    """Only `broader` has a direction, so any other edge needs its reverse."""
    distinct = {edge[:3]: edge for edge in edges}
    return [
        edge for link, edge in distinct.items() if edge.relation == Relation.ISA or link[::-1] in distinct
    ]


def write(edges: Iterable[Edge], file: io.TextIOWrapper, suffix: str) -> None:
    from rdflib import RDF, SKOS, Graph, Literal, URIRef

    graph = Graph(store="SimpleMemory")

    def concept(name: str) -> URIRef:
        node = URIRef(f"urn:gistbit:{quote(name, safe='')}")
        graph.add((node, RDF.type, SKOS.Concept))
        graph.add((node, SKOS.prefLabel, Literal(name)))
        return node

    for term, relation, target, *_ in edges:
        if relation == Relation.SYNONYM:
            graph.add((concept(term), SKOS.altLabel, Literal(target)))
        else:
            graph.add(
                (concept(term), SKOS.broader if relation == Relation.ISA else SKOS.related, concept(target))
            )
    file.write(graph.serialize(format=_SYNTAXES.get(suffix, "turtle")))


def _parse(file: io.TextIOWrapper) -> "Graph":
    """rdflib gets the content and never a location, so it fetches nothing."""
    from rdflib import Graph

    logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # it logs a traceback for each malformed date
    text = file.read()
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        raise InputError("JSON-LD is not read. Save it as Turtle or RDF/XML.")
    syntax, title = ("xml", "RDF/XML") if _XML.match(text) else ("turtle", "Turtle")
    try:
        if syntax == "xml":
            # This refuses external entities, which rdflib would silently drop from a label.
            ElementTree.fromstring(text)
        return Graph().parse(data=text, format=syntax)
    except Exception as error:  # rdflib's parsers fail with anything from AssertionError to IndexError
        raise InputError(f"this is not valid {title}: {' '.join(str(error).split())[:200]}") from error


def _labels(graph: "Graph", *kinds: "URIRef") -> "dict[Node, list[_Label]]":
    labels: dict[Node, list[_Label]] = {}
    for kind in kinds:
        for concept, label in graph.subject_objects(kind):
            language = (getattr(label, "language", None) or "").lower().partition("-")[0]
            text = cells.name(str(label), f"the concept {str(concept)!r}")
            labels.setdefault(concept, []).append(_Label(text, language))
    return labels


def _join(terms: list[_Label], relation: Relation, targets: list[_Label]) -> set[Edge]:
    """A label with no language goes with any."""
    return {
        Edge(term.text, relation, target.text)
        for term, target in product(terms, targets)
        if len({term.language, target.language} - {""}) < 2
    }
