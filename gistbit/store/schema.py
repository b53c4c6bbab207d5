"""The names, settings and mapping of what gistbit stores. docs/clusters.md describes them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from gistbit.errors import InputError
from gistbit.text.stem import UNSEARCHED_WORDS

Json: TypeAlias = dict[str, Any]

VERSION = 3
PREFIX = "gistbit-"
OBJECT = "gistbit"
CONCEPTS = f"{OBJECT}.concepts"
RELATED = f"{OBJECT}.related"
CELL = f"{OBJECT}.cell"
TEXT_HASH = f"{OBJECT}.text_hash"
MAX_KEYWORD = 1_024  # characters; a longer value is stored, and cannot be filtered on
MAX_NAME = 200
CLAUSES = 384  # OpenSearch allows 1,024, and a request may hold the query's words twice, and filters


def check_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.+-]*", name) or name != name.lower() or len(name.encode()) > MAX_NAME:
        raise InputError(
            f"{name[:MAX_NAME]!r} cannot name an index: use up to {MAX_NAME} lower-case letters, digits, "
            "'-', '_' and '.', starting with a letter or a digit."
        )
    return name


def code_key(encoder: str) -> str:
    return f"code_{encoder}"


def cell_name(cell: int) -> str:
    """Prefixed, or a search of all fields for `2013` would find a cell."""
    return f"c_{cell}"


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
    return " ".join(str(value) for field in fields for value in values_at(source, field)).strip()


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


def own_mapping(encoder: str) -> Json:
    """Strict, so that a code from another encoder cannot be written."""
    return {
        "dynamic": "strict",
        "properties": {
            "concepts": {"type": "keyword"},
            "related": {"type": "keyword"},
            "cell": {"type": "keyword"},
            "text_hash": {"type": "keyword", "index": False, "doc_values": False},
            code_key(encoder): {"type": "binary", "doc_values": True},
        },
    }


def flatten(properties: Mapping[str, Json], prefix: str = "") -> Iterator[tuple[str, Json]]:
    """Every object, field and sub-field of a mapping, by its dotted path."""
    for name, field in properties.items():
        yield prefix + name, field
        yield from flatten(field.get("properties") or field.get("fields") or {}, f"{prefix}{name}.")
