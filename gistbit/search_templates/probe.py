"""Choose the cells whose documents a search scores. It never depends on the page, so pages join up."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from gistbit.hashing.cells import Cells
from gistbit.hashing.codes import Codes
from gistbit.search_templates.options import MAX_DEPTH
from gistbit.search_templates.templates import Mode
from gistbit.store.meta import Meta
from gistbit.store.schema import Json

CANDIDATES = 7_000  # trades recall for time
BESIDE_WORDS = 4_000  # in `hybrid`, where the word matches are candidates too
SURE_DEPTH = 3_000  # hits that the nearest cells hold in any mode
ENOUGH_FOR = 1_000_000  # documents. Beyond that, candidates grow as the square root.
SCORE_ALL = 20_000  # up to this many documents, scoring them all takes a few milliseconds
_WIDENING = 3

Search: TypeAlias = Callable[[Json], Awaitable[Json]]


def parameter(names: list[str] | None) -> Json:
    return {"probe": {"cells": names}} if names else {}


def nearest(meta: Meta, cells: Cells, code: Codes, documents: int, mode: str) -> list[str] | None:
    """The nearest cells that should hold enough of these documents, or None to score them all."""
    if documents <= SCORE_ALL:
        return None
    candidates = (BESIDE_WORDS if mode == Mode.HYBRID else CANDIDATES) * max(documents / ENOUGH_FOR, 1) ** 0.5
    return meta.cell_names(cells.nearest(code, candidates / documents).tolist())


async def counted(
    search: Search,
    meta: Meta,
    cells: Cells,
    code: Codes,
    documents: int,
    mode: str,
    conditions: Sequence[Json],
) -> list[str] | None:
    """As `nearest`, for conditions that may leave the nearest cells empty: widen until any page fills."""
    if not await _reach(search, SCORE_ALL + 1, conditions):
        return None
    while names := nearest(meta, cells, code, documents := documents // _WIDENING, mode):
        if await _reach(search, MAX_DEPTH, [*conditions, {"terms": {meta.keyword("cell"): names}}]):
            return names
    return None


async def _reach(search: Search, count: int, conditions: Sequence[Json]) -> bool:
    query = {"bool": {"filter": conditions}}
    response = await search({"query": query, "size": 0, "terminate_after": count, "track_total_hits": count})
    return bool(response["hits"]["total"]["value"] >= count)
