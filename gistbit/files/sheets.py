"""Write a table that a spreadsheet opens as it is: accents whole, and no text run as a formula."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from gistbit.errors import InputError
from gistbit.files import output, source
from gistbit.text.normalize import mend

_SIGNED_NUMBER = re.compile(r"[-+]([$€£]?[\d.,' ]+([eE][-+]?\d+)? ?[%$€£]?)?")


def check_target(path: str | Path, *inputs: str | Path) -> None:
    """Before the work whose result is to go there."""
    if str(path) == output.STDOUT:
        return
    if source.suffix(path) not in (".csv", ".tsv") or not Path(path).parent.is_dir() or Path(path).is_dir():
        raise InputError(f"The output must be a .csv or .tsv file in a folder that exists, not {path}.")
    if Path(path).exists() and any(Path(one).exists() and Path(path).samefile(one) for one in inputs):
        raise InputError(f"The output would overwrite the input {path}. Name another file.")


def writer(file: IO[str], suffix: str, ending: str = "\r\n") -> Any:
    """Only the characters of the `ending` get a cell quoted, and a lone carriage return ends a row too."""
    if suffix == ".csv":
        file.write("\ufeff")  # or Excel garbles every accent
    return csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",", lineterminator=ending)


def write(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with output.created(path) as file:
        table = writer(file, source.suffix(path))
        table.writerow(name if re.fullmatch(r"@\w+", name) else _cell(name) for name in map(str, header))
        table.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("=", "+", "-", "@")) and not _SIGNED_NUMBER.fullmatch(value):
        value = f"'{value}"
    return value if value.isascii() else mend(value)
