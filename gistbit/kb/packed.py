"""The knowledge graph as columns: how it is stored, joined and compiled. `graph` turns it into networkx."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.edges import Edge, Relation
from gistbit.kb.plurals import plural
from gistbit.text.vocabulary import MISSING

TOPIC_DIMENSIONS = 192


class Source(StrEnum):
    """Who says so. Stored by position."""

    CORPUS = "corpus"
    WORDNET = "wordnet"
    PROBED = "probed"
    MODEL_WRITTEN = "model-written"
    USER = "user"


SOURCES = list(Source)
RELATIONS = list(Relation)


@dataclass(frozen=True)
class Nodes:
    is_term: NDArray[np.bool_]  # False for a verb or an adjective, which only gives context
    is_known: NDArray[np.bool_]  # as a word of the language or a name, so that it is never corrected
    frequencies: NDArray[np.float32]  # roughly, in a million words of English; 0 for a rare word or a phrase
    counts: NDArray[np.int32]  # in the corpus
    topics: NDArray[np.int32]  # a row of the graph's topics, or MISSING


@dataclass(frozen=True)
class Edges:
    terms: NDArray[np.int32]
    relations: NDArray[np.uint8]
    targets: NDArray[np.int32]
    weights: NDArray[np.float32]
    senses: NDArray[np.int32]  # the canonical concept of the sense that the edge belongs to, or MISSING
    sources: NDArray[np.uint8]
    topics: NDArray[np.int32]  # on the isA edge to a canonical concept, its sense's topic; or MISSING

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, chosen: NDArray[Any]) -> Self:
        return type(self)(*(column[chosen] for column in _columns(self)))

    def of(self, relation: Relation) -> Self:
        return self[self.relations == RELATIONS.index(relation)]

    def said_by(self, *sources: Source) -> NDArray[np.bool_]:
        return np.isin(self.sources, [SOURCES.index(source) for source in sources])


@dataclass(frozen=True)
class PackedGraph:
    """A node's number is its place in `names`. Two sources may each have an edge between the same nodes."""

    FORMAT: ClassVar[int] = 2

    names: list[str]
    nodes: Nodes
    edges: Edges
    forms: list[str]  # irregular spellings...
    form_nodes: NDArray[np.int32]  # ...and whose they are
    topics: NDArray[np.int8]  # directions: words that are used on the same subjects point the same way

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def is_term(self) -> NDArray[np.bool_]:
        """Whatever the user or the corpus says something of is a term too."""
        is_term = self.nodes.is_term.copy()
        is_term[self.edges.terms[self.edges.said_by(Source.USER, Source.CORPUS)]] = True
        return is_term

    @cached_property
    def inflections(self) -> dict[str, int]:
        """From each plural to its term. The commoner term has it: `cookies` are not of `cooky`."""
        terms = [node for node in self.is_term.nonzero()[0].tolist() if len(self.names[node]) > 1]
        forms = np.array([*(plural(self.names[node]) for node in terms), *self.forms], object)
        nodes = np.append(terms, self.form_nodes).astype(np.intp)
        order = np.argsort(self.nodes.frequencies[nodes], kind="stable")
        return dict(zip(forms[order].tolist(), nodes[order].tolist(), strict=True))

    @property
    def own_edges(self) -> int:
        return int(self.edges.said_by(Source.USER).sum())

    def instances(self, concept: int) -> list[str]:
        """The user's first, then the most typical: by p(concept | term) and the term's frequency."""
        isa = self.edges.of(Relation.ISA)
        isa = isa[isa.targets == concept]
        typical = isa.weights * np.log1p(1 + self.nodes.frequencies[isa.terms] + self.nodes.counts[isa.terms])
        order = np.lexsort((-typical, ~isa.said_by(Source.USER)))
        return [self.names[term] for term in dict.fromkeys(isa.terms[order].tolist())]

    def emptied(self) -> "PackedGraph":
        """Nothing but the names, to keep their numbers."""
        blank = Nodes(*map(np.zeros_like, _columns(self.nodes)))
        nodes = replace(blank, topics=blank.topics + MISSING)
        return PackedGraph(self.names, nodes, self.only(()).edges, [], self.form_nodes[:0], self.topics[:0])

    def nothing(self) -> "PackedGraph":
        nodes = Nodes(*(column[:0] for column in _columns(self.nodes)))
        return replace(self.emptied(), names=[], nodes=nodes)

    def only(self, sources: Collection[Source]) -> Self:
        """With the edges of these sources alone. Every node keeps its number."""
        return replace(self, edges=self.edges[self.edges.said_by(*sources)])

    def listed(self, chosen: NDArray[Any] | None = None) -> Iterator[tuple[Edge, Source]]:
        edges, names = self.edges if chosen is None else self.edges[chosen], [*self.names, ""]
        # Through a string, since 0.3 as a float32 would be written as 0.30000001192092896.
        weights = edges.weights.astype(str).astype(float)
        columns = edges.terms, edges.relations, edges.targets, weights, edges.senses, edges.sources
        for term, relation, target, weight, sense, source in zip(*(c.tolist() for c in columns), strict=True):
            yield Edge(names[term], RELATIONS[relation], names[target], weight, names[sense]), SOURCES[source]

    def joined(self, other: "PackedGraph") -> "PackedGraph":
        """Our nodes keep their numbers. Where a source has an edge in both graphs, `other` has its way."""
        names = list(dict.fromkeys([*self.names, *other.names]))
        moved = numbered(other.names, dict(zip(names, range(len(names)), strict=True)))
        moved_or_missing = np.append(moved, np.int32(MISSING))

        def shifted(rows: NDArray[np.int32]) -> NDArray[np.int32]:
            return np.where(rows == MISSING, rows, rows + len(self.topics))

        nodes = []
        for ours, theirs in zip(
            _columns(self.nodes),
            _columns(replace(other.nodes, topics=shifted(other.nodes.topics))),
            strict=True,
        ):
            column = np.pad(ours, (0, len(names) - len(ours)))
            column[moved] = np.where(moved < len(ours), np.maximum(column[moved], theirs), theirs)
            nodes.append(column)
        added = replace(
            other.edges,
            terms=moved[other.edges.terms],
            targets=moved[other.edges.targets],
            senses=moved_or_missing[other.edges.senses],
            topics=shifted(other.edges.topics),
        )
        kept = self.edges[~np.isin(_keys(self.edges), _keys(added))]
        return PackedGraph(
            names,
            Nodes(*nodes),
            Edges(*map(np.concatenate, zip(_columns(kept), _columns(added), strict=True))),
            self.forms + other.forms,
            np.concatenate([self.form_nodes, moved[other.form_nodes]]),
            np.concatenate([self.topics, other.topics]),
        )


def numbered(names: Iterable[str], numbers: dict[str, int]) -> NDArray[np.int32]:
    return np.array([numbers.get(name, MISSING) for name in names], np.int32)


def _columns(table: Nodes | Edges) -> Sequence[NDArray[Any]]:
    return [getattr(table, field.name) for field in fields(table)]


def _keys(edges: Edges) -> NDArray[np.int64]:
    return (edges.terms.astype(np.int64) << 36 | edges.targets.astype(np.int64) << 8) + (
        edges.sources * len(RELATIONS) + edges.relations
    )
