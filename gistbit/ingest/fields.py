"""Map the user's fields from all of their values, so that they filter and facet."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from enum import IntEnum, auto
from typing import Any

from gistbit.errors import InputError
from gistbit.files.rows import ABSENT
from gistbit.files.spellings import PLAIN_DATE, PLAIN_NUMBER
from gistbit.store import schema
from gistbit.store.schema import Json

MAX_FIELDS = 900  # OpenSearch allows 1,000, counting ours
MAX_DEPTH = 16  # OpenSearch allows 20; what is deeper is stored and not indexed
PROSE_CHARACTERS = 80
RESERVED = frozenset(
    {schema.OBJECT, "_index", "_source", "_routing", "_version", "_seq_no", "_primary_term"}
    | {"_field_names", "_ignored", "_doc_count", "_nested_path", "_data_stream_timestamp"}
)
_FRACTIONS = "".join(f"[.{'S' * digits}]" for digits in range(9, 0, -1))
_DATE_FORMAT = f"strict_date_optional_time||uuuu-MM-dd HH:mm[:ss]{_FRACTIONS}[XXX]"
_NUMERIC = frozenset({"double", "float", "half_float", "scaled_float", "long", "integer", "short", "byte"})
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


# Values that tell nothing new once their kind has been seen. A survey passes over them.
_ROUTINE = {
    Kind.INTEGER: re.compile(r"[1-9]\d{0,14}|0", re.ASCII).fullmatch,
    Kind.FRACTION: re.compile(r"-?(?:[1-9]\d{0,14}|0)\.\d{1,20}", re.ASCII).fullmatch,
    Kind.DATE: re.compile(r"[12]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])", re.ASCII).fullmatch,
    Kind.WORD: re.compile(rf".{{0,{PROSE_CHARACTERS}}}").fullmatch,
    Kind.PROSE: re.compile("").match,
}


def _kind(value: Any) -> Kind:
    if isinstance(value, bool):
        return Kind.BOOLEAN
    text = str(value).strip()
    if len(text) > PROSE_CHARACTERS:
        return Kind.PROSE
    if PLAIN_NUMBER.fullmatch(text):
        if not text.lstrip("+-").isdigit():
            return Kind.FRACTION
        size = int(text).bit_length()
        return Kind.INTEGER if size <= 53 else Kind.HUGE if size <= 63 else Kind.WORD
    if PLAIN_DATE.fullmatch(str(value)) and _is_real_date(text):
        return Kind.DATE
    return Kind.ABSENT if text.lower() in ABSENT else Kind.WORD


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
        self._routine: dict[str, Callable[[str], object]] = {}
        self._journal: list[tuple[str, Kind]] = []  # each kind at each path, in the order that they came

    def mark(self) -> int:
        return len(self._journal)

    def rewind(self, mark: int) -> None:
        """Forget what was observed since the mark, such as a row that was then rejected."""
        while len(self._journal) > mark:
            path, kind = self._journal.pop()
            self._routine.pop(path, None)
            self._kinds[path].remove(kind)
            if not self._kinds[path]:
                del self._kinds[path]

    def plain_kind(self, name: str) -> str | None:
        """`number` or `date` if the field is mapped to take their plain forms; None if it is not mapped."""
        if (field := self._mapped.get(name.rstrip("."))) is None:
            return None
        if field.get("type") == "date" and "date_optional_time" in field.get("format", _DATE_FORMAT):
            return "date"
        return "number" if field.get("type") in _NUMERIC else "other"

    def observe(self, row: Json) -> None:
        routine = self._routine
        for name, value in row.items():
            if type(value) is str and (name in self._text or (name in routine and routine[name](value))):
                continue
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
            self._note(path, Kind.TOO_DEEP if closed else Kind.OBJECT)
            for name, item in () if closed else value.items():
                self._observe(f"{path}.{name}", item)
        elif value is not None:
            self._note(path, _kind(value))

    def _note(self, path: str, kind: Kind) -> None:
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
        if kind not in self._kinds[path]:
            self._kinds[path].add(kind)
            self._journal.append((path, kind))
            if widest := max(self._kinds[path] & _ROUTINE.keys(), default=None):
                self._routine[path] = _ROUTINE[widest]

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
