"""What a caller asks for, checked: in a clause, or in a template's parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import orjson

from gistbit.errors import InputError
from gistbit.gateway.clauses import MATCH_FIELDS
from gistbit.ingest.records import to_json
from gistbit.search_templates.options import Options
from gistbit.search_templates.templates import Mode
from gistbit.store.exact import Number
from gistbit.store.schema import OBJECT, Json

_NUMBER = (int, Number), "a number"
_COUNT = (int, str), "a whole number"
_QUERY = (dict,), "a clause of query DSL"
_FLAG = (bool,), "true or false"
_WHAT = {
    "query": ((str, int, Number), "a string"),
    "like": ((str, int), "a document's id"),
    "mode": ((str,), "a string"),
    "lexical": _QUERY,
    "weight": _NUMBER,
}
_CLAUSE = _WHAT | {"boost": _NUMBER, "_name": ((str,), "a string")}
_PAGE = {
    "from": _COUNT,
    "size": _COUNT,
    "aggs": ((dict,), "an object"),
    "source": ((dict, list, str, bool), "as `_source` is"),
}
_PARAMS = _WHAT | _PAGE | {"filter": _QUERY, "highlight": _FLAG, "matching": _FLAG}


@dataclass(frozen=True)
class Ask:
    text: str
    like: str | None
    options: Options
    own: Json = field(default_factory=dict)  # what goes on as given: a clause's boost and name, or the page


def of_clause(clause: Json) -> Ask:
    if OBJECT in clause:
        given = clause[OBJECT] if isinstance(clause[OBJECT], dict) else {"query": clause[OBJECT]}
    else:
        ((name, given),) = clause["match"].items()
        given = given if isinstance(given, dict) else {"query": given}
        # Typed clients write out the defaults of `match`, such as its operator.
        given = {"mode": str(MATCH_FIELDS[name])} | {key: given[key] for key in given.keys() & _CLAUSE.keys()}
    given = _checked(given, _CLAUSE)
    return replace(_ask(given), own={key: given[key] for key in ("boost", "_name") if key in given})


def of_params(params: Json) -> Ask:
    given = _checked(params, _PARAMS)
    ask = _ask(given)
    options = replace(
        ask.options,
        filters=[given["filter"]] if given.get("filter") else [],
        highlight=given.get("highlight", False),
        matching=given.get("matching", bool(given.get("aggs"))),
    )
    page = {key: given[key] for key in _PAGE if key in given}
    if not all(re.fullmatch("[0-9]{1,9}", str(page.get(key, 0))) for key in ("from", "size")):
        raise InputError("gistbit's 'from' and 'size' must be whole numbers, from 0.")
    if isinstance(source := page.get("source"), bool | str):  # a template can write neither
        page["source"] = {"includes": ["*" if source is True else source]} if source else {"excludes": ["*"]}
    return replace(ask, options=options, own=page)


def _ask(given: Json) -> Ask:
    if ("query" in given) == ("like" in given):
        raise InputError('gistbit needs either a text, in "query", or a document\'s id, in "like".')
    options = Options(
        given.get("mode", Mode.HYBRID), lexical=given.get("lexical"), weight=given.get("weight")
    )
    return Ask(str(given.get("query", "")), str(given["like"]) if "like" in given else None, options)


def _checked(given: Json, kinds: Mapping[str, tuple[tuple[type, ...], str]]) -> Json:
    """Without nulls. A string in place of an object would be written into the template as DSL."""
    given = {key: value for key, value in given.items() if value is not None}
    for key, value in given.items():
        if key not in kinds:
            raise InputError(f"gistbit takes no {key[:80]!r} here. It takes {', '.join(kinds)}.")
        if type(value) not in kinds[key][0]:
            raise InputError(f"gistbit's {key!r} must be {kinds[key][1]}.")
    try:
        plain: Json = orjson.loads(to_json(given))
    except orjson.JSONDecodeError:
        raise InputError("gistbit was given a number that is too large.") from None
    return plain | {key: str(given[key]) for key in ("query", "like") if key in given}
