"""Settle from a whole column how its numbers or dates are written, and give them their plain form."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache

from gistbit.errors import InputError
from gistbit.files import spellings
from gistbit.files.rows import ABSENT
from gistbit.files.spellings import PLAIN_DATE, PLAIN_NUMBER, DateOrder, DecimalMark, Readings
from gistbit.ingest.columns import Source
from gistbit.ingest.fields import FieldSurvey
from gistbit.progress import notices
from gistbit.store.schema import Json

# Not 1.234, which may be thousands.
_UNDOUBTED = re.compile(rf"(?!-?[1-9]\d{{0,2}}\.\d{{3}}$)(?:{PLAIN_NUMBER.pattern})", re.ASCII)
# These can be read as numbers or dates, but a column with nothing else in it more likely holds codes.
_CODE = re.compile(
    r"\(\d+\)|\d+-"  # (2019), 2019-
    r"|\d\d\d?([ .,]\d{3}){2,}"  # a phone number, an IP address
    r"|[1-9]\d*(\.[1-9]\d?){2}"  # a version
    r"|\d\d?[/.]\d\d?[/.]\d\d"  # sizes, or a date that may as well start with its year
)
_PAIR = re.compile(r"(0|[1-9]\d*),(0|[1-9]\d*)")  # a list of two, unless the file has decimal commas
_PATIENCE = 20  # words, after which a column that has mostly words is no longer looked at
_readings = lru_cache(2**14)(spellings.readings)


@dataclass
class _Column:
    holds_dates: bool | None  # as the mapping has it, or None if the values are to decide
    numbers: int = 0
    dates: int = 0
    words: int = 0
    codes: int = 0  # among the numbers and dates
    pair: str = ""  # the first value that is a number only with a decimal comma, and may be a list
    shows_comma: bool = False  # by a value that cannot be a list
    first_word: tuple[int, str] = (0, "")
    conventions: set[str] = field(default_factory=set)  # each has a value that no other can have written
    currencies: set[str] = field(default_factory=set)
    doubtful: tuple[int, str, Readings] | None = None
    examples: dict[str, str] = field(default_factory=dict)  # by convention, a value that it would change

    @property
    def is_words(self) -> bool:
        return self.holds_dates is None and self.words > self.numbers + self.dates

    def read(self, text: str) -> Readings | None:
        found = _readings(text) if len(text) <= spellings.LONGEST else None
        return found if found and self.holds_dates in (None, found.is_date) else None

    def observe(self, number: int, text: str) -> None:
        if _UNDOUBTED.fullmatch(text):
            self.numbers += 1
            if "." in text:
                self.conventions.add(DecimalMark.POINT)
        elif PLAIN_DATE.fullmatch(text):
            self.dates += 1
        elif found := self.read(text):
            self.dates += found.is_date
            self.numbers += not found.is_date
            self.codes += bool(_CODE.fullmatch(text.strip()))
            self.currencies.add(found.currency)
            if len(found.plain) == 1:
                self.conventions.update(found.plain)
                if DecimalMark.COMMA in found.plain and _PAIR.fullmatch(text):
                    self.pair = self.pair or text
                elif DecimalMark.COMMA in found.plain:
                    self.shows_comma = True
            elif not self.doubtful and len(set(found.plain.values())) > 1:
                self.doubtful = number, text, found
            for convention, plain in found.plain.items():
                if plain != text:
                    self.examples.setdefault(convention, text)
        elif text.strip().lower() not in ABSENT:
            self.words += 1
            self.first_word = self.first_word if self.words > 1 else (number, text)

    def plain(self, text: str, convention: str) -> str:
        if PLAIN_DATE.fullmatch(text) or not (found := self.read(text)):
            return text
        return found.plain.get(convention) or next(iter(found.plain.values()))


class Respeller:
    """For one source: `observe` each row, `settle`, and if that says so, `apply` to each row."""

    def __init__(self, source: Source, survey: FieldSurvey, as_typed: Collection[str | None]) -> None:
        self._source = source
        self._survey = survey
        self._ignored = set(as_typed)
        self._columns: dict[str, _Column] = {}
        self._settled: dict[str, str] = {}

    def observe(self, number: int, row: Json) -> None:
        for name, value in row.items():
            if name in self._ignored or not (column := self._columns.get(name) or self._start(name)):
                continue
            if type(value) is str:
                column.observe(number, value)
                if column.words > _PATIENCE and column.is_words:
                    self._ignored.add(name)
                    del self._columns[name]
            elif type(value) in (int, float):
                column.numbers += 1

    def _start(self, name: str) -> _Column | None:
        """A field that is mapped as words, or with a date format of the user's, stays as it is typed."""
        kind = self._survey.plain_kind(name)
        if kind not in (None, "number", "date"):
            self._ignored.add(name)
            return None
        return self._columns.setdefault(name, _Column(kind == "date" if kind else None))

    def settle(self) -> bool:
        """Whether any value is to change."""
        columns = {
            name: column for name, column in self._columns.items() if self._is_of_one_kind(name, column)
        }
        has_points = self._has_points(columns.values())
        for name, column in columns.items():
            if self._may_hold_lists(name, column):
                continue
            convention = self._convention(name, column, has_points)
            changed = [text for text in column.examples.values() if column.plain(text, convention) != text]
            if changed:
                self._settled[name] = convention
                notices.info(
                    "Reading %r in column %r as %s, and the others alike.",
                    changed[0],
                    name,
                    column.plain(changed[0], convention),
                )
        return bool(self._settled)

    def _is_of_one_kind(self, name: str, column: _Column) -> bool:
        if len(currencies := sorted(column.currencies - {""})) > 1:
            notices.warning("Column %r has both %s and %s, so it stays as typed.", name, *currencies[:2])
            return False
        if column.holds_dates is not None:
            return True
        is_told = column.examples.keys() & set(self._source.conventions or ()) & set(DateOrder)
        if not column.words and column.codes == column.numbers + column.dates > 0 and not is_told:
            notices.warning(
                "Column %r may hold codes, such as %r, so it stays as typed. If it holds %s, give %s.",
                name,
                next(iter(column.examples.values())),
                "dates" if column.dates else "numbers",
                self._remedy("--dates" if column.dates else None),
            )
            return False
        if 0 < column.words <= max(column.numbers, column.dates) / 4:
            number, word = column.first_word
            notices.warning(
                "%s: %r is no %s, so column %r holds words, which < and > cannot compare. "
                "Mend it, or give the column's type in a mapping.",
                self._source.place(number),
                word[:60],
                "date" if column.dates > column.numbers else "number",
                name,
            )
        return not column.words and not (column.numbers and column.dates)

    def _may_hold_lists(self, name: str, column: _Column) -> bool:
        """`1,2` is a number only if something else speaks for a decimal comma."""
        marks = {*self._source.usual_marks, *(self._source.conventions or ())}
        if not column.pair or column.holds_dates is not None or DecimalMark.COMMA in marks:
            return False
        if any(other.shows_comma for other in self._columns.values()):
            return False
        notices.warning(
            "Column %r may hold lists, such as %r, so it stays as typed. If it holds numbers, give %s.",
            name,
            column.pair,
            self._remedy("--decimal comma"),
        )
        return True

    def _remedy(self, option: str | None) -> str:
        return option if option and self._source.is_file else "its type in a mapping"

    def _has_points(self, columns: Collection[_Column]) -> bool:
        """Nothing speaks for a decimal comma, and a column shows a point or all is plain as it stands."""
        marks = {mark for column in columns for mark in column.conventions}
        usual = self._source.usual_marks
        is_plain = all(column.examples.keys() <= {DecimalMark.COMMA} for column in columns)
        return DecimalMark.COMMA not in marks | usual and (
            DecimalMark.POINT in marks or (DecimalMark.POINT in usual and is_plain)
        )

    def _convention(self, name: str, column: _Column, has_points: bool) -> str:
        if not column.doubtful:
            return ""
        number, text, found = column.doubtful
        told = found.plain.keys() & set(self._source.conventions or ())
        seen = found.plain.keys() & column.conventions
        if len(told or seen) == 1:
            return min(told or seen)
        if has_points and not found.is_date:
            return DecimalMark.POINT
        options = " or ".join(f"{'--dates' if found.is_date else '--decimal'} {way}" for way in found.plain)
        remedy = f"Say which with {options}" if self._source.is_file else "Convert the column in pandas"
        raise InputError(
            f"{self._source.place(number)}: {text!r} in column {name!r} may be "
            f"{' or '.join(found.plain.values())}, and the other rows do not settle it. "
            f"{remedy}, or keep it as typed by mapping it as a keyword."
        )

    def apply(self, row: Json) -> Json:
        for name, convention in self._settled.items():
            if type(value := row.get(name)) is str:
                row[name] = self._columns[name].plain(value, convention)
        return row
