"""The endpoints that search. A request with nothing of ours in it passes through untouched."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

from aiohttp import web

from gistbit.errors import GistbitError, InputError
from gistbit.gateway import clauses, discover, rewrite, template_calls
from gistbit.gateway.caller import Caller
from gistbit.gateway.planner import Planner
from gistbit.gateway.replies import Refusal, Reply, Unreachable, reply_to
from gistbit.gateway.retries import following
from gistbit.gateway.rewrite import Shape
from gistbit.gateway.views import Target
from gistbit.store import exact
from gistbit.store.schema import OBJECT, Json

_NO_SEARCH = b'{"size": 0, "query": {"match_none": {}}}'
_MARK = OBJECT.encode()

Rewrite: TypeAlias = Callable[[Planner, Target, Json], Awaitable[Json | None]]


async def search(planner: Planner, target: Target, body: Json) -> Json | None:
    shape = Shape.of_search(body, planner.caller.params)
    return await planner.search(target, body, shape, _is_dashboards(planner.caller))


async def count(planner: Planner, target: Target, body: Json) -> Json | None:
    return await planner.search(target, body, rewrite.COUNT, from_dashboards=False)


async def explain(planner: Planner, target: Target, body: Json) -> Json | None:
    return await planner.search(target, body, rewrite.EXPLAIN, from_dashboards=False)


async def one(planner: Planner, index: str | None, how: Rewrite) -> web.StreamResponse:
    caller = planner.caller
    if not _may_be_ours(caller, how, data := await caller.search_body()):
        return await caller.relay()

    async def attempt() -> Reply | None:
        new = await _rewritten(planner, how, index, caller.params, data)
        return None if new is None else await caller.send(new)

    return await following(planner, attempt)


async def many(planner: Planner, index: str | None, how: Rewrite) -> web.StreamResponse:
    data = await planner.caller.search_body()
    if not _may_be_ours(planner.caller, how, data) or not data.endswith(b"\n"):
        return await planner.caller.relay()
    lines = data.split(b"\n")[:-1]
    if len(lines) % 2 and not lines[0].strip():
        del lines[0]
    pairs = list(zip(lines[::2], lines[1::2], strict=False))
    return await following(planner, partial(_multi_search, planner, index, how, pairs))


async def refuse_ours(caller: Caller) -> web.StreamResponse:
    """To the cluster, `match` on `gistbit` matches nothing, so under `must_not` it would delete all."""
    body = exact.parsed(data := await caller.search_body()) or {}
    source = body["source"] if isinstance(body.get("source"), dict) else body  # as in a reindex
    if clauses.has_stray_match(data) or clauses.has_ours(source.get("query")):
        raise InputError(
            "gistbit only searches: it selects nothing to delete, update or copy. Use the hits' ids."
        )
    return await caller.relay()


def _may_be_ours(caller: Caller, how: Rewrite, data: bytes) -> bool:
    names_template = how in (template_calls.template, template_calls.rank_eval)
    is_named = _MARK in data or any(_MARK in inner for inner in clauses.wrapped(data))
    return is_named or names_template or _is_dashboards(caller)


def _is_dashboards(caller: Caller) -> bool:
    return discover.is_sender(caller.request.headers, caller.params)


async def _rewritten(
    planner: Planner, how: Rewrite, index: Any, options: Mapping[str, Any], data: bytes
) -> bytes | None:
    body = exact.parsed(data)
    target = Target.of(index, options, body or {})
    new = None if body is None else await how(planner, target, body)
    written = None if new is None else exact.written(new)
    await planner.check_none_left(target, written or data)
    return written


async def _multi_search(
    planner: Planner, index: str | None, how: Rewrite, pairs: list[tuple[bytes, bytes]]
) -> Reply | None:
    """As in the cluster, a search that fails does so alone, in its place among the responses."""
    sent, is_changed = [], False
    failed: dict[int, Reply] = {}
    for number, (head, line) in enumerate(pairs):
        if (header := exact.parsed(head.strip() or b"{}")) is not None:
            names = header.get("index", header.get("indices", index))
            try:
                new = await _rewritten(planner, how, names, {**planner.caller.params, **header}, line)
            except (Refusal, GistbitError) as error:
                if (failure := reply_to(error)).status == 401 or isinstance(error, Unreachable):
                    raise
                # The cluster still sees a search of that target, so it may refuse the whole as it would have.
                failed[number], new = failure, _NO_SEARCH if how is search else line
            if new is not None:
                line, is_changed = new, True
        sent.append(b"%b\n%b\n" % (head.strip() or b"{}", line))
        await asyncio.sleep(0)  # encoding holds up the other callers
    reply = await planner.caller.send(b"".join(sent)) if is_changed else None
    if not (reply and failed and reply.status == 200):
        return reply
    if len((answer := exact.parsed(reply.body) or {}).get("responses", [])) != len(pairs):
        return next(iter(failed.values()))
    for number, failure in failed.items():
        answer["responses"][number] = (exact.parsed(failure.body) or {}) | {"status": failure.status}
    return Reply(200, reply.headers, exact.written(answer))
