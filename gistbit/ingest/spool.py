"""Read all input to a temporary file before anything is written.

Bad input then stops a run while the cluster is untouched, the mapping rests on every value, and the fit gets
a fair sample of a stream. Memory grows by some 20 bytes a row, to number the rows that repeat.
"""

import base64
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, starmap
from pathlib import Path
from typing import Self

import numpy as np
import orjson
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from gistbit import progress, settings
from gistbit.errors import InputError
from gistbit.ingest.columns import OPENSEARCH_ID, Columns, Source, missing
from gistbit.ingest.fields import FieldSurvey
from gistbit.ingest.records import Record, given_id, scalar, to_json
from gistbit.ingest.rejects import Place, Rejects
from gistbit.store.schema import Json, text_of, values_at
from gistbit.text.bags import places_in_runs

BATCH = 4_000
BATCH_BYTES = 2**22


def _occurrences(keys: "array[int]") -> NDArray[np.uint32]:
    """For each key, how many equal ones came before it."""
    order = np.argsort(np.frombuffer(keys, np.uint64), kind="stable")
    occurrences = np.empty(len(order), np.uint32)
    occurrences[order] = places_in_runs(np.frombuffer(keys, np.uint64)[order])
    return occurrences


def _last_of_each(digests: bytes | bytearray) -> NDArray[np.bool_]:
    """For each 128-bit digest, whether no equal one follows."""
    keys = np.frombuffer(digests, np.uint64).reshape(-1, 2)
    order = np.lexsort(keys.T)
    last = np.ones(len(keys), bool)
    last[order[:-1]] = np.diff(keys[order, 0]).astype(bool) | np.diff(keys[order, 1]).astype(bool)
    return last


class Spool:
    def __init__(self, columns: Columns, survey: FieldSurvey, rejects: Path | None = None) -> None:
        self.columns = columns
        self.survey = survey
        self._rejects = Rejects(rejects)
        self._sources: list[Source] = []
        self._file = tempfile.TemporaryFile(dir=settings.private_folder("tmp"))  # noqa: SIM115 (closed in __exit__)
        self._has_text = bytearray()
        self._copies = np.empty(0, np.uint32)  # equal rows before this one, within its source
        self._given_ids = bytearray()  # their digests
        self._content_ids_only = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._rejects.close()

    def __len__(self) -> int:
        return len(self._has_text)

    @property
    def texts(self) -> int:
        return self._has_text.count(1)

    @property
    def rows_without_id(self) -> int:
        return len(self) - len(self._given_ids) // 16

    @property
    def repeated_ids(self) -> int:
        return int(np.count_nonzero(~_last_of_each(self._given_ids)))

    @property
    def documents(self) -> int:
        """How many records `batches` yields."""
        return int(np.count_nonzero(self._kept))

    @cached_property
    def _kept(self) -> NDArray[np.bool_]:
        """The last row of each id, so that no id is written twice and the order of writes cannot matter."""
        if not self.rows_without_id:
            return _last_of_each(self._given_ids)
        if not self._given_ids and len(self._sources) == 1:  # its equal rows are numbered
            return np.ones(len(self), bool)
        digests = bytearray()
        for record in starmap(self._record, self._lines()):
            digests += xxh3_128_digest(record.id.encode())
        return _last_of_each(digests)

    def reject(self, record: Record, reason: str) -> None:
        source, number = record.place
        place = Place(self._sources[source].name, "row", number)
        self._rejects.add(place, reason, orjson.Fragment(record.source))

    def raise_rejected(self) -> None:
        """Call it last: its message says that the other rows were stored."""
        self._rejects.raise_if_any()

    def use_content_ids(self) -> None:
        self._content_ids_only = True
        self._given_ids.clear()
        vars(self).pop("_kept", None)

    def fill(self, sources: Sequence[Source]) -> None:
        vars(self).pop("_kept", None)
        for source in sources:
            self._sources.append(source)
            with progress.step(f"Reading {source.name}") as advance:
                self._read(source, advance)

    def _read(self, source: Source, advance: progress.Advance) -> None:
        contents, unseen, names = array("Q"), self.columns.required, {}
        for number, row in enumerate(source.checked(), 1):
            if unseen:
                names.update(dict.fromkeys(row))
                unseen = [name for name in unseen if name not in row and not values_at(row, name)]
            if self.columns.id in unseen and number == 1:
                raise missing(source.name, self.columns.id, list(names))
            try:
                contents.append(xxh3_64_intdigest(self._write(row, number)))
            except InputError as error:
                raise InputError(f"{source.name}: row {number}: {error}") from error
            if number % BATCH == 0:
                advance(BATCH)
        advance(len(contents) % BATCH)
        if contents and unseen:
            raise missing(source.name, unseen[0], list(names))
        self._copies = np.concatenate([self._copies, _occurrences(contents)])

    def _write(self, row: Json, number: int) -> bytes:
        if id := given_id(row, self.columns):
            self._given_ids += xxh3_128_digest(id.encode())
            row.pop(OPENSEARCH_ID, None)
        source = to_json(row)
        row = orjson.loads(source)  # as OpenSearch will see it: dates as strings, NaN as null
        self.survey.observe(row)
        text = text_of(row, self.columns.text)
        label = scalar(row, self.columns.label).strip() if self.columns.label else ""
        self._has_text.append(bool(text))
        self._file.write(
            b"%b\t%b\n" % (orjson.dumps([id, text, label, (len(self._sources) - 1, number)]), source)
        )
        return source

    def _record(self, line: bytes, copy: int) -> Record:
        head, _, source = line[:-1].partition(b"\t")
        id, text, label, place = orjson.loads(head)
        if not id or self._content_ids_only:
            # Letters and digits only: an id that starts with `-` would read as an option in a shell.
            id = base64.b64encode(xxh3_128_digest(source)[:9], b"aZ").decode() + (
                f"-{copy + 1}" if copy else ""
            )
        return Record(id, text, label, source, place)

    def _lines(self) -> Iterator[tuple[bytes, int]]:
        self._file.seek(0)
        return zip(self._file, self._copies.data, strict=True)

    def batches(self) -> Iterator[list[Record]]:
        kept = self._kept.data
        batch, size = [], 0
        for line, copy in compress(self._lines(), kept):
            batch.append(self._record(line, copy))
            size += len(line)
            if len(batch) == BATCH or size > BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def sample(self, size: int, max_bytes: int, seed: int) -> list[Record]:
        """Rows with text, drawn evenly from all input, in random order. Long rows make it smaller."""
        rng = np.random.default_rng(seed)
        size = min(size, self.texts, max(max_bytes * len(self) // self._file.seek(0, 2), 1_000))
        chosen = np.zeros(len(self), bool)
        chosen[rng.choice(np.flatnonzero(np.frombuffer(self._has_text, np.uint8)), size, replace=False)] = (
            True
        )
        self._file.seek(0)
        records = [self._record(line, 0)._replace(source=b"") for line in compress(self._file, chosen)]
        return [records[row] for row in rng.permutation(size)]
