"""Write rankings into a search, in the form that the rest of the search allows. Pure functions of JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from gistbit.gateway import clauses
from gistbit.gateway.clauses import Place, Role
from gistbit.gateway.ranking import Ranking
from gistbit.search_templates.lexical import keys, without_inner_hits
from gistbit.store.schema import Json, as_list

_BY_SCORE = ("_score", {"_score": "desc"}, {"_score": {"order": "desc"}})
# OpenSearch refuses a rescore with some of these, and the others see only the scores before it.
_NO_RESCORE = ("collapse", "search_after", "min_score", "indices_boost")
_TRUE = ("", "true")


@dataclass(frozen=True)
class Shape:
    """What a search wants of its main query."""

    role: Role
    needs_set: bool = False
    depth: int = 0  # from + size

    @classmethod
    def of_search(cls, body: Json, params: Mapping[str, str]) -> Self:
        size = _whole(params.get("size", body.get("size")), 10)
        depth = _whole(params.get("from", body.get("from")), 0) + size
        aggregations = body.get("aggs") or body.get("aggregations")
        order = as_list(body.get("sort") or "_score")
        at_once = (
            len(order) > 1
            or order[0] not in _BY_SCORE
            or any(name in params for name in ("sort", "scroll"))
            or any(body.get(name) is not None for name in _NO_RESCORE)
            or "top_hits" in keys(aggregations)
        )
        totals = str(params.get("track_total_hits", body.get("track_total_hits"))).lower()
        counts = totals not in ("none", "false", "-1") or params.get("rest_total_hits_as_int") in _TRUE
        needs_set = at_once or counts or bool(aggregations) or size == 0
        return cls(Role.RANKS_AT_ONCE if at_once else Role.RANKS, needs_set, depth)

    def place(self, body: Json) -> Place:
        """A ranked page must fill under `post_filter` too. A set, like its facets, ignores it."""
        late = body.get("post_filter")
        return Place(self.role, (late,) if late and not self.needs_set else ())

    def limits(self, place: Place) -> bool:
        """Whether a clause in this place stands for the matching set."""
        if place.role is Role.RANKS:
            return self.needs_set
        return place.role is Role.SELECTS or (place.role is Role.RANKS_AT_ONCE and self != EXPLAIN)


COUNT = Shape(Role.SELECTS, needs_set=True)
EXPLAIN = Shape(Role.RANKS_AT_ONCE)


def conditions(place: Place, rankings: Mapping[int, Ranking]) -> list[Json]:
    """Those around a place, but for any that hold a clause of ours with no ranking yet, such as its own."""
    selects = Place(Role.SELECTS)
    return [
        clauses.in_query(condition, lambda clause, _: rankings[id(clause)].first, selects)
        for condition in place.around
        if all(id(clause) in rankings for clause, _ in clauses.find({"query": condition}, selects))
    ]


def spliced(body: Json, shape: Shape, rankings: Mapping[int, Ranking]) -> Json:
    """`rankings` has one for each of our clauses, by its id()."""
    ranking: list[Ranking] = []

    def first_phase(clause: Json, place: Place) -> Json:
        if place.role is Role.RANKS:
            ranking.append(rankings[id(clause)])
        return rankings[id(clause)].in_role(place.role)

    def second_phase(clause: Json, place: Place) -> Json:
        return rankings[id(clause)].in_role(Role.RESCORES if place.role is Role.RANKS else place.role)

    query, main = body.get("query"), Place(shape.role)
    result = clauses.in_body(body, first_phase, main)
    if rescored := [one for one in ranking if one.second]:
        # The whole query runs again, so that what encloses the clause applies to its final score.
        widest = max(rescored, key=lambda one: int(one.rescore["window_size"]))
        ours = widest.rescoring(without_inner_hits(clauses.in_query(query, second_phase, main)))
        result["rescore"] = [ours, *as_list(result.get("rescore") or [])]
    if ranking and not shape.needs_set:
        # Candidates are no total. One hit beyond the page says whether there is a next, at no cost.
        result.setdefault("track_total_hits", shape.depth + 1)
    how = body.get("highlight")
    if isinstance(how, dict) and not how.get("highlight_query") and clauses.has_ours(query):
        # Or the highlighter would mark the names of cells.
        words = clauses.in_query(query, first_phase, Place(Role.HIGHLIGHTS))
        result["highlight"] = result["highlight"] | {"highlight_query": words}
    return result


def _whole(value: Any, default: int) -> int:
    return int(text) if (text := str(value)).isdecimal() and len(text) < 10 else default
