"""The gateway's own endpoints, under /_gistbit/."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

from aiohttp import web

from gistbit.errors import InputError
from gistbit.gateway import asks
from gistbit.gateway.asks import Ask
from gistbit.gateway.caller import Caller
from gistbit.gateway.indexes import Indexes
from gistbit.gateway.planner import Planner
from gistbit.gateway.replies import Refusal, Reply, json_reply
from gistbit.gateway.retries import following
from gistbit.gateway.views import View, Views, readable
from gistbit.search_templates import hits
from gistbit.search_templates.rendering import render
from gistbit.search_templates.templates import Mode
from gistbit.store import exact
from gistbit.store.failures import whole

PAGE_FILES = {"": "text/html", "page.js": "text/javascript", "page.css": "text/css"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def page(name: str) -> web.Response:
    return web.Response(
        body=_file(name), content_type=PAGE_FILES[name], charset="utf-8", headers=_PAGE_HEADERS
    )


@cache
def _file(name: str) -> bytes:
    return (files(__package__) / "page" / (name or "index.html")).read_bytes()


async def health(indexes: Indexes) -> web.Response:
    try:
        await indexes.ping()
    except Refusal as error:
        return json_reply({"status": "unavailable", "reason": str(error)}, 503).response()
    return json_reply({"status": "ok"}).response()


async def names(caller: Caller, views: Views) -> web.Response:
    """Our indexes that the caller may read. Each is tried alone, since a wildcard may be refused whole."""
    found = []
    for name in await views.indexes.names():
        try:
            if (await readable(caller, await views.own_target(name)))["_shards"]["total"]:
                found.append(name)
        except Refusal as error:
            # Closed, forbidden or gone. A 401 makes the browser ask for a password.
            if error.reply.status not in (400, 403, 404):
                raise
    return json_reply({"indexes": found}).response()


async def params(planner: Planner, name: str) -> web.StreamResponse:
    async def attempt() -> Reply:
        await planner.refresh(name)  # the caller cannot tell us that an old model's parameters failed
        view, ask = await _read(planner, name)
        ((_, call),) = await planner.filled(view, ask)
        return json_reply(call)

    return await following(planner, attempt)


async def search(planner: Planner, name: str) -> web.StreamResponse:
    """For the page: hits with their reasons and, if `matching` is asked for, the concepts of that set."""

    async def attempt() -> Reply:
        view, ask = await _read(planner, name)
        meta = view.parts[0].opened.entry.meta
        field = meta.keyword("concepts")
        options = replace(ask.options, explain=True, facets=[field] * ask.options.matching)
        size = {"size": ask.own.get("size", options.k)}
        ((query, call),) = await planner.filled(view, replace(ask, options=options, own=size))
        response = await view.target.search(planner.caller, render(Mode(options.mode), call["params"]))
        results = hits.parse(whole(response, name), query, options)
        shown = [
            {"id": hit.id, "score": hit.score, "pieces": hit.pieces(meta.text), "reasons": str(hit.reasons)}
            for hit in results
        ]
        concepts = list(results.facets.get(field, {}).items())
        about = {"query": results.query, "total": results.total, "took": response["took"]}
        return json_reply(about | {"hits": shown, "concepts": concepts})

    return await following(planner, attempt)


async def _read(planner: Planner, name: str) -> tuple[View, Ask]:
    await planner.require(view := await planner.view(await planner.views.own_target(name)))
    if view.parts[0].guard:
        raise InputError(f"{name!r} names several indexes, and parameters serve one.")
    if (body := exact.parsed(await planner.caller.body())) is None:
        raise InputError('Send JSON, as Content-Type: application/json, such as {"query": "cheap flights"}.')
    return view, asks.of_params(body)
