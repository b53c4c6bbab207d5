"""The endpoints that write. Documents for our indexes get their codes on the way."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from aiohttp import web

from gistbit.errors import GistbitError
from gistbit.gateway import bodies, operations
from gistbit.gateway.indexes import Indexes, Unreadable
from gistbit.gateway.operations import Write
from gistbit.gateway.proxy import Caller
from gistbit.gateway.replies import Reply
from gistbit.gateway.settle import Settler
from gistbit.ingest.records import to_json
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.store.catalog import Meta

_INLINE = 2**12  # bytes. More is encoded in a thread, so that other callers are served meanwhile.

T = TypeVar("T")


async def one(caller: Caller, indexes: Indexes, kind: str, index: str, id: str | None) -> web.StreamResponse:
    query, data = caller.request.query, await caller.body()
    write = Write(kind, index, id, query.get("routing"), operations.is_pipeline(query.get("pipeline")), data)
    return await _write(caller, indexes, [write], len(data), lambda: write.source)


async def bulk(caller: Caller, indexes: Indexes, index: str | None) -> web.StreamResponse:
    data = await caller.body()
    writes = await _by_size(len(data), lambda: operations.read_bulk(data, index, caller.request.query)) or []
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
        if (member := await indexes.written(name)) and (meta := member.meta):
            model, theirs = await _model(indexes, meta), [writes[place] for place in own]
            for write in theirs:
                write.is_piped |= member.has_pipeline
            await _by_size(size, partial(operations.annotate, theirs, meta, model))
            settlers.append((Settler(caller, name, member, meta, model), own))
    if not settlers:
        return await caller.relay()

    async def send() -> Reply:
        reply = await caller.send(await _by_size(size, body) if size else None)
        if reply.status < 300 and any(write.is_open for write in writes):
            await _settle(reply, writes, settlers)
        return reply

    return (await asyncio.shield(send())).response()  # a caller who hangs up must not leave an old code


async def _settle(reply: Reply, writes: Sequence[Write], settlers: list[tuple[Settler, list[int]]]) -> None:
    """`filter_path` may have taken any part of the reply away."""
    answer = bodies.parsed(reply.body) or {}
    outcomes = (
        [next(iter(item.values())) for item in answer.get("items", [])] if writes[0].action else [answer]
    )
    if len(outcomes) != len(writes):
        outcomes = [{} for _ in writes]
    for settler, own in settlers:
        if (
            await settler.settle([writes[place] for place in own], [outcomes[place] for place in own])
            and answer
        ):
            reply.body = to_json(answer)


async def _model(indexes: Indexes, meta: Meta) -> Model | None:
    try:
        return await indexes.model(meta.model)
    except (GistbitError, Unreadable) as error:
        notices.warning("Documents for %r are stored as pending. %s", meta.name, error)
        return None


async def _by_size(size: int, work: Callable[[], T]) -> T:
    return work() if size < _INLINE else await asyncio.to_thread(work)
