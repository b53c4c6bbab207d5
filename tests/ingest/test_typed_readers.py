"""Workbooks, Parquet files and pandas frames."""

import gzip
import subprocess
import sys
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from gistbit.errors import InputError
from gistbit.files import source, workbooks
from gistbit.ingest.queries import Question, read_questions
from tests.ingest.spooling import spooled, written

TABLE = [
    ["id", "title", "price", "day", "new"],
    ["007", "Red shoes", 1.234, date(2024, 3, 1), True],
    [8, "Blue hat", 20, datetime(2024, 3, 2, 10, 30), False],
]
ROWS = [
    {"id": "007", "title": "Red shoes", "price": 1.234, "day": "2024-03-01", "new": True},
    {"id": 8, "title": "Blue hat", "price": 20, "day": "2024-03-02T10:30:00", "new": False},
]


@pytest.fixture
def workbook(tmp_path):
    def write(corner=(0, 0), **sheets):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, cells in enumerate(rows, corner[0]):
                    sheet.write_row(number, corner[1], cells)
        return tmp_path / "a.xlsx"

    return write


def test_a_sheet_keeps_its_types_wherever_its_table_stands(workbook, tmp_path):
    clean = spooled(workbook(Empty=[], Data=TABLE), id="id")
    assert (clean.ids, clean.rows) == (["007", "8"], ROWS)
    path = workbook((2, 1), Data=[["Our shop"], [], *TABLE, ["", "No id"], [], ["Total", "", 21.234]])
    untidy = spooled(written(tmp_path / "zipped", gzip.compress(path.read_bytes())), id="id")
    assert (untidy.rows, [entry["line"] for entry in untidy.rejected]) == (ROWS, [8])


def test_a_number_that_is_shown_with_zeros_is_a_code(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet()
        sheet.write_row("B3", ["title", "id", "zip", "price"])
        sheet.write("B4", "Hat")
        for cell, mask in (("C4", "000"), ("D4", "00000\\-0000"), ("E4", "0.00")):
            sheet.write(cell, 7, book.add_format({"num_format": mask}))
    assert spooled(tmp_path / "a.xlsx").rows == [
        {"title": "Hat", "id": "007", "zip": "00000-0007", "price": 7}
    ]


def test_of_several_sheets_the_one_with_the_columns_is_read(workbook):
    assert spooled(workbook(Notes=[["Read me"]], Data=TABLE)).rows == ROWS
    path = workbook(North=TABLE, South=TABLE[:2])
    with pytest.raises(InputError, match=r"'North', 'South'\. Name one with --sheet"):
        spooled(path)
    with pytest.raises(InputError, match=r"no sheet 'East'\. The sheets are 'North', 'South'"):
        spooled(path, sheet="East")
    assert spooled(path, sheet="South").rows == ROWS[:1]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_a_sheet_that_would_fill_the_memory_is_refused(workbook, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_MEMORY", 2**28)
    with pytest.raises(InputError, match="too large to read"):
        spooled(workbook(Data=[["a" * 32_000] * 100] * 100))


def test_a_stray_cell_far_from_the_table_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "title")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="stray cell"):
        spooled(tmp_path / "a.xlsx")


def test_a_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "FREE_INFLATION", 10**6)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10**7)
    pq.write_table(pa.table({"title": ["a" * 10**7]}), tmp_path / "a.parquet", compression="zstd")
    for name in ("a.xlsx", "a.parquet"):
        with pytest.raises(InputError, match="unpacks to over 200 times"):
            spooled(tmp_path / name)


def test_parquet_values_become_their_json(tmp_path):
    row = {"id": 7.0, "title": "Hat", "price": Decimal("1.10"), "day": date(2024, 3, 1), "raw": b"\0"}
    row |= {"size": {"cm": [1, 2]}, "wait": timedelta(hours=1), "gap": np.nan}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
    result = spooled(tmp_path / "a.parquet", id="id")
    assert result.ids == ["7"]
    assert result.rows == [
        row | {"price": 1.1, "day": "2024-03-01", "raw": "AA==", "wait": "1:00:00", "gap": None}
    ]


