"""Filters such as `price<=20`, and facets, as query DSL."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from gistbit.errors import InputError
from gistbit.kb.enrich import Enricher
from gistbit.store import schema
from gistbit.store.entry import WORD_TYPES, Entry
from gistbit.store.schema import Json
from gistbit.text.normalize import node_name

FACET_VALUES = 10
_FILTER = re.compile(r"(.+?)(>=|<=|!=|=|>|<)(.*)", re.DOTALL)
_OURS = {"concept": "concepts"} | {
    prefix + key: key for key in ("concepts", "related") for prefix in ("", f"{schema.OBJECT}.")
}
_BOUNDS = {">=": "gte", "<=": "lte", ">": "gt", "<": "lt"}


def _field(name: str, entry: Entry) -> tuple[str, str]:
    """The path that holds a field's exact values, and its type. The user's own `concept` comes first."""
    usable = {
        path: field["type"]
        for path, field in entry.fields.items()
        if field.get("type", "object") not in ("object", "nested", "binary")
    }
    ours = entry.meta.keyword(_OURS[name]) if name in _OURS else ""
    for path in (f"{name.rstrip('.')}.keyword", name.rstrip("."), ours):
        if path in usable:
            return path, usable[path]
    shown = [path for path in usable if not path.startswith(f"{schema.HIDDEN}.")]
    close = get_close_matches(name, shown)
    hint = f"Did you mean {' or '.join(close)}?" if close else f"It has {', '.join(shown[:20])}."
    raise InputError(f"The index has no field {name!r} to filter or facet on. {hint}")


def _clause(text: str, entry: Entry, enricher: Enricher) -> Json:
    if not (match := _FILTER.fullmatch(text)):
        raise InputError(f"The filter {text!r} must look like FIELD=VALUE, with =, !=, >, >=, < or <=.")
    name, operator, value = (part.strip() for part in match.groups())
    path, kind = _field(name, entry)
    if len(value) > schema.MAX_KEYWORD:
        raise InputError(f"A filter's value may have at most {schema.MAX_KEYWORD:,} characters.")
    if operator in _BOUNDS:
        if kind in ("keyword", *WORD_TYPES):
            raise InputError(
                f"{name!r} holds words, not only numbers or ISO dates, so {operator} cannot compare it."
            )
        query: Json = {"range": {path: {_BOUNDS[operator]: value}}}
    elif path in map(entry.meta.keyword, _OURS.values()):
        query = {"terms": {path: sorted({node_name(value), enricher.singular(value)})}}
    else:
        value = value.lower() if kind == "boolean" else value
        query = {"match_phrase" if kind in WORD_TYPES else "term": {path: value}}
    query = schema.in_scope(query, path, entry.fields)
    return {"bool": {"must_not": query}} if operator == "!=" else query


def compared(filters: Sequence[str]) -> list[str]:
    """The fields that these filters name."""
    return list(dict.fromkeys(match[1].strip() for match in map(_FILTER.fullmatch, filters) if match))


def clauses(filters: Sequence[str | Json], entry: Entry, enricher: Enricher) -> list[Json]:
    """A dict is taken as query DSL already."""
    return [_clause(item, entry, enricher) if isinstance(item, str) else item for item in filters]


def aggregations(facets: Sequence[str], entry: Entry) -> Json:
    """Named by position, since an aggregation's name cannot hold every character that a field's can."""
    paths = [_field(name, entry) for name in facets]
    for path, kind in paths:
        if kind in WORD_TYPES:
            raise InputError(f"{path!r} is searched by its words, and has no whole values to count.")
        if schema.scope_of(path, entry.fields):
            raise InputError(f"{path!r} is in a nested object. Count it with a `nested` aggregation.")
    return {
        str(number): {"terms": {"field": path, "size": FACET_VALUES}}
        for number, (path, _) in enumerate(paths)
    }
