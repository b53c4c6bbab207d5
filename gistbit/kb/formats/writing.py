"""From edges to a knowledge file of any format."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from math import inf
from pathlib import Path

from gistbit.files import output, source
from gistbit.kb.edges import MAX_NAME, Edge
from gistbit.kb.formats import cells, choice
from gistbit.kb.formats.choice import Format
from gistbit.progress import notices

# XML forbids or rewrites these, and they make any other file look binary or marked.
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")


def write_edges(edges: Iterable[Edge], path: str | Path, format: Format | None = None) -> int:
    """Write to a file, or to standard output for `-`. Returns how many of the edges the format could hold."""
    suffix = source.suffix(path)
    format = format or choice.for_writing(suffix)
    module = choice.MODULES[format]
    tally: Counter[str] = Counter()

    def offered() -> Iterator[Edge]:
        for edge in edges:
            tally["offered"] += 1
            if _reads_back(edge):
                yield edge

    def written() -> Iterator[Edge]:
        for edge in module.held(offered()):
            tally["written"] += 1
            for field in module.DROPS:
                tally[field] += getattr(edge, field) != Edge._field_defaults[field]
            yield edge

    with output.created(path) as file:
        module.write(written(), file, suffix)
    losses = [f"the {field}s of {tally[field]:,} edges" for field in module.DROPS if tally[field]]
    if skipped := tally["offered"] - tally["written"]:
        losses.insert(0, f"{skipped:,} of {tally['offered']:,} edges")
    if losses:
        notices.warning("Left out what the %s format cannot hold: %s.", format, ", ".join(losses))
    return tally["written"]


def _reads_back(edge: Edge) -> bool:
    return (
        0 < len(edge.term.strip()) <= MAX_NAME
        and 0 < len(edge.target.strip()) <= MAX_NAME
        and len(edge.sense) <= MAX_NAME
        and edge.weight < inf
        and cells.says_something(edge)
        and not _UNWRITABLE.search(edge.term + edge.target + edge.sense)
    )
