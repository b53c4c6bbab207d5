"""Make a user's own query fit to stand in a template, in place of our BM25."""

from collections.abc import Iterator
from typing import Any

from gistbit.store import schema
from gistbit.store.schema import Json, as_list

_EXACT = {"term", "terms", "range", "exists", "ids", "geo_distance", "geo_bounding_box"}
_NOT_PROPORTIONAL = {"function_score", "min_score"}  # to the boost of a query around them
_JOINS = {"path", "type", "parent_type"}


def scalable(query: Json, model: str) -> Json:
    """As the templates take it: several times, and with a boost. A script lets no poor hit be skipped."""
    query = dict(without_inner_hits(query))
    if _NOT_PROPORTIONAL.isdisjoint(keys(query)):
        return query
    # With no `min_score`, a filter would leave the script out.
    return {
        "script_score": {
            "query": query,
            "script": {"id": schema.script_ids(model)["identity"]},
            "min_score": 0,
        }
    }


def conditions(query: Json | None) -> list[Json]:
    """What it demands of every hit binds the code's hits too. Its inner hits are asked for here, once."""
    plain = without_inner_hits(query)
    return _restrictions(plain) + (
        [{"bool": {"should": [query, {"match_all": {}}]}}] if plain != query else []
    )


def without_inner_hits(query: Any) -> Any:
    """OpenSearch refuses to be asked for the same ones twice."""
    if isinstance(query, list):
        return list(map(without_inner_hits, query))
    if not isinstance(query, dict):
        return query
    dropped = "inner_hits" if "query" in query and query.keys() & _JOINS else None
    return {key: without_inner_hits(value) for key, value in query.items() if key != dropped}


def keys(value: Any) -> Iterator[str]:
    """At any depth."""
    for item in as_list(value):
        if isinstance(item, dict):
            yield from item
            for inner in item.values():
                yield from keys(inner)


def _restrictions(query: Any) -> list[Json]:
    match query:
        case {"bool": dict(parts)}:
            own = {kind: parts[kind] for kind in ("filter", "must_not") if parts.get(kind)}
            found = [{"bool": own}] if own else []
            for clause in as_list(parts.get("must", [])):
                is_exact = isinstance(clause, dict) and clause.keys() & _EXACT
                found += [clause] if is_exact else _restrictions(clause)
            return found
        case {"function_score": {"query": inner}} | {"script_score": {"query": inner}}:
            return _restrictions(inner)
        case {"boosting": {"positive": inner}}:
            return _restrictions(inner)
    return []
