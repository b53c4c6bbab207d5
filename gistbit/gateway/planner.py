"""Turn what one caller asks for into requests, asking the cluster as that caller."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gistbit.errors import InputError
from gistbit.gateway import asks, clauses, discover, rewrite
from gistbit.gateway.asks import Ask
from gistbit.gateway.caller import Caller
from gistbit.gateway.clauses import Role
from gistbit.gateway.indexes import Unreadable
from gistbit.gateway.ranking import Ranking, guarded
from gistbit.gateway.rewrite import Shape
from gistbit.gateway.views import Target, View, Views, readable
from gistbit.search_templates.probe import SURE_DEPTH
from gistbit.search_templates.query import Query, read_queries
from gistbit.search_templates.rendering import render
from gistbit.search_templates.request import request, stored_text
from gistbit.search_templates.templates import Mode
from gistbit.store.failures import whole
from gistbit.store.members import Member
from gistbit.store.meta import Meta
from gistbit.store.schema import OBJECT, Json

MAX_CLAUSES = 32  # of ours in one search: each is encoded, and may cost a few searches
MODES = {mode.template: mode for mode in Mode}


class Planner:
    def __init__(self, caller: Caller, views: Views) -> None:
        self.caller = caller
        self.views = views
        self._used: dict[Target, list[Member] | None] = {}
        self.metas: dict[str, Meta] = {}  # by model, of the indexes that were planned for

    async def has_changed(self) -> bool:
        """Whether an index has been replaced or taught since it was planned for."""
        used, self._used, self.metas = self._used, {}, {}
        return any([await self.views.members(target, fresh=True) != seen for target, seen in used.items()])

    async def refresh(self, name: str) -> None:
        await self.views.members(Target(name), fresh=True)

    async def view(self, target: Target) -> View:
        self._used[target] = await self.views.members(target)
        view = await self.views.get(self.caller, target)
        self._used[target] = view.members
        self.metas |= {part.opened.entry.meta.model: part.opened.entry.meta for part in view.parts}
        return view

    async def search(self, target: Target, body: Json, shape: Shape, from_dashboards: bool) -> Json | None:
        """The body to send, or None if it is not ours."""
        is_typed = from_dashboards and 0 < discover.free_texts(body) <= MAX_CLAUSES
        if is_typed and (parts := (await self.view(target)).parts):
            body, shape = discover.widened(body, parts), replace(shape, needs_set=True)
        if not (found := clauses.find(body, shape.place(body))):
            return None
        view = await self.view(target)
        if not view.parts and view.members is not None and not any(OBJECT in clause for clause, _ in found):
            return None  # a `match` on someone else's field of that name
        await self.require(view)
        if len(found) > MAX_CLAUSES:
            raise InputError(f"A search may have at most {MAX_CLAUSES} gistbit clauses.")
        rankings: dict[int, Ranking] = {}
        for clause, place in sorted(found, key=lambda one: one[1].role is not Role.SELECTS):
            ask = asks.of_clause(clause)
            highlight = "highlight" in body or place.role is Role.HIGHLIGHTS
            options = replace(ask.options, matching=shape.limits(place), highlight=highlight)
            around = rewrite.conditions(place, rankings)
            requests = await self.requests(view, replace(ask, options=options), around, shape.depth)
            rankings[id(clause)] = Ranking.of(rendered(view, requests), ask.own)
        return rewrite.spliced(body, shape, rankings)

    async def check_none_left(self, target: Target, body: bytes) -> None:
        if clauses.has_stray_match(body) and (await self.view(target)).parts:
            raise InputError(
                f"gistbit takes a `match` on {', '.join(clauses.MATCH_FIELDS)}, in JSON with no comments, "
                "and not under `nested` or `wrapper`, in the `filter` of its own templates or in _rank_eval."
            )

    async def require(self, view: View) -> None:
        """The cluster's refusal comes first, so that no error tells a caller of an index closed to them."""
        if not view.parts:
            await readable(self.caller, view.target)
            if view.members is None:
                raise Unreadable()
            raise InputError(f"{view.target.expression!r} names no index of gistbit's that has documents.")

    async def filled(self, view: View, ask: Ask) -> list[tuple[Query, Json]]:
        """As `requests`, with the page that was asked for."""
        requests = await self.requests(view, ask, (), Shape.of_search(ask.own, {}).depth)
        return [(query, call | {"params": call["params"] | ask.own}) for query, call in requests]

    async def requests(
        self, view: View, ask: Ask, around: Sequence[Json], depth: int
    ) -> list[tuple[Query, Json]]:
        """For each part, the query as its model reads it and the call of the template."""
        text, owner = ask.text, None
        if ask.like is not None:
            fields = {
                index: part.opened.entry.meta.text
                for part in view.parts
                for index in part.opened.entry.indexes
            }
            search = partial(_search, self.caller, view.target, None)
            owner, text = await stored_text(search, view.target.expression, ask.like, fields)
        requests = []
        for part in view.parts:
            options = replace(ask.options, exclude=ask.like if owner in part.opened.entry.indexes else None)
            (query,) = read_queries([text], part.opened.model, options)
            search = partial(_search, self.caller, view.target, part.guard)
            count_first = part.is_filtered or depth > SURE_DEPTH
            requests.append((query, await request(search, part.opened, query, options, around, count_first)))
        return requests


async def _search(caller: Caller, target: Target, guard: Json | None, body: Json) -> Json:
    return whole(await target.search(caller, guarded(body, guard)), target.expression)


def rendered(view: View, requests: Sequence[tuple[Query, Json]]) -> list[Json]:
    return [
        guarded(render(MODES[call["id"]], call["params"]), part.guard)
        for part, (_, call) in zip(view.parts, requests, strict=True)
    ]
