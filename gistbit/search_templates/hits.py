"""A template's response, as Python objects."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, overload

from gistbit.search_templates.options import Options
from gistbit.search_templates.query import Query
from gistbit.search_templates.reasons import HIGHLIGHT, Reasons, explain
from gistbit.store import schema
from gistbit.store.schema import Json


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    distance: int | None  # in bits, from the query's code; None for a document with no code
    source: Json  # the user's fields
    highlights: dict[str, list[str]]  # escaped HTML, with <em> around the query's words
    reasons: Reasons | None

    def pieces(self, fields: Sequence[str]) -> list[tuple[str, bool]]:
        """The text of these fields in pieces, each with whether it is a word of the query."""
        text = " | ".join(filter(None, (schema.text_of(self.source, [field]) for field in fields)))
        marks = [False] * len(text)
        for fragment in chain.from_iterable(self.highlights.values()):
            parts = list(map(html.unescape, HIGHLIGHT.split(fragment.strip())))
            start = text.find("".join(parts))
            for number, part in enumerate(parts if start >= 0 else ()):
                if number % 2:
                    marks[start : start + len(part)] = [True] * len(part)
                start += len(part)
        runs = groupby(zip(text, marks, strict=True), itemgetter(1))
        return [("".join(character for character, _ in run), is_match) for is_match, run in runs]


@dataclass(frozen=True)
class Results:
    """A page of hits, best first. `total` is the size of the matching set, if facets or `matching` ask."""

    query: str
    hits: list[Hit]
    total: int | None = None
    facets: dict[str, dict[Any, int]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> list[Hit]: ...
    def __getitem__(self, place: int | slice) -> Hit | list[Hit]:
        return self.hits[place]


def distance_of(found: Json) -> int | None:
    distances: list[int | None] = found.get("fields", {}).get("distance", [None])
    return distances[0]


def _hit(found: Json, query: Query, options: Options) -> Hit:
    source, highlights = found["_source"], found.get("highlight", {})
    stored = source.pop(schema.OBJECT, None) or {}
    distance = distance_of(found)
    reasons = (
        explain(query, stored, chain.from_iterable(highlights.values()), distance)
        if options.explain
        else None
    )
    return Hit(found["_id"], found["_score"], distance, source, highlights, reasons)


def _facet_value(bucket: Json) -> Any:
    value = bucket.get("key_as_string", bucket["key"])
    return int(value) if isinstance(value, float) and value.is_integer() else value


def parse(response: Json, query: Query, options: Options) -> Results:
    hits = [_hit(found, query, options) for found in response["hits"]["hits"]]
    facets = {
        name: {
            _facet_value(bucket): bucket["doc_count"]
            for bucket in response["aggregations"][str(number)]["buckets"]
        }
        for number, name in enumerate(options.facets)
    }
    total = response["hits"]["total"]["value"] if options.needs_set else None
    return Results(query.text, hits, total, facets)
