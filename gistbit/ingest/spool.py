"""Read all input to a temporary file before anything is written.

A bad file then stops a run while the cluster is untouched, the mapping rests on every value, and the fit gets
a fair sample of a stream. Memory grows by some 20 bytes a row, to find the rows that repeat.
"""

import json
import shutil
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

from gistbit import progress
from gistbit.errors import InputError
from gistbit.files.rows import MAX_ROW, TOO_DEEP, BadRow, too_large
from gistbit.files.source import scratch
from gistbit.ingest.columns import HEAD, OPENSEARCH_ID, Columns, Source, missing
from gistbit.ingest.fields import FieldSurvey
from gistbit.ingest.records import Record, content_id, given_id, scalar, to_json
from gistbit.ingest.rejects import Rejects
from gistbit.ingest.repeats import DIGEST_BYTES, last_of_each, occurrences
from gistbit.ingest.respell import Respeller
from gistbit.store.schema import Json, text_of, values_at

BATCH = 4_000
BATCH_BYTES = 2**22


class Spool:
    def __init__(self, columns: Columns, survey: FieldSurvey, rejects: Path | None = None) -> None:
        self.columns = columns
        self.survey = survey
        self._rejects = Rejects(rejects)
        self._sources: list[Source] = []
        self._file = scratch()
        self._has_text = bytearray()
        self._copies = np.empty(0, np.uint32)  # equal rows before this one, within its source
        self._given_ids = bytearray()  # their digests
        self._contents = array("Q")  # a hash of each row of the source that is being read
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
        return len(self) - len(self._given_ids) // DIGEST_BYTES

    @property
    def repeated_ids(self) -> int:
        return int(np.count_nonzero(~last_of_each(self._given_ids)))

    @property
    def documents(self) -> int:
        """How many records `batches` yields."""
        return int(np.count_nonzero(self._kept))

    @cached_property
    def _kept(self) -> NDArray[np.bool_]:
        """The last row of each id, so that no id is written twice and the order of writes cannot matter."""
        if not self.rows_without_id:
            return last_of_each(self._given_ids)
        if not self._given_ids and len(self._sources) == 1:  # its equal rows are numbered
            return np.ones(len(self), bool)
        digests = bytearray()
        for record in starmap(self._record, self._lines()):
            digests += xxh3_128_digest(record.id.encode())
        return last_of_each(digests)

    def reject(self, record: Record, reason: str) -> None:
        source, number = record.place
        self._rejects.add(self._sources[source], number, reason, orjson.Fragment(record.source))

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
        as_typed = {*self.columns.text, self.columns.id, self.columns.label}
        respeller = Respeller(source, self.survey, as_typed)
        start, mark = self._file.seek(0, 2), self.survey.mark()
        for number, row in self._stored(source, advance):
            if source.conventions is not None:
                respeller.observe(number, row)
        if respeller.settle():
            self.survey.rewind(mark)
            self._write_again(start, respeller)
        self._copies = np.concatenate([self._copies, occurrences(self._contents)])
        del self._contents[:]

    def _stored(self, source: Source, advance: progress.Advance) -> Iterator[tuple[int, Json]]:
        """Write or reject each row, and yield those that were written. A fault that all rows share raises."""
        unseen, names, count = self.columns.required, dict[str, None](), 0
        fault = None
        for count, (number, row) in enumerate(source.rows, 1):
            if not isinstance(row, BadRow):
                if unseen and len(names) < HEAD:
                    names.update(dict.fromkeys(row))
                mark = self.survey.mark()
                try:
                    if unseen:
                        unseen = [name for name in unseen if name not in row and not values_at(row, name)]
                    row = self._write(row, number)
                except (InputError, RecursionError) as error:
                    self.survey.rewind(mark)
                    row = BadRow(str(error) if isinstance(error, InputError) else TOO_DEEP, row)
            if isinstance(row, BadRow):
                self._rejects.add(source, number, *row)
                fault = fault or source.unusable(number, row.reason)
                if count == HEAD and not self._contents:
                    break
            else:
                yield number, row
            if count % BATCH == 0:
                advance(BATCH)
        advance(count % BATCH)
        if names and unseen:
            raise missing(source.name, unseen[0], list(names))
        if fault and not self._contents:
            raise fault

    def _write(self, row: Json, number: int) -> Json | BadRow:
        """Gives the row as OpenSearch will see it: dates as strings, NaN as null."""
        id = given_id(row, self.columns)
        if OPENSEARCH_ID in row:
            row = {name: value for name, value in row.items() if name != OPENSEARCH_ID}
        if len(source := to_json(row)) > MAX_ROW:
            return too_large(source[: 2**12].decode(errors="ignore"))
        stored: Json = orjson.loads(source)
        self.survey.observe(stored)
        text = text_of(stored, self.columns.text)
        label = scalar(stored, self.columns.label).strip() if self.columns.label else ""
        if id:
            self._given_ids += xxh3_128_digest(id.encode())
        self._has_text.append(bool(text))
        self._append(orjson.dumps([id, text, label, (len(self._sources) - 1, number)]), source)
        return stored

    def _append(self, head: bytes, source: bytes) -> None:
        self._contents.append(xxh3_64_intdigest(source))
        self._file.write(b"%b\t%b\n" % (head, source))

    def _write_again(self, start: int, respeller: Respeller) -> None:
        """The rows from the byte `start` on, so that their ids and their mapping rest on the plain forms."""
        with scratch() as written:
            self._file.seek(start)
            shutil.copyfileobj(self._file, written)
            self._file.truncate(self._file.seek(start))
            del self._contents[:]
            written.seek(0)
            decode = json.JSONDecoder(parse_float=orjson.Fragment).decode  # keeps every digit
            for line in written:
                head, _, source = line.partition(b"\t")
                source = to_json(respeller.apply(decode(source.decode())))
                self.survey.observe(orjson.loads(source))
                self._append(head, source)

    def _record(self, line: bytes, copy: int) -> Record:
        head, _, source = line[:-1].partition(b"\t")
        id, text, label, place = orjson.loads(head)
        if not id or self._content_ids_only:
            id = content_id(source, copy)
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
        with_text = np.flatnonzero(np.frombuffer(self._has_text, np.uint8))
        chosen[rng.choice(with_text, size, replace=False)] = True
        self._file.seek(0)
        records = [self._record(line, 0)._replace(source=b"") for line in compress(self._file, chosen)]
        return [records[row] for row in rng.permutation(size)]
