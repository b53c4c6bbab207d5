"""How to search: the mode, the page, and what to add to the hits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gistbit.errors import InputError
from gistbit.search_templates.lexical import conditions
from gistbit.search_templates.templates import Mode
from gistbit.store.schema import Json

MAX_DEPTH = 10_000  # OpenSearch's limit on from + size


def check_weight(weight: float) -> float:
    if not 0 <= weight <= 1:
        raise InputError(f"The weight runs from 0 (words alone) to 1 (the code alone), not {weight}.")
    return weight


@dataclass(frozen=True)
class Options:
    mode: str = Mode.HYBRID
    k: int = 10
    offset: int = 0
    filters: Sequence[str | Json] = ()
    facets: Sequence[str] = ()
    highlight: bool = False
    explain: bool = False
    matching: bool = False  # limit the search to the matching set, as facets do
    lexical: Json | None = None  # the user's own query, in place of our BM25
    weight: float | None = None  # of the code in `hybrid`, from 0 to 1. Default: the index's.
    is_expanded: bool = False  # `lexical` only adds to the query's words, which still make the matching set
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
        if self.lexical is not None and not (isinstance(self.lexical, dict) and len(self.lexical) == 1):
            raise InputError(
                '`lexical` must be one clause of query DSL, such as {"match": {"title": "..."}}.'
            )
        if self.weight is not None:
            check_weight(self.weight)

    @property
    def needs_set(self) -> bool:
        return self.matching or bool(self.facets)

    @cached_property
    def conditions(self) -> list[Json]:
        return conditions(self.lexical)

    @property
    def is_filtered(self) -> bool:
        return bool(self.filters or self.conditions)
