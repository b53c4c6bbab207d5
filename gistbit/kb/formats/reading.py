"""From a knowledge file of any format to edges."""

from collections.abc import Iterator
from pathlib import Path

from gistbit.errors import InputError
from gistbit.files import source
from gistbit.kb.edges import Edge
from gistbit.kb.formats import cells, choice
from gistbit.kb.formats.choice import Format
from gistbit.progress import notices


def read_edges(path: str | Path, format: Format | None = None) -> Iterator[Edge]:
    """The edges of a file, or of standard input for `-`. Repeats are not merged."""
    source.check_exists(path)
    return _edges(path, format)


def _edges(path: str | Path, given: Format | None) -> Iterator[Edge]:
    with source.opened(path) as file:
        head, lines = source.peek(file)
        if not head.strip():
            raise InputError("the file is empty.")
        format = given or choice.for_reading(source.suffix(path), head, lines)
        edges = filter(cells.says_something, choice.MODULES[format].read(file))
        if (first := next(edges, None)) is None:
            raise InputError(f"read as {format}, it has no edges. If its format is another, give --format.")
        # A file with no header can be read backwards, and only its owner can tell.
        if not given and format in (Format.PROBASE, Format.SOLR):
            notices.info("Reading %s as %s: %r %s %r.", source.display_name(path), format, *first[:3])
        yield first
        yield from edges
