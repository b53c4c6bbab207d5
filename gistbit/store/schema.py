"""The names, settings and mapping of what gistbit stores. docs/storage.md describes them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

from opensearchpy import OpenSearch, RequestError

from gistbit.errors import InputError
from gistbit.text.stem import UNSEARCHED_WORDS

Json: TypeAlias = dict[str, Any]

VERSION = 3
PREFIX = "gistbit-"
OBJECT = "gistbit"
KEYWORDS = ("concepts", "related", "cell")
HIDDEN = f"_{OBJECT}"  # where an attached index has them
ALIASES = "keyword"  # the object in ours by which they are reached there
MAX_KEYWORD = 1_024  # characters; a longer value is stored, and cannot be filtered on
MAX_NAME = 200
CLAUSES = 384  # OpenSearch allows 1,024, and a request may hold the query's words twice, and filters


def check_name(name: str, pattern: bool = False) -> str:
    is_plain = re.fullmatch(r"[^\W_][\w.+*-]*", name) and (pattern or "*" not in name)
    if not is_plain or name != name.lower() or len(name.encode()) > MAX_NAME:
        raise InputError(
            f"{name[:MAX_NAME]!r} cannot name an index: use up to {MAX_NAME} lower-case letters, digits, "
            "'-', '_' and '.', starting with a letter or a digit."
        )
    return name


def code_key(encoder: str) -> str:
    return f"code_{encoder}"


def is_ours(path: str) -> bool:
    return path.partition(".")[0] in (OBJECT, HIDDEN)


def users_part(source: Json) -> Json:
    return {key: value for key, value in source.items() if key.partition(".")[0] != OBJECT}


def script_ids(model: str) -> dict[str, str]:
    """Named for the model and deleted with it, so that a client with an outdated model gets an error."""
    kinds = "distance", "similarity", "within", "closeness", "square", "identity"
    return {kind: f"{PREFIX}{kind}-{model}" for kind in kinds}


def as_list(value: Any) -> list[Any]:
    """Query DSL takes one item wherever it takes a list."""
    return value if isinstance(value, list) else [value]


def values_at(value: Any, path: str) -> list[Any]:
    """The values of a dotted path, read as OpenSearch reads it: through objects, lists and dotted keys."""
    if isinstance(value, list):
        return [found for item in value for found in values_at(item, path)]
    if not path:
        return [] if value is None else [value]
    if not isinstance(value, dict):
        return []
    keys = [key for key in value if path == key or path.startswith(f"{key}.")]
    return [found for key in keys for found in values_at(value[key], path[len(key) + 1 :])]


def text_of(source: Json, fields: Sequence[str]) -> str:
    """The text that a document's code is made from."""
    if len(fields) == 1 and isinstance(text := source.get(fields[0]), str):  # nearly always, and far faster
        return text.strip()
    values = (value for field in fields for value in values_at(source, field))
    return " ".join(str(float(one) if isinstance(one, Decimal) else one) for one in values).strip()


def analysis(text_fields: int) -> Json:
    filters = [
        "cjk_width",
        "gistbit_possessive",
        "lowercase",
        "asciifolding",
        "cjk_bigram",
        "gistbit_stop",
        "gistbit_stem",
    ]
    return {
        "filter": {
            "gistbit_possessive": {"type": "stemmer", "language": "possessive_english"},
            "gistbit_stop": {"type": "stop", "stopwords": sorted(UNSEARCHED_WORDS)},
            "gistbit_stem": {"type": "stemmer", "language": "porter2"},
            "gistbit_limit": {"type": "limit", "max_token_count": CLAUSES // text_fields},
        },
        "analyzer": {
            "gistbit": {"tokenizer": "standard", "filter": filters},
            "gistbit_query": {"tokenizer": "standard", "filter": [*filters, "gistbit_limit"]},
        },
    }


def own_properties(code_keys: Sequence[str], is_attached: bool) -> Json:
    """A build is strict, so that another model's code cannot be written. A user's writer is never refused.

    A keyword joins every query of all fields, deletes too, unless its name starts with `_`. So in a user's
    index the keywords are copied to such fields, from binary ones that index nothing.
    """
    codes = {key: {"type": "binary", "doc_values": True} for key in code_keys}
    keywords = {key: {"type": "keyword"} for key in KEYWORDS}
    if not is_attached:
        text_hash = {"type": "keyword", "index": False, "doc_values": False}
        return {OBJECT: {"dynamic": "strict", "properties": {**keywords, "text_hash": text_hash, **codes}}}
    copied = {key: {"type": "binary", "copy_to": f"{HIDDEN}.{key}"} for key in KEYWORDS}
    aliases = {"properties": {key: {"type": "alias", "path": f"{HIDDEN}.{key}"} for key in KEYWORDS}}
    return {
        OBJECT: {"dynamic": False, "properties": {**copied, ALIASES: aliases, **codes}},
        HIDDEN: {"properties": keywords},
    }


def create_index(client: OpenSearch, name: str, body: Json) -> None:
    """Unless it is there, as it is after a first try whose reply was lost."""
    try:
        client.indices.create(index=name, body=body)
    except RequestError as error:
        if error.error != "resource_already_exists_exception":
            raise


def scope_of(path: str, fields: Mapping[str, Json]) -> str | None:
    """The innermost nested object around a field."""
    while path := path.rpartition(".")[0]:
        if fields.get(path, {}).get("type") == "nested":
            return path
    return None


def in_scope(query: Json, path: str, fields: Mapping[str, Json]) -> Json:
    """A query of this field, as it must be put to find whole documents."""
    if scope := scope_of(path, fields):
        return {"nested": {"path": scope, "query": query, "score_mode": "max", "ignore_unmapped": True}}
    return query


def flatten(properties: Mapping[str, Json], prefix: str = "") -> Iterator[tuple[str, Json]]:
    """Every object, field and sub-field of a mapping, by its dotted path."""
    for name, field in properties.items():
        yield prefix + name, field
        yield from flatten(field.get("properties") or field.get("fields") or {}, f"{prefix}{name}.")


def holds_fields(field: Json) -> bool:
    return field.get("type", "object") in ("object", "nested")


def unflatten(fields: Mapping[str, Json]) -> Json:
    """The reverse of `flatten`. OpenSearch takes dotted paths too, but not through a nested object."""
    properties: Json = {}
    for path, field in sorted(fields.items()):  # an object comes before its fields
        *parents, name = path.rstrip(".").split(".")
        level = properties
        for parent in parents:
            if not holds_fields(around := level.setdefault(parent, {})):  # a sub-field is in its `fields`
                break
            level = around.setdefault("properties", {})
        else:
            level[name] = {key: value for key, value in field.items() if key != "properties"}
    return properties
