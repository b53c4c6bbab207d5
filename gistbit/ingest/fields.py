"""Map the user's fields from all of their values, so that they filter and facet."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gistbit.errors import InputError
from gistbit.ingest.kinds import (
    DATE_FORMAT,
    KEYWORD,
    NUMBER_TYPES,
    ROUTINE,
    Kind,
    all_suit,
    kind_of,
    mapping_of,
)
from gistbit.store import schema
from gistbit.store.schema import Json

MAX_FIELDS = 900  # OpenSearch allows 1,000, counting ours
MAX_DEPTH = 16  # OpenSearch allows 20; what is deeper is stored and not indexed
RESERVED = frozenset(
    {schema.OBJECT, "_index", "_source", "_routing", "_version", "_seq_no", "_primary_term"}
    | {"_field_names", "_ignored", "_doc_count", "_nested_path", "_data_stream_timestamp"}
)


def _is_closed(field: Json) -> bool:
    """What is inside it gets no mapping of its own: the `lat` and `lon` of a geo_point, say."""
    return field.get("enabled") is False or not schema.holds_fields(field)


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
        if field.get("type") == "date" and "date_optional_time" in field.get("format", DATE_FORMAT):
            return "date"
        return "number" if field.get("type") in NUMBER_TYPES else "other"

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
            closed = _is_closed(self._mapped.get(path, {})) or path.count(".") >= MAX_DEPTH
            self._note(path, Kind.TOO_DEEP if closed else Kind.OBJECT)
            for name, item in () if closed else value.items():
                self._observe(f"{path}.{name}", item)
        elif value is not None:
            self._note(path, kind_of(value))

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
            if widest := max(self._kinds[path] & ROUTINE.keys(), default=None):
                self._routine[path] = ROUTINE[widest]

    def misfits(self) -> list[str]:
        """Mapped numbers and dates that now have other values too. Those are stored, and do not filter."""
        return [
            path for path, kinds in self._kinds.items() if not all_suit(kinds, self._mapped.get(path, {}))
        ]

    def properties(self) -> Json:
        """The mapping of the fields that have none yet, by dotted path."""
        kinds: dict[str, set[Kind]] = {}
        for path, seen in self._kinds.items():
            parts = path.rstrip(".").split(".")  # as OpenSearch reads a name such as `Order No.`
            kinds.setdefault(".".join(parts), set()).update(seen)
            for length in range(1, len(parts)):
                kinds.setdefault(".".join(parts[:length]), set()).add(Kind.OBJECT)
        fields = {path: mapping_of(seen) for path, seen in kinds.items()}
        for path in self._text:
            fields[path.rstrip(".")] = {
                "type": "text",
                "analyzer": "gistbit",
                "search_analyzer": "gistbit_query",
            }
            if len(self._text) > 1:  # one of several, such as a brand, may serve as a facet too
                fields[path.rstrip(".")]["fields"] = {"keyword": KEYWORD}
        closed = tuple(
            f"{path}." for path, field in {**fields, **self._mapped}.items() if field.get("enabled") is False
        )
        return {
            path: field
            for path, field in fields.items()
            if path not in self._mapped and not path.startswith(closed) and field != {"type": "object"}
        }
