"""One row, made ready to store: its id, its text, its label and its JSON."""

import base64
import math
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import orjson
from xxhash import xxh3_128_digest

from gistbit.errors import InputError
from gistbit.files.rows import TOO_DEEP
from gistbit.ingest.columns import OPENSEARCH_ID, Columns
from gistbit.store.schema import Json, values_at
from gistbit.text.normalize import mend

MAX_ID_BYTES = 512  # OpenSearch's limit
_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS


class Record(NamedTuple):
    id: str
    text: str
    label: str
    source: bytes
    place: Sequence[int] = ()  # in a spool: which of its sources, and where in that


def to_json(row: Json) -> bytes:
    try:
        return orjson.dumps(row, _plain, _OPTIONS)
    except TypeError:
        pass
    try:
        return orjson.dumps(_mended(row), _plain, _OPTIONS)
    except (TypeError, RecursionError) as error:
        if "recursion" in str(error).lower():
            raise InputError(TOO_DEEP) from error
        raise InputError(f"it cannot be stored as JSON: {error}.") from error


def is_missing(value: Any) -> bool:
    if isinstance(value, Decimal):
        return not value.is_finite()
    return (
        math.isnan(value)
        if isinstance(value, float)
        else type(value).__name__ in ("NoneType", "NAType", "NaTType")
    )


def _plain(value: Any) -> Any:
    if is_missing(value):
        return None
    if isinstance(value, Decimal):
        return orjson.Fragment(str(value))
    if isinstance(value, bytes):  # as OpenSearch takes binary fields
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return timedelta.__str__(value)  # pandas's subclass has a form of its own
    if hasattr(value, "tolist"):  # an array of strings, which is how pandas holds a list
        return value.tolist()
    if hasattr(value, "isoformat"):  # a subclass of datetime, such as pandas's
        return value.isoformat()
    raise TypeError


def _mended(value: Any) -> Any:
    """Without the two things that JSON allows and orjson refuses: lone surrogates and huge integers."""
    match value:
        case str():
            return mend(value)
        case int() if value.bit_length() > 63:
            return orjson.Fragment(str(value))
        case dict():
            return {_mended(key): _mended(item) for key, item in value.items()}
        case list() | tuple():
            return [_mended(item) for item in value]
    return value


def scalar(row: Json, column: str) -> str:
    """A column's one value as a string, or "" where it has none or several. The number 7.0 gives 7."""
    if type(value := row.get(column)) in (str, int):
        return str(value)
    values = values_at(row, column)
    if len(values) != 1 or isinstance(value := values[0], dict) or is_missing(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def content_id(source: bytes, copy: int) -> str:
    """For a row with `copy` equal ones before it."""
    # Letters and digits only: an id that starts with `-` would read as an option in a shell.
    id = base64.b64encode(xxh3_128_digest(source)[:9], b"aZ").decode()
    return f"{id}-{copy + 1}" if copy else id


def given_id(row: Json, columns: Columns) -> str:
    """The row's own id, or "" if it is to get one from its content."""
    column = columns.id or OPENSEARCH_ID
    if OPENSEARCH_ID in row and column != OPENSEARCH_ID:
        raise InputError(
            f"OpenSearch keeps the name {OPENSEARCH_ID!r} for the id. Rename that column, or make it the id."
        )
    if columns.id is None and OPENSEARCH_ID not in row:
        return ""
    id = mend(scalar(row, column))
    is_rounded = len(id) > 15 and any(
        isinstance(value, float) and abs(value) >= 2**53 for value in values_at(row, column)
    )
    if id.strip() and len(id.encode()) <= MAX_ID_BYTES and not is_rounded:
        return id
    if columns.id_is_guessed:
        return ""
    if is_rounded:
        raise InputError(f"the id in {column!r} is a float too large to keep its digits. Save it as text.")
    raise InputError(f"the id in {column!r} must be one value of 1 to {MAX_ID_BYTES} bytes.")
