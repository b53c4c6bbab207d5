"""Rows of typed columns: a Parquet file, or a pandas DataFrame."""

import sys
from collections.abc import Iterator
from typing import IO, Any

from gistbit.errors import InputError
from gistbit.files import source
from gistbit.files.rows import Numbered, check_distinct

PARQUET_MAGIC = b"PAR1"
_BATCH = 500


def parquet_rows(file: IO[bytes]) -> Iterator[Numbered]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError as error:
        raise InputError("reading Parquet needs pyarrow: pip install 'gistbit[parquet]'") from error
    try:
        size = file.seek(0, 2)
        table = ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        source.check_inflation(size, sum(group.total_byte_size for group in groups), "Save it uncompressed.")
        check_distinct(table.schema_arrow.names)
        # pandas saves an index with no name as a column, and a named one that counts evenly as a note.
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        indexes = (table.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        counters = [index for index in indexes if isinstance(index, dict) and index["name"]]
        batches = table.iter_batches(_BATCH, use_threads=False)
        widened = (_widened(batch.select(names)) for batch in batches)
        rows = (row for batch in widened for row in batch.to_pylist(maps_as_pydicts="lossy"))
        for place, row in enumerate(rows):
            for index in counters:
                row.setdefault(index["name"], index["start"] + place * index["step"])
            yield place + 1, row
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise InputError(f"this cannot be read as Parquet: {error}") from error


def _widened(batch: Any) -> Any:
    """By way of its digits, or the float32 19.99 would become 19.989999771118164."""
    for place, field in enumerate(batch.schema):
        if field.type == "float32":
            batch = batch.set_column(place, field.name, batch[place].cast("string").cast("float64"))
    return batch


def is_frame(value: Any) -> bool:
    """Whoever has a frame has imported pandas."""
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def frame_rows(frame: Any) -> Iterator[Numbered]:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [(name, frame.index.get_level_values(name).to_series()) for name in levels]
    columns += frame.items()
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name, _ in columns
    ]
    check_distinct(names)
    series = [_whole_again(_as_printed(column)) for _, column in columns]
    for start in range(0, len(frame), 20 * _BATCH):
        parts = [column.iloc[start : start + 20 * _BATCH] for column in series]
        values = [part.astype(object).where(part.notna(), None).tolist() for part in parts]
        for number, cells in enumerate(zip(*values, strict=True), start + 1):
            yield number, dict(zip(names, cells, strict=True))


def _as_printed(column: Any) -> Any:
    """JSON has no periods or intervals, and a float32 is widened as in `_widened`."""
    kind = str(getattr(column.dtype, "categories", column).dtype).lower()
    if kind == "float32":
        return column.astype(str).where(column.notna(), None).astype(float)
    return column.map(str, na_action="ignore") if kind.startswith(("period", "interval")) else column


def _whole_again(column: Any) -> Any:
    """pandas turns a column of integers into floats if it has a gap."""
    if column.dtype.kind != "f" or not column.hasnans:
        return column
    present = column.dropna()
    return (
        column.astype("Int64") if ((present.round() == present) & (present.abs() <= 2**53)).all() else column
    )
