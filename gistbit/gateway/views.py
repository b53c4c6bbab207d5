"""Our indexes among those that a search names, as far as its caller may read them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote

from gistbit.gateway.caller import Caller
from gistbit.gateway.indexes import FRESH_SECONDS, Indexes, Shared
from gistbit.search_templates.limits import Limits
from gistbit.search_templates.request import Opened
from gistbit.store.failures import whole
from gistbit.store.members import Member, matches
from gistbit.store.meta import Meta
from gistbit.store.schema import Json, as_list
from gistbit.text.normalize import mend

_OPTIONS = ("expand_wildcards", "ignore_unavailable", "allow_no_indices")
_MAX_INDEXES = 10_000


@dataclass(frozen=True)
class Target:
    """What a search is addressed to."""

    expression: str
    options: tuple[tuple[str, str], ...] = ()
    pit: str | None = None

    @classmethod
    def of(cls, expression: Any, options: Mapping[str, Any], body: Json) -> Self:
        pit = body.get("pit")
        return cls(
            _joined(expression or "_all"),
            tuple((name, _joined(options[name]).lower()) for name in _OPTIONS if name in options),
            str(pit.get("id")) if isinstance(pit, dict) else None,
        )

    @property
    def wildcards(self) -> str:
        return dict(self.options).get("expand_wildcards", "open")

    async def search(self, caller: Caller, body: Json) -> Json:
        body = body | {"pit": {"id": self.pit}} if self.pit else body
        path = "/_search" if self.pit else f"/{quote(self.expression, ',*')}/_search"
        return await caller.ask(path, dict(self.options), body)


@dataclass(frozen=True)
class Part:
    """One of our builds, or the indexes of one attachment."""

    opened: Opened
    guard: Json | None  # selects its documents, where the target has other indexes too
    is_filtered: bool  # by an alias


@dataclass(frozen=True)
class View:
    target: Target
    members: list[Member] | None  # from which it was made
    parts: list[Part]


class Views:
    def __init__(self, indexes: Indexes) -> None:
        self.indexes = indexes
        self._views: Shared[View] = Shared(4_096, FRESH_SECONDS)

    async def members(self, target: Target, fresh: bool = False) -> list[Member] | None:
        return await self.indexes.members(target.expression, target.wildcards, fresh)

    async def own_target(self, name: str) -> Target:
        """For the gateway's own endpoints, which see a name as `gistbit search` does."""
        return Target(name, tuple(Limits.of(await self.members(Target(name)) or []).params.items()))

    async def get(self, caller: Caller, target: Target) -> View:
        members = await self.members(target)
        if not any(member.meta for member in members or ()):
            return View(target, members, [])
        key = caller.credentials, target, repr(members)
        return await self._views.get(key, lambda: self._look(caller, target, members or []))

    async def _look(self, caller: Caller, target: Target, members: list[Member]) -> View:
        response = await readable(caller, target)
        buckets = response.get("aggregations", {}).get("names", {}).get("buckets", [])
        names = {bucket["key"] for bucket in buckets}
        if not names <= {member.index for member in members}:  # a name has just moved
            members = await self.members(target, fresh=True) or []
        if any(member.meta and member.index not in names for member in members):
            whole(response, target.expression)  # or an index whose shards failed would pass for a closed one
            if len(members) == 1 and response["_shards"]["total"]:  # it is empty, and so has no bucket
                names.add(members[0].index)
        groups: dict[tuple[str, str], tuple[Meta, list[Member]]] = {}
        for member in members:
            if (meta := member.meta) and member.is_ours and member.index in names:
                key = meta.name, "" if meta.is_attached else member.index
                groups.setdefault(key, (meta, []))[1].append(member)
        parts = [await self._part(caller, target, *group, members) for group in groups.values()]
        return View(target, members, parts)

    async def _part(
        self, caller: Caller, target: Target, meta: Meta, own: list[Member], members: list[Member]
    ) -> Part:
        # A build by its name, which outlasts it: an old model must fail, not just find nothing.
        is_named = not meta.is_attached and meta.name in own[0].aliases
        guard = {"terms": {"_index": [meta.name] if is_named else [member.index for member in own]}}
        entry = await self.indexes.entry(meta, own)
        count = await target.search(caller, {"query": guard, "size": 0, "track_total_hits": True})
        model, legacy_bm25 = await self.indexes.model(meta.model), await self.indexes.legacy_bm25()
        opened = Opened(entry, model, count["hits"]["total"]["value"], legacy_bm25, Limits.of(members))
        is_whole = all(member.meta == meta for member in members) if meta.is_attached else len(members) == 1
        return Part(opened, None if is_whole else guard, any(_is_filtered(member, target) for member in own))


async def readable(caller: Caller, target: Target) -> Json:
    """A search with a bucket for each index. It needs no right beyond the one that the caller is using."""
    names = {"terms": {"field": "_index", "size": _MAX_INDEXES, "min_doc_count": 0}}
    body = {"size": 0, "terminate_after": 1, "track_total_hits": False, "aggs": {"names": names}}
    return await target.search(caller, body)


def _is_filtered(member: Member, target: Target) -> bool:
    filtered = [alias for alias, about in member.aliases.items() if "filter" in about]
    return any(matches(pattern, alias) for alias in filtered for pattern in target.expression.split(","))


def _joined(value: Any) -> str:
    return mend(",".join(map(str, as_list(value))))
