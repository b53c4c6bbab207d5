"""What kind of value this is, and the mapping that suits a field with these kinds."""

import re
from datetime import datetime
from enum import IntEnum, auto
from typing import Any

from gistbit.files.rows import ABSENT
from gistbit.files.spellings import PLAIN_DATE, PLAIN_NUMBER
from gistbit.store.schema import MAX_KEYWORD, Json

PROSE_CHARACTERS = 80
_FRACTIONS = "".join(f"[.{'S' * digits}]" for digits in range(9, 0, -1))
DATE_FORMAT = f"strict_date_optional_time||uuuu-MM-dd HH:mm[:ss]{_FRACTIONS}[XXX]"
NUMBER_TYPES = frozenset(
    {"double", "float", "half_float", "scaled_float", "long", "integer", "short", "byte"}
)
KEYWORD = {"type": "keyword", "ignore_above": MAX_KEYWORD}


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
ROUTINE = {
    Kind.INTEGER: re.compile(r"[1-9]\d{0,14}|0", re.ASCII).fullmatch,
    Kind.FRACTION: re.compile(r"-?(?:[1-9]\d{0,14}|0)\.\d{1,20}", re.ASCII).fullmatch,
    Kind.DATE: re.compile(r"[12]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])", re.ASCII).fullmatch,
    Kind.WORD: re.compile(rf".{{0,{PROSE_CHARACTERS}}}").fullmatch,
    Kind.PROSE: re.compile("").match,
}


def kind_of(value: Any) -> Kind:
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


def mapping_of(kinds: set[Kind]) -> Json:
    if kinds == {Kind.OBJECT}:
        return {"type": "object"}
    if kinds & {Kind.OBJECT, Kind.TOO_DEEP}:  # no type takes both objects and plain values, even ""
        return {"type": "object", "enabled": False}
    kinds = kinds - {Kind.ABSENT}
    if Kind.PROSE in kinds:
        return {"type": "text", "fields": {"keyword": KEYWORD}}
    # Doubles for whole numbers too: as a long, a price of 19.99 that is added later would filter as 19.
    if kinds and kinds <= {Kind.INTEGER, Kind.FRACTION}:
        return {"type": "double", "ignore_malformed": True}
    if kinds and kinds <= {Kind.INTEGER, Kind.HUGE}:
        return {"type": "long", "ignore_malformed": True}
    if kinds == {Kind.DATE}:
        return {"type": "date", "format": DATE_FORMAT, "ignore_malformed": True}
    return {"type": "boolean"} if kinds == {Kind.BOOLEAN} else KEYWORD


def all_suit(kinds: set[Kind], field: Json) -> bool:
    """A date with another format than ours may take any kind, such as words or milliseconds."""
    suited = {"double": {Kind.INTEGER, Kind.FRACTION}, "long": {Kind.INTEGER, Kind.HUGE}}
    wanted = {Kind.DATE} if field.get("format") == DATE_FORMAT else suited.get(field.get("type", ""), kinds)
    return kinds - {Kind.ABSENT} <= wanted
