"""Rows that were left out, kept as JSON Lines of {"source", "line", "reason", "row"}."""

import reprlib
import secrets
import shutil
import time
from pathlib import Path
from typing import Any

from gistbit import settings
from gistbit.errors import InputError, RejectedRows
from gistbit.files import output
from gistbit.files.source import scratch
from gistbit.ingest.columns import Source
from gistbit.ingest.records import to_json

_SKETCH = reprlib.Repr()  # of a row that JSON cannot hold
_SKETCH.maxdict = _SKETCH.maxlist = _SKETCH.maxstring = _SKETCH.maxother = 1_000


class Rejects:
    """They wait in a temporary file, so that a run that stores nothing leaves nothing behind."""

    def __init__(self, path: Path | None) -> None:
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise InputError(f"Rejected rows cannot go to {path}. Name a file in a folder that exists.")
        self.count = 0
        self._path = path
        self._first = ""
        self._file = scratch()

    def close(self) -> None:
        self._file.close()

    def add(self, source: Source, number: int, reason: str, row: Any) -> None:
        self.count += 1
        self._first = self._first or f"{source.place(number)}: {reason[:400].rstrip('.')}."
        entry = {"source": source.name, "line": number, "reason": reason}
        try:
            line = to_json(entry | {"row": row})
        except InputError:
            line = to_json(entry | {"row": _SKETCH.repr(row)})
        self._file.write(line + b"\n")

    def raise_if_any(self) -> None:
        if not self.count:
            return
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}.jsonl"
        path = self._path or settings.private_folder("rejects") / name
        self._file.seek(0)
        with output.created(path) as file:
            shutil.copyfileobj(self._file, file.buffer)
        rows = "1 row was" if self.count == 1 else f"{self.count:,} rows were"
        message = f"{rows} rejected, and the others were stored. The first: {self._first} See {path}"
        raise RejectedRows(message, self.count, path)
