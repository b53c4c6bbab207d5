"""How to search: the mode, the page, and what to add to the hits."""

from collections.abc import Sequence
from dataclasses import dataclass

from gistbit.errors import InputError
from gistbit.search_templates.templates import Mode
from gistbit.store.schema import Json

MAX_DEPTH = 10_000  # OpenSearch's limit on from + size


@dataclass(frozen=True)
class Options:
    mode: str = Mode.HYBRID
    k: int = 10
    offset: int = 0
    filters: Sequence[str | Json] = ()
    facets: Sequence[str] = ()
    highlight: bool = False
    explain: bool = False
    exclude: str | None = None  # a document's id

    def __post_init__(self) -> None:
        if self.mode not in list(Mode):
            raise InputError(f"There is no mode {self.mode!r}. Choose {', '.join(Mode)}.")
        if isinstance(self.filters, str | dict) or isinstance(self.facets, str):
            raise InputError("Filters and facets are lists, as in filters=['price<=20'], facets=['brand'].")
        if self.k < 1 or self.offset < 0 or self.offset + self.k > MAX_DEPTH:
            raise InputError(
                f"k must be at least 1, the offset at least 0, and their sum at most {MAX_DEPTH:,}."
            )
