"""Free text from Dashboards' search bar finds the matching set. All else that it sends keeps its meaning."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from gistbit.gateway.clauses import Place, Role, find, has_ours
from gistbit.gateway.views import Part
from gistbit.store.schema import OBJECT, Json, as_list, is_ours
from gistbit.text.stem import UNSEARCHED_WORDS

MAX_TERMS = 256  # words times fields, of the 1,024 that a query may have
_ROOT = {"must", "filter", "should", "must_not"}
_LUCENE_OPTIONS = {"query", "analyze_wildcard", "time_zone", "default_field"}
_LUCENE_SYNTAX = re.compile(r'[(){}\[\]^"~*?:\\/<>=]|&&|\|\||(^|\s)[-+!]|\b(AND|OR|NOT)\b')


def is_sender(headers: Mapping[str, str], params: Mapping[str, str]) -> bool:
    """Dev Tools sends the header too, with queries that people wrote. It asks for `pretty`."""
    return headers.get("x-opensearch-product-origin") == "opensearch-dashboards" and "pretty" not in params


def free_texts(body: Json) -> int:
    return len(find(widened(body, []), Place(Role.RANKS))) if _is_from_the_bar(body) else 0


def widened(body: Json, parts: Sequence[Part]) -> Json:
    return body | {"query": _widened(body["query"], parts)}


def _is_from_the_bar(body: Json) -> bool:
    match body.get("query"):
        case {"bool": dict(root)}:
            return root.keys() == _ROOT and all(isinstance(clauses, list) for clauses in root.values())
    return False


def _widened(query: Any, parts: Sequence[Part]) -> Any:
    """Never under `must_not`. The bar puts DQL in `filter`, from where text moves to `must` to be scored."""
    if text := _free_text(query):
        return {"bool": {"should": [{OBJECT: {"query": text}}, *_elsewhere(text, query, parts)]}}
    match query:
        case {"bool": dict(own)}:
            new = {
                kind: [_widened(clause, parts) for clause in as_list(own.get(kind, []))]
                for kind in ("must", "filter", "should")
            }
            new["must"] += filter(has_ours, new["filter"])
            new["filter"] = [clause for clause in new["filter"] if not has_ours(clause)]
            return query | {"bool": own | new}
    return query


def _free_text(query: Any) -> str | None:
    """A number alone is not: it is an id, a year or a price."""
    match query:
        case {"multi_match": {"type": "best_fields", "query": str(text), "lenient": True, **rest}} if (
            not rest
        ):
            pass
        case {"query_string": {"query": str(text), **rest}} if (
            rest.keys() <= _LUCENE_OPTIONS and rest.get("default_field", "*") == "*"
        ):
            if _LUCENE_SYNTAX.search(text):
                return None
        case _:
            return None
    return text if any(map(str.isalpha, text)) else None


def _elsewhere(text: str, typed: Json, parts: Sequence[Part]) -> list[Json]:
    """What the bar finds and the set cannot: a brand or an order number, and other indexes' documents."""
    found: list[Json] = []
    own = {field for part in parts for field in part.opened.entry.searched}
    if others := {path for part in parts for path in _users_fields(part)} - own:
        found.append({"bool": {"filter": _every_word(text, others)}})
        words = [word for word in text.split() if word.lower() not in UNSEARCHED_WORDS]
        if len(words) > 1 and len(words) * len(own | others) <= MAX_TERMS:  # as in `Acme drill`
            found.append({"bool": {"filter": [_every_word(word, own | others) for word in words]}})
    if guards := [part.guard for part in parts if part.guard]:
        found.append({"bool": {"filter": typed, "must_not": guards}})
    return found


def _every_word(text: str, fields: set[str]) -> Json:
    return {"multi_match": {"query": text, "fields": sorted(fields), "operator": "and", "lenient": True}}


def _users_fields(part: Part) -> list[str]:
    return [
        path
        for path, field in part.opened.entry.fields.items()
        if field.get("type", "object") not in ("object", "nested") and not is_ours(path)
    ]