@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1))
def test_any_text_comes_back_from_parquet_and_frames(tmp_path, titles):
    frame = pd.DataFrame({"title": titles})
    frame.to_parquet(tmp_path / "a.parquet")
    assert (
        spooled(frame).rows == spooled(tmp_path / "a.parquet").rows == [{"title": title} for title in titles]
    )


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(5, 9, 2, name="sku"), pd.Index([5, 7], name="sku"), pd.Index([3, 1])]
)
def test_only_a_named_index_is_a_column(tmp_path, index):
    frame = pd.DataFrame({"title": ["a", "b"]}, index)
    frame.to_parquet(tmp_path / "a.parquet")
    expected = (
        [{"title": "a", "sku": 5}, {"title": "b", "sku": 7}]
        if index.name
        else [{"title": "a"}, {"title": "b"}]
    )
    assert spooled(frame).rows == spooled(tmp_path / "a.parquet").rows == expected


def test_the_gaps_of_a_frame_are_missing_values():
    frame = pd.DataFrame(
        {
            "id": [7, 8, None],
            "title": ["a", None, "c"],
            "count": pd.array([1, pd.NA, 3]),
            "day": pd.to_datetime(["2024-03-01", None, None]),
            "price": ["1.200,5", "3", None],
            "tags": [np.array(["x"], object), [], None],
        }
    )
    result = spooled(frame, id="id")
    assert (result.ids, [entry["line"] for entry in result.rejected]) == (["7", "8"], [3])
    assert repr(result.rows) == repr(
        [
            {
                "id": 7,
                "title": "a",
                "count": 1,
                "day": "2024-03-01T00:00:00",
                "price": "1200.5",
                "tags": ["x"],
            },
            {"id": 8, "title": None, "count": None, "day": None, "price": "3", "tags": []},
        ]
    )
    assert spooled([{"title": "a", "x": pd.NA, "y": pd.NaT}]).rows == [{"title": "a", "x": None, "y": None}]


def test_narrow_floats_and_durations_are_stored_as_they_print(tmp_path):
    prices = np.array([19.99, np.nan], "float32")
    frame = pd.DataFrame({"title": "a", "x": prices, "y": pd.array(prices), "wait": pd.Timedelta(hours=1)})
    frame.to_parquet(tmp_path / "a.parquet")
    expected = [{"title": "a", "x": price, "y": price, "wait": "1:00:00"} for price in (19.99, None)]
    assert spooled(frame).rows == spooled(tmp_path / "a.parquet").rows == expected


def test_periods_and_bins_are_stored_as_they_print():
    months = pd.PeriodIndex(["2024-03", None], freq="M")
    frame = pd.DataFrame({"title": "a", "month": months, "bin": pd.cut([1, 9], [0, 5])})
    assert spooled(frame).rows == [
        {"title": "a", "month": "2024-03", "bin": "(0, 5]"},
        {"title": "a", "month": None, "bin": None},
    ]


def test_ids_that_a_float_has_rounded_are_rejected_and_not_merged(workbook):
    cells = [[10**17 + 1, "a"], [10**17 + 2, "b"], [7, "c"]]
    frame = pd.DataFrame(cells, columns=["id", "title"])
    assert spooled(frame, id="id").ids == [str(id) for id, _ in cells]
    for rounded in (frame.astype({"id": float}), workbook(Data=[["id", "title"], *cells])):
        result = spooled(rounded, id="id")
        assert result.ids == ["7"]
        assert ["Save it as text" in entry["reason"] for entry in result.rejected] == [True, True]


def test_queries_may_come_from_a_workbook_or_parquet(workbook, tmp_path):
    pq.write_table(pa.table({"qid": [7], "query": ["red shoes"]}), tmp_path / "q.parquet")
    for path in (
        workbook(Notes=[["Read me"]], Q=[["qid", "query"], [7, "red shoes"]]),
        tmp_path / "q.parquet",
    ):
        assert list(read_questions(path)) == [Question("7", "red shoes")]


def test_parquet_without_pyarrow_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"gistbit\[parquet\]"):
        spooled(written(tmp_path / "a.parquet", b"PAR1"))


def test_the_command_imports_none_of_their_libraries():
    code = "import sys, gistbit.cli; print({'pandas', 'pyarrow', 'python_calamine'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
