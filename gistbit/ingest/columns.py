"""Which columns hold the text, the id and the label."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import orjson

from gistbit.errors import InputError
from gistbit.files import columnar, spellings
from gistbit.files.rows import BadRow, Numbered, first
from gistbit.progress import notices
from gistbit.store.schema import Json
from gistbit.text.segment import split

OPENSEARCH_ID = "_id"
USUAL_ID = "id"
_ID_LIKE = re.compile(r"(?i:[_ -]id|^sku|^uuid|^key)$|[a-z]I[dD]$")
HEAD = 1_000  # rows that a source is judged by


@dataclass(frozen=True)
class Source:
    """Dicts, or the `numbered` rows of a reader, and what to call them in a message.

    `conventions` settle numbers and dates that can be read in two ways. With None, none is respelled.
    `usual_marks` has the decimal mark that goes with the format, once its reader has found that out.
    `types` has the mappings that its fields had where they come from, by dotted path.
    """

    name: str
    documents: Iterable[Mapping[str, Any]] = ()
    numbered: Iterable[Numbered] = ()
    conventions: Sequence[str] | None = None
    is_file: bool = False
    usual_marks: set[str] = field(default_factory=set)
    types: Mapping[str, Json] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Any) -> "Source":
        """From a Source, an iterable of dicts or a pandas DataFrame."""
        if isinstance(documents, Source):
            return documents
        if columnar.is_frame(documents):
            rows = columnar.frame_rows(documents)
            return cls("the frame", numbered=rows, conventions=(), usual_marks={spellings.DecimalMark.POINT})
        if isinstance(documents, str | bytes | Mapping) or not isinstance(documents, Iterable):
            raise InputError(
                f"Documents are dicts in an iterable, or a DataFrame, not a {type(documents).__name__}."
            )
        return cls("the documents", documents)

    @property
    def rows(self) -> Iterator[Numbered]:
        return chain(self.numbered, enumerate(map(_as_row, self.documents), 1))

    def place(self, number: int) -> str:
        """Of a text file the number is the line, of a JSON array the item, and of a sheet the row."""
        return f"{self.name}:{number}" if self.is_file else f"{self.name}: row {number}"

    def unusable(self, number: int, reason: str) -> InputError:
        return InputError(f"{self.place(number)}: {reason} None of the first rows can be used.")

    def checked(self) -> Iterator[Json]:
        for number, row in self.rows:
            if isinstance(row, BadRow):
                raise InputError(f"{self.place(number)}: {row.reason}")
            yield row

    def peek(self) -> tuple[list[Json], "Source"]:
        """The first good rows, and a source that still has every row."""
        rows = self.rows
        head = first(rows, HEAD, _size)
        good = [row for _, row in head if not isinstance(row, BadRow)]
        if head and not good and isinstance(bad := head[0][1], BadRow):
            raise self.unusable(head[0][0], bad.reason)
        return good, replace(self, documents=(), numbered=chain(head, rows))


def _as_row(document: Any) -> Json | BadRow:
    if type(document) is dict or isinstance(document, Mapping):
        return dict(document)
    return BadRow(f"it is a {type(document).__name__}, not a dict of fields.", document)


def _size(row: Numbered) -> int:
    try:
        return len(orjson.dumps(row, str))
    except TypeError:  # rare, so it may count as large
        return 2**18


@dataclass(frozen=True)
class Columns:
    text: Sequence[str]
    id: str | None = None
    id_is_guessed: bool = False
    label: str | None = None

    @property
    def required(self) -> list[str]:
        return [name for name in (*self.text, None if self.id_is_guessed else self.id, self.label) if name]


def names_in(rows: Iterable[Json]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def listing(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:30])) + (", ..." if len(names) > 30 else "")


def missing(source: str, column: str, names: Sequence[str]) -> InputError:
    return InputError(f"{source}: no row has a column {column!r}. The columns are {listing(names)}.")


def choose_text(head: list[Json], source: str, excluded: Sequence[str | None] = ()) -> str:
    """The one column that plainly holds the texts."""
    names = names_in(head)
    strings = [
        name
        for name in names
        if name not in (*excluded, OPENSEARCH_ID, USUAL_ID) and any(_has_words(row.get(name)) for row in head)
    ]
    choices = [
        name
        for name in strings
        if _is_prose([text for row in head if isinstance(text := row.get(name), str)], len(head))
    ] or strings
    if len(choices) != 1:
        raise InputError(
            f"{source}: say which column holds the text, with --text. The columns are {listing(names)}."
        )
    if len(names) > 1:
        notices.info("Taking the text from column %r.", choices[0])
    return choices[0]


def _has_words(value: Any) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value)) and not spellings.readings(value)


def _is_prose(values: list[str], rows: int) -> bool:
    """Several words, and more varied than a category."""
    words = [len(value.split()) if value.isascii() else len(split(value[:1_000])) for value in values]
    return sum(words) >= 2 * rows and len(set(values)) > rows / 5


def choose(head: list[Json], source: str, text: Sequence[str], id: str | None, label: str | None) -> Columns:
    usual = next((name for name in head[0] if str(name).lower() == USUAL_ID), None)
    text = list(dict.fromkeys(text)) or [choose_text(head, source, (id, label, usual))]
    guess = id is None and all(usual in row and OPENSEARCH_ID not in row for row in head)
    if not (id or guess or OPENSEARCH_ID in head[0]) and (key := _likely_id(head)):
        notices.info("Making ids from each row's content. To take them from column %r, give --id.", key)
    return Columns(text, usual if guess else id, guess, label)


def _likely_id(head: list[Json]) -> str | None:
    """It is only suggested: a `customer_id` may repeat in a later file, whose rows would replace these."""
    named = (name for name in head[0] if _ID_LIKE.search(str(name)))
    return next((name for name in named if len({str(row.get(name)) for row in head}) == len(head)), None)


def by_number(column: str, names: Sequence[str]) -> str:
    """The name in the header, for a column that was asked for by its number."""
    if column in names or not column.isdecimal() or not 1 <= int(column) <= len(names):
        return column
    notices.info("Column %s is %r.", column, names[int(column) - 1])
    return names[int(column) - 1]
