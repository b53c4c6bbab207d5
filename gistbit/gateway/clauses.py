"""Find gistbit's clauses in a request, and put other queries in their places."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any, TypeAlias

from gistbit.search_templates.templates import Mode
from gistbit.store.schema import OBJECT, Json, as_list

MATCH_FIELDS = {OBJECT: Mode.HYBRID} | {f"{OBJECT}.{mode}": mode for mode in Mode}
# In JSON text: a `match` on `gistbit`, or on a field of it that is not there. The cluster finds nothing.
_STRAY_MATCH = re.compile(rb'"match"\s*:\s*\{\s*"gistbit(\.(?!concepts"|related"|cell")\w+)?"')
# The same in YAML, SMILE or CBOR, in which a key's length reads as a letter.
_STRAY_IN_OTHER_FORMATS = re.compile(rb"match\W+[g-n]?gistbit(?!\.(concepts|related|cell|keyword))")
_WRAPPER = re.compile(rb'"wrapper"\s*:\s*\{\s*"query"\s*:\s*"([^"]*)"')
MATCH_ALL: Json = {"match_all": {}}

# For each query that holds others, the keys whose scores count and the keys that only select.
_COMPOUND = {
    "bool": (("must", "should"), ("filter", "must_not")),
    "boosting": (("positive",), ("negative",)),
    "constant_score": ((), ("filter",)),
    "dis_max": (("queries",), ()),
    "function_score": (("query",), ()),
    "script_score": (("query",), ()),
    "has_child": (("query",), ()),
    "has_parent": (("query",), ()),
    "hybrid": (("queries",), ()),
}
_SIGNIFICANT = ("significant_terms", "significant_text")
_NO_SECOND_PHASE = ("has_child", "has_parent", "hybrid")


class Role(Enum):
    RANKS = auto()
    RANKS_AT_ONCE = auto()  # what holds it needs its final scores, so they cannot wait for a rescore
    SELECTS = auto()
    RESCORES = auto()
    HIGHLIGHTS = auto()


@dataclass(frozen=True)
class Place:
    role: Role
    around: tuple[Json, ...] = ()  # what the enclosing queries demand of every hit


Visit: TypeAlias = Callable[[Json, Place], Json]


def is_ours(query: Any) -> bool:
    """`{"term": {"gistbit.concepts": ...}}` is an ordinary query."""
    match query:
        case {"gistbit": _}:
            return len(query) == 1
        case {"match": dict(fields)}:
            return len(query) == len(fields) == 1 and next(iter(fields)) in MATCH_FIELDS
    return False


def wrapped(body: bytes) -> Iterator[bytes]:
    """The queries that it holds in base64, as Spring Data sends them."""
    for found in _WRAPPER.findall(body):
        with suppress(ValueError):
            yield (inner := base64.b64decode(found.replace(rb"\u003d", b"") + b"=="))
            yield from wrapped(inner)


def has_stray_match(body: bytes) -> bool:
    return any(map(_has_stray_match, (body, *wrapped(body))))


def _has_stray_match(body: bytes) -> bool:
    is_json = body.lstrip().startswith(b"{")
    return bool(_STRAY_MATCH.search(body) or (not is_json and _STRAY_IN_OTHER_FORMATS.search(body)))


def in_query(query: Any, visit: Visit, place: Place) -> Any:
    """A copy with each of our clauses replaced. Whatever is malformed stays, for the cluster to refuse."""
    if isinstance(query, list):
        return [in_query(item, visit, place) for item in query]
    if is_ours(query):
        return visit(query, place)
    if not isinstance(query, dict) or len(query) != 1:
        return query
    ((kind, parts),) = query.items()
    if kind not in _COMPOUND or not isinstance(parts, dict):
        return query
    if kind == "bool":
        place = replace(place, around=(*place.around, *_conditions(parts)))
    if place.role is Role.RANKS and ("min_score" in parts or kind in _NO_SECOND_PHASE):
        place = replace(place, role=Role.RANKS_AT_ONCE)
    selecting = place if place.role is Role.HIGHLIGHTS else replace(place, role=Role.SELECTS)
    scores, selects = (partial(in_query, visit=visit, place=one) for one in (place, selecting))
    scored, unscored = _COMPOUND[kind]
    parts = _at(_at(parts, scored, scores), unscored, selects)
    return {kind: _at(parts, ["functions"], lambda functions: _at(functions, ["filter"], selects))}


def in_body(body: Json, visit: Visit, place: Place) -> Json:
    """As `in_query`, wherever a search's body takes a query. `place` is that of its main query."""

    def within(role: Role) -> Callable[[Any], Any]:
        return lambda query: in_query(query, visit, Place(role))

    def rescore(step: Any) -> Any:
        return _at(step, ["query"], lambda query: _at(query, ["rescore_query"], within(Role.RESCORES)))

    def highlight(how: Any) -> Any:
        how = _at(how, ["highlight_query"], within(Role.HIGHLIGHTS))
        return _at(how, ["fields"], lambda named: _each(named, highlight))

    body = _at(body, ["query"], lambda query: in_query(query, visit, place))
    body = _at(body, ["post_filter"], within(Role.SELECTS))
    body = _at(body, ["highlight"], highlight)
    result: Json = _in_aggregations(_at(body, ["rescore"], rescore), within(Role.SELECTS))
    return result


def find(body: Json, place: Place) -> list[tuple[Json, Place]]:
    found = []

    def note(clause: Json, place: Place) -> Json:
        found.append((clause, place))
        return clause

    in_body(body, note, place)
    return found


def has_ours(query: Any) -> bool:
    return bool(find({"query": query}, Place(Role.SELECTS)))


def _in_aggregations(holder: Any, selects: Callable[[Any], Any]) -> Any:
    def filters(given: Any) -> Any:
        return _each(given, selects) if isinstance(given, dict) else selects(given)

    def aggregation(one: Any) -> Any:
        one = _at(one, ["filter"], selects)
        one = _at(one, ["filters", "adjacency_matrix"], lambda how: _at(how, ["filters"], filters))
        one = _at(one, _SIGNIFICANT, lambda how: _at(how, ["background_filter"], selects))
        return _in_aggregations(one, selects)

    return _at(holder, ["aggs", "aggregations"], lambda named: _each(named, aggregation))


def _conditions(parts: Json) -> Iterator[Json]:
    required = [*as_list(parts.get("must", [])), *as_list(parts.get("filter", []))]
    yield from (clause for clause in required if clause != MATCH_ALL)
    yield from ({"bool": {"must_not": clause}} for clause in as_list(parts.get("must_not", [])))
    if parts.get("should") and parts.get("minimum_should_match", not required):
        yield {"bool": {key: parts[key] for key in ("should", "minimum_should_match") if key in parts}}


def _at(holder: Any, keys: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of an object, or of each in a list, with the values of these keys changed."""
    if isinstance(holder, list):
        return [_at(item, keys, change) for item in holder]
    if not isinstance(holder, dict):
        return holder
    return holder | {key: change(holder[key]) for key in keys if key in holder}


def _each(named: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(named, list):
        return [_each(item, change) for item in named]
    return _at(named, named, change) if isinstance(named, dict) else named
