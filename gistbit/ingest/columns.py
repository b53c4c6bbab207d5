"""Which columns hold the text, the id and the label."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from statistics import fmean
from typing import Any

from gistbit.errors import InputError
from gistbit.progress import notices
from gistbit.store.schema import Json, text_of
from gistbit.text.segment import split

OPENSEARCH_ID = "_id"
USUAL_ID = "id"
_HEAD = 1_000


@dataclass(frozen=True)
class Source:
    """Rows, and what to call them in a message."""

    name: str
    rows: Iterable[Mapping[str, Any]]

    @classmethod
    def of(cls, documents: Any) -> "Source":
        """From a Source, an iterable of dicts or a pandas DataFrame."""
        return documents if isinstance(documents, Source) else cls("the documents", documents)

    def checked(self) -> Iterator[Json]:
        for number, row in enumerate(self.rows, 1):
            if type(row) is not dict and not isinstance(row, Mapping):
                raise InputError(
                    f"{self.name}: row {number} is a {type(row).__name__}, not a dict of fields."
                )
            yield dict(row)

    def peek(self) -> tuple[list[Json], "Source"]:
        """The first rows, and a source that still has them."""
        rows = self.checked()
        head = list(islice(rows, _HEAD))
        return head, Source(self.name, chain(head, rows))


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
        if name not in (*excluded, OPENSEARCH_ID, USUAL_ID)
        and any(isinstance(value := row.get(name), str) and any(map(str.isalpha, value)) for row in head)
    ]
    choices = [name for name in strings if _is_prose([text_of(row, [name]) for row in head])] or strings
    if len(choices) != 1:
        raise InputError(
            f"{source}: say which column holds the text, with --text. The columns are {listing(names)}."
        )
    if len(names) > 1:
        notices.info("Taking the text from column %r.", choices[0])
    return choices[0]


def _is_prose(values: list[str]) -> bool:
    """Several words, and more varied than a category."""
    words = [len(value.split()) if value.isascii() else len(split(value)) for value in values]
    return fmean(words) >= 2 and len(set(values)) > len(values) / 5


def choose(head: list[Json], source: str, text: Sequence[str], id: str | None, label: str | None) -> Columns:
    text = list(dict.fromkeys(text)) or [choose_text(head, source, (id, label))]
    guess = id is None and all(USUAL_ID in row and OPENSEARCH_ID not in row for row in head)
    return Columns(text, USUAL_ID if guess else id, guess, label)
