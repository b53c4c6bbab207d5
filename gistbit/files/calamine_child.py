"""A program that turns the workbook on its standard input into JSON Lines, under a cap on memory.

Calamine holds a whole sheet, with a copy of a shared string in every cell that uses it, so a small file can
ask for any amount of memory. It runs apart, where that can be capped, and imports nothing of gistbit.

Arguments: the cap in bytes, and maybe a sheet's name. A line of output is a sheet's name, or [number, cells].
"""

import io
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from typing import Any
from xml.etree import ElementTree

import orjson
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

_STYLES = "xl/styles.xml"
_MASK = re.compile(r"0[0 -]*0")  # a number format such as 000 or 00000-0000


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):  # spreadsheets show 15 digits, and have no integers
        return int(value) if value.is_integer() and abs(value) < 2**53 else float(f"{value:.15g}")
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, timedelta) else value


def _masks(book: zipfile.ZipFile) -> dict[str, str]:
    """The formats that show the number 7 as the code 007, by the style's number."""
    styles = ElementTree.fromstring(book.read(_STYLES))
    codes = {
        format.get("numFmtId"): re.sub(r'[\\"]', "", format.get("formatCode", ""))
        for format in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): code for number, code in enumerate(used) if _MASK.fullmatch(code)}


def _part(book: zipfile.ZipFile, name: str) -> str:
    """Where in the archive a sheet is."""
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    link = next(
        value
        for sheet in sheets
        if sheet.get("name") == name
        for key, value in sheet.items()
        if key.endswith("}id")
    )
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(item.get("Target", "") for item in links if item.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _masked_cells(data: io.BytesIO, name: str) -> dict[tuple[int, int], str]:
    """The mask of each cell of an xlsx sheet that has one, by row and column. Calamine tells no formats."""
    found: dict[tuple[int, int], str] = {}
    if not zipfile.is_zipfile(data) or _STYLES not in (book := zipfile.ZipFile(data)).namelist():
        return found
    if masks := _masks(book):
        for _, element in ElementTree.iterparse(book.open(_part(book, name))):
            place = re.fullmatch(r"([A-Z]+)(\d+)", element.get("r", ""))
            if place and (mask := masks.get(element.get("s", "0"))):
                column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(place[1][::-1]))
                found[int(place[2]), column] = mask
            element.clear()
    return found


def _as_shown(value: Any, mask: str | None) -> Any:
    if not mask or type(value) is not int or not 0 <= value < 10 ** mask.count("0"):
        return value
    return mask.replace("0", "{}").format(*str(value).zfill(mask.count("0")))


def _lines(data: bytes, wanted: list[str]) -> Iterator[Any]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    if wanted and wanted[0] not in book.sheet_names:
        raise LookupError(
            f"there is no sheet {wanted[0]!r}. The sheets are {', '.join(map(repr, book.sheet_names))}"
        )
    for name in wanted or [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]:
        sheet = book.get_sheet_by_name(name)
        if not sheet.start:
            continue
        masks = _masked_cells(io.BytesIO(data), name)
        yield name
        for number, values in enumerate(sheet.iter_rows(), 1):
            cells = list(map(_cell, values))
            if masks:
                columns = enumerate(cells, sheet.start[1] + 1)
                cells = [_as_shown(cell, masks.get((number, column))) for column, cell in columns]
            if cells.count("") < len(cells):
                yield number, cells


def main(cap: str, *wanted: str) -> None:
    with suppress(ImportError, ValueError):  # Windows has no such cap, and macOS refuses it
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (int(cap), int(cap)))
    try:
        for line in _lines(sys.stdin.buffer.read(), list(wanted)):
            sys.stdout.buffer.write(orjson.dumps(line) + b"\n")
    except LookupError as error:
        sys.exit(str(error))
    except Exception as error:
        sys.exit(f"this cannot be read as a workbook: {error!r}")


if __name__ == "__main__":
    main(*sys.argv[1:])
