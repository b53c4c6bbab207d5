"""A file of rows to be labelled. Its texts are held in memory, and the rows themselves wait on disk."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

from gistbit import progress
from gistbit.analysis.scores import label_name
from gistbit.errors import InputError
from gistbit.files import sheets
from gistbit.files.source import scratch
from gistbit.ingest import columns, readers
from gistbit.ingest.queries import ID_NAMES
from gistbit.ingest.readers import ReadOptions
from gistbit.ingest.records import scalar
from gistbit.store.schema import Json, text_of, values_at
from gistbit.text.normalize import mend
from gistbit.text.segment import MAX_CHARACTERS

BATCH = 2_000


@dataclass(frozen=True)
class Asked:
    """The columns that were named, and those to take where none was."""

    text: Sequence[str] = ()
    id: str | None = None
    truth: str | None = None
    time: str | None = None
    usual_text: Sequence[str] = ()
    usual_truth: str | None = None


@dataclass
class Rows:
    _kept: IO[bytes] | None
    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    truth: list[str] = field(default_factory=list)  # empty if the file has none
    times: list[str] = field(default_factory=list)
    _names: dict[str, Any] = field(default_factory=dict)

    def write(self, path: str | Path, added: Mapping[str, Sequence[Any]]) -> None:
        """As a table, with these columns after the file's own."""
        header = list(self._names)
        for name in added:
            while name.casefold() in map(str.casefold, header):
                name = f"new_{name}"
            header.append(name)
        more = zip(*added.values(), strict=True)
        cells = ([*map(row.get, self._names), *ours] for row, ours in zip(self._rows(), more, strict=True))
        sheets.write(path, header, cells)

    def _rows(self) -> Iterator[Json]:
        assert self._kept
        self._kept.seek(0)
        with suppress(EOFError):
            while True:
                yield from pickle.load(self._kept)

    def add(self, batch: list[Json], chosen: Asked) -> None:
        for number, row in enumerate(batch, len(self.ids) + 1):
            self.ids.append(scalar(row, chosen.id) if chosen.id else str(number))
            self.texts.append(mend(text_of(row, chosen.text)[:MAX_CHARACTERS]))
        if chosen.truth:
            self.truth += [label_name(scalar(row, chosen.truth)) for row in batch]
        if chosen.time:
            self.times += [scalar(row, chosen.time) for row in batch]
        if self._kept:
            self._names |= dict.fromkeys(columns.names_in(batch))
            pickle.dump(batch, self._kept)


@contextmanager
def read_rows(path: str | Path, asked: Asked, options: ReadOptions, keep: bool) -> Iterator[Rows]:
    """All of them first, so that a bad row stops the run before anything is printed. `write` needs `keep`."""
    named = [*asked.text, *filter(None, (asked.id, asked.truth, asked.time))]
    likely = [*asked.usual_text, *filter(None, [asked.usual_truth]), "text"]
    head, source = readers.source_of(path, replace(options, columns=named, likely=likely)).peek()
    if not head:
        raise InputError(f"{source.name} has no rows.")
    chosen, unread = _choose(head, source.name, asked), source.checked()
    with scratch() as kept:
        rows = Rows(kept if keep else None)
        with progress.step(f"Reading {source.name}"):
            while batch := list(islice(unread, BATCH)):
                rows.add(batch, chosen)
        if not any(rows.texts):
            raise InputError(f"{source.name}: no row has text in {columns.listing(chosen.text)}. Use --text.")
        if asked.truth and not any(rows.truth):
            raise InputError(f"{source.name}: no row has one value in {asked.truth!r}.")
        yield rows


def _choose(head: list[Json], source: str, asked: Asked) -> Asked:
    names = columns.names_in(head)

    def has(column: str) -> bool:
        return column in names or any(values_at(row, column) for row in head)

    def named(column: str) -> str:
        if not has(column := columns.by_number(column, names)):
            raise columns.missing(source, column, names)
        return column

    def usual(wanted: Iterable[str]) -> list[str]:
        spellings = {name.casefold(): name for name in names}
        return list(filter(has, (one if has(one) else spellings.get(one.casefold(), one) for one in wanted)))

    id, truth, time = (column and named(column) for column in (asked.id, asked.truth, asked.time))
    truth = truth or next(iter(usual(filter(None, [asked.usual_truth]))), None)
    text = list(map(named, asked.text)) or usual(asked.usual_text)
    id = id or next((name for name in names if name.lower() in ID_NAMES and name not in text), None)
    return Asked(text or [columns.choose_text(head, source, [id, truth, time])], id, truth, time)
