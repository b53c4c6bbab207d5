"""The endpoints that search. A request with nothing of ours in it passes through untouched."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeAlias

from aiohttp import web

from gistbit.errors import GistbitError, InputError
from gistbit.gateway import bodies, clauses, discover, rewrite
from gistbit.gateway.planner import Planner
from gistbit.gateway.proxy import Caller
from gistbit.gateway.replies import Refusal, Reply, json_reply, reply_to
from gistbit.gateway.rewrite import Shape
from gistbit.gateway.views import Target
from gistbit.ingest.records import to_json
from gistbit.store.schema import OBJECT, Json

TRIES = 3
_MARK = OBJECT.encode()

Rewrite: TypeAlias = Callable[[Planner, Target, Json], Awaitable[Json | None]]


async def search(planner: Planner, target: Target, body: Json) -> Json | None:
    request = planner.caller.request
    shape = Shape.of_search(body, request.query)
    return await planner.search(target, body, shape, discover.is_sender(request.headers, request.query))


async def count(planner: Planner, target: Target, body: Json) -> Json | None:
    return await planner.search(target, body, rewrite.COUNT, from_dashboards=False)


async def explain(planner: Planner, target: Target, body: Json) -> Json | None:
    return await planner.search(target, body, rewrite.EXPLAIN, from_dashboards=False)


async def one(planner: Planner, index: str | None, how: Rewrite) -> web.StreamResponse:
    caller = planner.caller
    data = await caller.body()
    if not _may_be_ours(caller, data) or (body := bodies.parsed(data)) is None:
        return await caller.relay()

    async def attempt() -> Reply | None:
        new = await how(planner, Target.of(index, caller.request.query, body), body)
        return None if new is None else await caller.send(to_json(new))

    return await following(planner, attempt)


async def many(planner: Planner, index: str | None, how: Rewrite) -> web.StreamResponse:
    data = await planner.caller.body()
    if not _may_be_ours(planner.caller, data) or not data.endswith(b"\n"):
        return await planner.caller.relay()
    lines = data.split(b"\n")[:-1]
    if len(lines) % 2 and not lines[0].strip():
        del lines[0]
    pairs = list(zip(lines[::2], lines[1::2], strict=False))
    return await following(planner, partial(_multi_search, planner, index, how, pairs))


async def refuse_ours(caller: Caller) -> web.StreamResponse:
    """To the cluster, `match` on `gistbit` matches nothing, so under `must_not` it would delete all."""
    data = await caller.body()
    body = (bodies.parsed(data) if _MARK in data else None) or {}
    source = body["source"] if isinstance(body.get("source"), dict) else body  # as in a reindex
    if clauses.has_ours(source.get("query")):
        raise InputError(
            "gistbit only searches: it selects nothing to delete, update or copy. Use the hits' ids."
        )
    return await caller.relay()


async def following(planner: Planner, attempt: Callable[[], Awaitable[Reply | None]]) -> web.StreamResponse:
    """A search that meets a replaced index fails, wholly or on some shards: look, and try again."""
    tries = 0
    while True:
        try:
            reply = await attempt()
        except (Refusal, GistbitError) as error:
            reply = reply_to(error)
        if reply is None:
            return await planner.caller.relay()
        failed = b'"root_cause"' in reply.body or b'"failures"' in reply.body or reply.status == 400
        tries += 1
        if not failed or tries == TRIES or not await planner.has_changed():
            return reply.response()


def _may_be_ours(caller: Caller, data: bytes) -> bool:
    return _MARK in data or discover.is_sender(caller.request.headers, caller.request.query)


async def _multi_search(
    planner: Planner, index: str | None, how: Rewrite, pairs: list[tuple[bytes, bytes]]
) -> Reply | None:
    """As in the cluster, a search that fails does so alone, in its place among the responses."""
    sent, is_changed = [], False
    failed: dict[int, Reply] = {}
    for number, (head, line) in enumerate(pairs):
        header, body = bodies.parsed(head.strip() or b"{}"), bodies.parsed(line)
        if header is not None and body is not None:
            names = header.get("index", header.get("indices", index))
            try:
                new = await how(
                    planner, Target.of(names, {**planner.caller.request.query, **header}, body), body
                )
            except (Refusal, GistbitError) as error:
                if (failure := reply_to(error)).status in (401, 502):
                    raise
                failed[number] = failure
                continue
            if new is not None:
                line, is_changed = to_json(new), True
        sent.append(b"%b\n%b\n" % (head.strip() or b"{}", line))
        await asyncio.sleep(0)  # encoding holds up the other callers
    if not failed:
        return await planner.caller.send(b"".join(sent)) if is_changed else None
    reply = await planner.caller.send(b"".join(sent)) if sent else json_reply({"took": 0, "responses": []})
    if reply.status != 200:
        return reply
    if not isinstance((answer := bodies.parsed(reply.body) or {}).get("responses"), list):
        return next(iter(failed.values()))
    for number, failure in failed.items():
        answer["responses"].insert(number, (bodies.parsed(failure.body) or {}) | {"status": failure.status})
    return Reply(200, reply.headers, to_json(answer))
