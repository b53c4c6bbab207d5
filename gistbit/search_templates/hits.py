"""A template's response, as Python objects."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, overload

from gistbit.search_templates.options import Options
from gistbit.search_templates.query import Query
from gistbit.search_templates.reasons import Reasons, explain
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


@dataclass(frozen=True)
class Results:
    """A page of hits, best first. With facets, `total` is the size of the matching set that they describe."""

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


def _hit(found: Json, query: Query, options: Options) -> Hit:
    source, highlights = found["_source"], found.get("highlight", {})
    stored = source.pop(schema.OBJECT, {})
    (distance,) = found.get("fields", {}).get("distance", [None])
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
    return Results(query.text, hits, response["hits"]["total"]["value"] if facets else None, facets)
