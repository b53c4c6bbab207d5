"""Read all input to a temporary file before anything is written.

Bad input then stops a run while the cluster is untouched, the mapping rests on every value, and the fit gets
a fair sample of a stream. Memory grows by some 20 bytes a row, to number the rows that repeat.
"""

import base64
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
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


class Spool:
    def __init__(self, columns: Columns, survey: FieldSurvey) -> None:
        self.columns = columns
        self.survey = survey
        self._file = tempfile.TemporaryFile(dir=settings.private_folder("tmp"))  # noqa: SIM115 (closed in __exit__)
        self._has_text = bytearray()
        self._copies = np.empty(0, np.uint32)  # equal rows before this one, within its source
        self._given_ids = array("Q")
        self._content_ids_only = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._has_text)

    @property
    def texts(self) -> int:
        return self._has_text.count(1)

    @property
    def rows_without_id(self) -> int:
        return len(self) - len(self._given_ids)

    @property
    def repeated_ids(self) -> int:
        return int(np.count_nonzero(_occurrences(self._given_ids)))

    def use_content_ids(self) -> None:
        self._content_ids_only = True
        self._given_ids = array("Q")

    def fill(self, sources: Sequence[Source]) -> None:
        for source in sources:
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
                contents.append(xxh3_64_intdigest(self._write(row)))
            except InputError as error:
                raise InputError(f"{source.name}: row {number}: {error}") from error
            if number % BATCH == 0:
                advance(BATCH)
        advance(len(contents) % BATCH)
        if contents and unseen:
            raise missing(source.name, unseen[0], list(names))
        self._copies = np.concatenate([self._copies, _occurrences(contents)])

    def _write(self, row: Json) -> bytes:
        if id := given_id(row, self.columns):
            self._given_ids.append(xxh3_64_intdigest(id.encode()))
            row.pop(OPENSEARCH_ID, None)
        source = to_json(row)
        row = orjson.loads(source)  # as OpenSearch will see it: dates as strings, NaN as null
        self.survey.observe(row)
        text = text_of(row, self.columns.text)
        label = scalar(row, self.columns.label).strip() if self.columns.label else ""
        self._has_text.append(bool(text))
        self._file.write(b"%b\t%b\n" % (orjson.dumps([id, text, label]), source))
        return source

    def _record(self, line: bytes, copy: int) -> Record:
        head, _, source = line[:-1].partition(b"\t")
        id, text, label = orjson.loads(head)
        if not id or self._content_ids_only:
            # Letters and digits only: an id that starts with `-` would read as an option in a shell.
            id = base64.b64encode(xxh3_128_digest(source)[:9], b"aZ").decode() + (
                f"-{copy + 1}" if copy else ""
            )
        return Record(id, text, label, source)

    def batches(self) -> Iterator[list[Record]]:
        self._file.seek(0)
        batch, size = [], 0
        for line, copy in zip(self._file, self._copies.data, strict=True):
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
