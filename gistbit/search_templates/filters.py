"""Filters such as `price<=20`, and facets, as query DSL."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from gistbit.errors import InputError
from gistbit.kb.enrich import Enricher
from gistbit.store import schema
from gistbit.store.schema import Json
from gistbit.text.normalize import node_name

FACET_VALUES = 10
_FILTER = re.compile(r"(.+?)(>=|<=|!=|=|>|<)(.*)", re.DOTALL)
_SHORT_NAMES = {"concept": schema.CONCEPTS, "concepts": schema.CONCEPTS, "related": schema.RELATED}
_BOUNDS = {">=": "gte", "<=": "lte", ">": "gt", "<": "lt"}


def _field(name: str, fields: Mapping[str, Json]) -> tuple[str, str]:
    """The path that holds a field's exact values, and its type. The user's own `concept` comes first."""
    for path in (f"{name.rstrip('.')}.keyword", name.rstrip("."), _SHORT_NAMES.get(name, "")):
        if fields.get(path, {}).get("type", "object") != "object":
            return path, fields[path]["type"]
    usable = [path for path, field in fields.items() if field.get("type", "object") != "object"]
    known = ", ".join(get_close_matches(name, usable) or usable[:20])
    raise InputError(f"The index has no field {name!r} to filter or facet on. It has {known}.")


def _clause(text: str, fields: Mapping[str, Json], enricher: Enricher) -> Json:
    if not (match := _FILTER.fullmatch(text)):
        raise InputError(f"The filter {text!r} must look like FIELD=VALUE, with =, !=, >, >=, < or <=.")
    name, operator, value = (part.strip() for part in match.groups())
    path, kind = _field(name, fields)
    if len(value) > schema.MAX_KEYWORD:
        raise InputError(f"A filter's value may have at most {schema.MAX_KEYWORD:,} characters.")
    if operator in _BOUNDS:
        if kind in ("keyword", "text"):
            raise InputError(
                f"{name!r} holds words, not only numbers or ISO dates, so {operator} cannot compare it."
            )
        return {"range": {path: {_BOUNDS[operator]: value}}}
    equal: Json = {
        "match_phrase" if kind == "text" else "term": {path: value.lower() if kind == "boolean" else value}
    }
    if path in _SHORT_NAMES.values():
        equal = {"terms": {path: sorted({node_name(value), enricher.singular(value)})}}
    return equal if operator == "=" else {"bool": {"must_not": equal}}


def clauses(filters: Sequence[str | Json], fields: Mapping[str, Json], enricher: Enricher) -> list[Json]:
    """A dict is taken as query DSL already."""
    return [_clause(item, fields, enricher) if isinstance(item, str) else item for item in filters]


def aggregations(facets: Sequence[str], fields: Mapping[str, Json]) -> Json:
    """Named by position, since an aggregation's name cannot hold every character that a field's can."""
    paths = [_field(name, fields) for name in facets]
    if prose := [path for path, kind in paths if kind == "text"]:
        raise InputError(f"{prose[0]!r} is searched by its words, and has no whole values to count.")
    return {
        str(number): {"terms": {"field": path, "size": FACET_VALUES}}
        for number, (path, _) in enumerate(paths)
    }
