"""Choose the cells whose documents a search scores. It never depends on the page, so pages join up."""

from collections.abc import Callable

from gistbit.hashing.cells import Cells
from gistbit.hashing.codes import Codes
from gistbit.store import schema
from gistbit.store.schema import Json

CANDIDATES = 10_000  # trades recall for time; enough to fill the deepest page
SCORE_ALL = 20_000  # up to this many documents, scoring them all takes a few milliseconds
_WIDENING = 3


def nearest(cells: Cells, code: Codes, documents: int) -> list[str] | None:
    """The nearest cells that should hold CANDIDATES of these documents, or None to score them all."""
    if documents <= SCORE_ALL:
        return None
    return [schema.cell_name(cell) for cell in cells.nearest(code, CANDIDATES / documents).tolist()]


def counted(
    cells: Cells, code: Codes, documents: int, count: Callable[[list[Json], int], int]
) -> list[str] | None:
    """As `nearest`, for a filter, which may leave the nearest cells empty: widen until enough documents pass.

    `count` takes further clauses and a limit, and counts the documents that pass up to that limit.
    """
    if documents <= SCORE_ALL or count([], SCORE_ALL + 1) <= SCORE_ALL:
        return None
    while names := nearest(cells, code, documents := documents // _WIDENING):
        if count([{"terms": {schema.CELL: names}}], CANDIDATES) >= CANDIDATES:
            return names
    return None
