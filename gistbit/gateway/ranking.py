"""A rendered template, taken apart so that its ranking can stand anywhere in a caller's own search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from gistbit.gateway.clauses import MATCH_ALL, Role
from gistbit.store.schema import Json


def guarded(body: Json, guard: Json | None) -> Json:
    """A search that reads, and scores, only the documents that the guard selects."""
    if not guard:
        return body

    def only(query: Json) -> Json:
        return {"bool": {"must": query, "filter": guard}}

    body = body | {"query": only(body["query"])}
    if rescore := body.get("rescore"):
        second = rescore["query"] | {"rescore_query": only(rescore["query"]["rescore_query"])}
        body["rescore"] = rescore | {"query": second}
    if how := body.get("highlight"):
        body["highlight"] = how | {"highlight_query": only(how["highlight_query"])}
    return body


@dataclass(frozen=True)
class Ranking:
    first: Json  # finds the candidates
    second: Json | None  # scores the best of them
    rescore: Json  # the template's, for its window and weights
    words: Json | None  # to highlight

    @classmethod
    def of(cls, bodies: Sequence[Json], own: Json) -> Self:
        """From the bodies of one template for different indexes. `own` is the clause's boost and name."""
        first, rescore = _any([body["query"] for body in bodies]), bodies[0].get("rescore", {})
        second = _any([body["rescore"]["query"]["rescore_query"] for body in bodies]) if rescore else None
        words = (
            _any([body["highlight"]["highlight_query"] for body in bodies])
            if "highlight" in bodies[0]
            else None
        )
        if own:
            first = {"bool": {"must": first, **own}}
        if second and "boost" in own:
            second = {"bool": {"must": second, "boost": own["boost"]}}
        return cls(first, second, rescore, words)

    def in_role(self, role: Role) -> Json:
        if role is Role.HIGHLIGHTS and self.words:
            return self.words
        if role is Role.RESCORES and self.second:  # it selects nothing, or what encloses it would not score
            return {"bool": {"should": self.second, "filter": MATCH_ALL}}
        if role is Role.RANKS_AT_ONCE and self.second:  # the sum that the rescore makes, for every candidate
            trace = {"bool": {"must": self.first, "boost": self.rescore["query"]["query_weight"]}}
            return {"bool": {"must": trace, "should": self.second}}
        return self.first

    def rescoring(self, query: Json) -> Json:
        return self.rescore | {"query": self.rescore["query"] | {"rescore_query": query}}


def joined(bodies: Sequence[Json]) -> Json:
    """One template's search of several indexes, whose models no one set of parameters can serve."""
    ranking = Ranking.of(bodies, {})
    body = bodies[0] | {"query": ranking.first}
    del body["script_fields"]  # the distance is one model's
    if ranking.second:
        body["rescore"] = ranking.rescoring(ranking.second)
    if ranking.words:
        body["highlight"] = body["highlight"] | {"highlight_query": ranking.words}
    return body


def _any(queries: list[Json]) -> Json:
    return queries[0] if len(queries) == 1 else {"bool": {"should": queries}}
