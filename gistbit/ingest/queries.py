"""Read a file of queries, in any format that documents may have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gistbit.errors import InputError
from gistbit.files.rows import MAX_QUERY
from gistbit.ingest import columns, readers
from gistbit.ingest.records import scalar
from gistbit.store.schema import text_of, values_at

_TEXT_NAMES = ("query", "text")
ID_NAMES = ("_id", "id", "qid", "query_id", "query-id")


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    label: str = ""


def read_questions(
    path: str | Path, text: str | None = None, label: str | None = None, likely: Sequence[str] = ()
) -> Iterator[Question]:
    """With no `text` column named: `query`, `text`, one of `likely`, or the one plain choice.

    A query with no id goes by its number, from 1.
    """
    required = [name for name in (text, label) if name]
    options = readers.ReadOptions(columns=required, likely=[*_TEXT_NAMES, *likely])
    head, source = readers.source_of(path, options).peek()
    if not head:
        raise InputError(f"{source.name} has no queries.")
    names = columns.names_in(head)
    text, label = (name and columns.by_number(name, names) for name in (text, label))
    for name in filter(None, (text, label)):
        if not any(values_at(row, name) for row in head):
            raise columns.missing(source.name, name, names)
    usual = (name for name in (*_TEXT_NAMES, *likely) if name in names)
    text = text or next(usual, None) or columns.choose_text(head, source.name, [label, *ID_NAMES])
    # With no header, `id <tab> text` is the custom.
    id = next((name for name in (*ID_NAMES, "1") if name in names and name not in (text, label)), None)
    for number, row in enumerate(source.checked(), 1):
        if len(query := text_of(row, [text])) > MAX_QUERY:
            raise InputError(f"{source.name}: query {number} is longer than {MAX_QUERY:,} characters.")
        yield Question(
            scalar(row, id) if id else str(number),
            query,
            scalar(row, label).strip() if label else "",
        )
