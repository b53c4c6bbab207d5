"""The endpoints that write. Documents for our indexes get their codes on the way."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from aiohttp import web

from gistbit.errors import GistbitError
from gistbit.gateway import operations
from gistbit.gateway.caller import Caller
from gistbit.gateway.indexes import Indexes, Unreadable
from gistbit.gateway.operations import Write
from gistbit.gateway.replies import Reply
from gistbit.gateway.settle import Settler
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.store import exact
from gistbit.store.meta import Meta

_INLINE = 2**12  # bytes. More is encoded in a thread, so that other callers are served meanwhile.

T = TypeVar("T")

_under_way: set[asyncio.Task[Reply]] = set()


async def one(caller: Caller, indexes: Indexes, kind: str, index: str, id: str | None) -> web.StreamResponse:
    query, data = caller.params, await caller.body()
    write = Write(
        kind, index, id, query.get("routing"), data, is_open=operations.is_pipeline(query.get("pipeline"))
    )
    return await _write(caller, indexes, [write], len(data), lambda: write.source)


async def bulk(caller: Caller, indexes: Indexes, index: str | None) -> web.StreamResponse:
    data = await caller.body()
    writes = await _by_size(len(data), lambda: operations.read_bulk(data, index, caller.params)) or []
    return await _write(caller, indexes, writes, len(data), lambda: operations.bulk_body(writes))


async def _write(
    caller: Caller, indexes: Indexes, writes: list[Write], size: int, body: Callable[[], bytes]
) -> web.StreamResponse:
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, write in enumerate(writes):
        if write.index and write.kind != "delete":
            places[write.index].append(place)
    settlers = []
    for name, own in places.items():
        theirs = [writes[place] for place in own]
        member = await indexes.written(name, must_know=any(write.kind == "update" for write in theirs))
        if member and (meta := member.meta):
            await caller.check_admitted()
            models = await _models(indexes, meta)
            for write in theirs:
                write.is_open |= member.has_pipeline
            await _by_size(size, partial(operations.annotate, theirs, meta, models))
            settlers.append((Settler(caller, name, member, meta, models), own))
    if not settlers:
        return await caller.relay()

    is_open, params = any(write.is_open for write in writes), {}
    if (shown := caller.params.get("filter_path")) and any(one.is_open and not one.id for one in writes):
        params["filter_path"] = f"{shown},_id,items.*._id"  # to find the document again

    async def send() -> Reply:
        reply = await caller.send(await _by_size(size, body) if size else None, params)
        if is_open and reply.status < 300:
            await _settle(reply, writes, settlers)
        return reply

    # A caller who hangs up must not leave an old code.
    _under_way.add(task := asyncio.create_task(send()))
    task.add_done_callback(_under_way.discard)
    return (await asyncio.shield(task)).response()


async def finish() -> None:
    await asyncio.gather(*_under_way, return_exceptions=True)


async def _settle(reply: Reply, writes: Sequence[Write], settlers: list[tuple[Settler, list[int]]]) -> None:
    """`filter_path` may have taken any part of the reply away."""
    answer = exact.parsed(reply.body) or {}
    outcomes = operations.outcomes(answer) if writes[0].action else [answer]
    if len(outcomes) != len(writes):
        outcomes = [{} for _ in writes]
    for settler, own in settlers:
        has_moved = await settler.settle([writes[place] for place in own], [outcomes[place] for place in own])
        if has_moved and answer:
            reply.body = exact.written(answer)


async def _models(indexes: Indexes, meta: Meta) -> list[Model]:
    try:
        return [await indexes.model(model) for model in meta.goal]
    except (GistbitError, Unreadable) as error:
        notices.warning("Documents for %r are stored as pending. %s", meta.name, error)
        return []


async def _by_size(size: int, work: Callable[[], T]) -> T:
    return work() if size < _INLINE else await asyncio.to_thread(work)
