"""Map the user's fields from all of their values, so that they filter and facet."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import IntEnum, auto
from typing import Any

from gistbit.errors import InputError
from gistbit.store import schema
from gistbit.store.schema import Json

MAX_FIELDS = 900  # OpenSearch allows 1,000, counting ours
MAX_DEPTH = 16  # OpenSearch allows 20; what is deeper is stored and not indexed
PROSE_CHARACTERS = 80
RESERVED = frozenset(
    {schema.OBJECT, "_index", "_source", "_routing", "_version", "_seq_no", "_primary_term"}
    | {"_field_names", "_ignored", "_doc_count", "_nested_path", "_data_stream_timestamp"}
)
_ABSENT = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
# Not 007, which is a code.
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d+)?|\.\d+)([eE][-+]\d\d?)?", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[-+]\d\d:\d\d)?)?", re.ASCII)
_FRACTIONS = "".join(f"[.{'S' * digits}]" for digits in range(9, 0, -1))
_DATE_FORMAT = f"strict_date_optional_time||uuuu-MM-dd HH:mm[:ss]{_FRACTIONS}[XXX]"
_KEYWORD = {"type": "keyword", "ignore_above": schema.MAX_KEYWORD}


class Kind(IntEnum):
    ABSENT = auto()
    BOOLEAN = auto()
    INTEGER = auto()
    HUGE = auto()  # an integer that a double would round
    FRACTION = auto()
    DATE = auto()
    WORD = auto()
    PROSE = auto()
    OBJECT = auto()
    TOO_DEEP = auto()


def _kind(value: Any) -> Kind:
    if isinstance(value, bool):
        return Kind.BOOLEAN
    text = str(value).strip()
    if len(text) > PROSE_CHARACTERS:
        return Kind.PROSE
    if _NUMBER.fullmatch(text):
        if not text.lstrip("+-").isdigit():
            return Kind.FRACTION
        size = int(text).bit_length()
        return Kind.INTEGER if size <= 53 else Kind.HUGE if size <= 63 else Kind.WORD
    if _DATE.fullmatch(str(value)) and _is_real_date(text):
        return Kind.DATE
    return Kind.ABSENT if text.lower() in _ABSENT else Kind.WORD


def _is_real_date(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _mapping(kinds: set[Kind]) -> Json:
    if kinds == {Kind.OBJECT}:
        return {"type": "object"}
    if kinds & {Kind.OBJECT, Kind.TOO_DEEP}:  # no type takes both objects and plain values, even ""
        return {"type": "object", "enabled": False}
    kinds = kinds - {Kind.ABSENT}
    if Kind.PROSE in kinds:
        return {"type": "text", "fields": {"keyword": _KEYWORD}}
    # Doubles for whole numbers too: as a long, a price of 19.99 that is added later would filter as 19.
    if kinds and kinds <= {Kind.INTEGER, Kind.FRACTION}:
        return {"type": "double", "ignore_malformed": True}
    if kinds and kinds <= {Kind.INTEGER, Kind.HUGE}:
        return {"type": "long", "ignore_malformed": True}
    if kinds == {Kind.DATE}:
        return {"type": "date", "format": _DATE_FORMAT, "ignore_malformed": True}
    return {"type": "boolean"} if kinds == {Kind.BOOLEAN} else _KEYWORD


class FieldSurvey:
    """The kinds of value seen at each dotted path. `mapped` holds the fields that have a mapping already."""

    def __init__(self, text: Sequence[str], mapped: Mapping[str, Json]) -> None:
        self._text = text
        self._mapped = mapped
        self._kinds: dict[str, set[Kind]] = {}

    def observe(self, row: Json) -> None:
        for name, value in row.items():
            if type(value) is not str or name not in self._text:
                self._observe(name, value)

    def _observe(self, path: str, value: Any) -> None:
        if isinstance(value, list | tuple):
            for item in value:
                self._observe(path, item)
        elif isinstance(value, dict):
            if path in self._text:
                raise InputError(
                    f"{path!r} holds an object. Name its text, as in {path}.{next(iter(value), 'x')}."
                )
            closed = self._mapped.get(path, {}).get("enabled") is False or path.count(".") >= MAX_DEPTH
            self._kinds_at(path).add(Kind.TOO_DEEP if closed else Kind.OBJECT)
            for name, item in () if closed else value.items():
                self._observe(f"{path}.{name}", item)
        elif value is not None:
            self._kinds_at(path).add(_kind(value))

    def _kinds_at(self, path: str) -> set[Kind]:
        if path not in self._kinds:
            if path.partition(".")[0] in RESERVED:
                raise InputError(f"the field name {path!r} is reserved. Rename it.")
            if not all(map(str.strip, path.rstrip(".").split("."))):
                raise InputError(
                    f"OpenSearch takes no field named {path!r}: a name, or a part between dots, is blank."
                )
            if len(self._kinds) == MAX_FIELDS:
                raise InputError(
                    f"there are over {MAX_FIELDS} fields. Map an object with many keys as `enabled: false`."
                )
            self._kinds[path] = set()
        return self._kinds[path]

    def misfits(self) -> list[str]:
        """Mapped numbers and dates that now have other values too. Those are stored, and do not filter."""
        fitting = {
            "double": {Kind.INTEGER, Kind.FRACTION},
            "long": {Kind.INTEGER, Kind.HUGE},
            "date": {Kind.DATE},
        }
        types = {path: self._mapped.get(path, {}).get("type", "") for path in self._kinds}
        return [
            path
            for path, kinds in self._kinds.items()
            if kinds - {Kind.ABSENT} - fitting.get(types[path], kinds)
        ]

    def properties(self) -> Json:
        """The mapping of the fields that have none yet, by dotted path."""
        kinds: dict[str, set[Kind]] = {}
        for path, seen in self._kinds.items():
            parts = path.rstrip(".").split(".")  # as OpenSearch reads a name such as `Order No.`
            kinds.setdefault(".".join(parts), set()).update(seen)
            for length in range(1, len(parts)):
                kinds.setdefault(".".join(parts[:length]), set()).add(Kind.OBJECT)
        fields = {path: _mapping(seen) for path, seen in kinds.items()}
        for path in self._text:
            fields[path.rstrip(".")] = {
                "type": "text",
                "analyzer": "gistbit",
                "search_analyzer": "gistbit_query",
            }
            if len(self._text) > 1:  # one of several, such as a brand, may serve as a facet too
                fields[path.rstrip(".")]["fields"] = {"keyword": _KEYWORD}
        closed = tuple(
            f"{path}." for path, field in {**fields, **self._mapped}.items() if field.get("enabled") is False
        )
        return {
            path: field
            for path, field in fields.items()
            if path not in self._mapped and not path.startswith(closed) and field != {"type": "object"}
        }
