"""Send each request its way: to our own endpoints, to a rewrite, or straight through."""

from collections.abc import Awaitable
from urllib.parse import unquote

from aiohttp import web
from aiohttp.http import SERVER_SOFTWARE, HttpVersion11
from opensearchpy import OpenSearch

from gistbit.errors import GistbitError, InputError, NotFoundError
from gistbit.gateway import api, bodies, searches, template_calls, writes
from gistbit.gateway.caller import Caller
from gistbit.gateway.config import Config
from gistbit.gateway.guards import PAGE, Guard
from gistbit.gateway.indexes import Indexes
from gistbit.gateway.planner import Planner
from gistbit.gateway.replies import Refusal, reply_to
from gistbit.gateway.upstream import MAX_HEADER, Upstream
from gistbit.gateway.views import Views


class Gateway:
    def __init__(self, client: OpenSearch, config: Config) -> None:
        self._guard = Guard(config)
        self._upstream = Upstream(client, config)
        self._indexes = Indexes(client)
        self._views = Views(self._indexes)

    async def close(self, _: web.Application) -> None:
        await writes.finish()
        await self._upstream.close()

    async def expect(self, request: web.Request) -> web.Response | None:
        """Refuse before the body is sent, where the caller waits to be told."""
        try:
            self._admit(request)
        except Refusal as error:
            return error.reply.response()
        if request.version == HttpVersion11:
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            request.writer.output_size = 0  # or aiohttp takes the reply for begun, and cannot report an error
        return None

    async def handle(self, request: web.Request) -> web.StreamResponse:
        try:
            self._admit(request)
            path = [unquote(part) for part in request.rel_url.raw_path.rstrip("/").split("/")[1:]]
            caller = Caller(request, self._upstream)
            if path[:1] == ["_gistbit"]:
                return await self._own(caller, path[1:])
            return await (self._route(caller, path) or caller.relay())
        except (Refusal, GistbitError) as error:
            return reply_to(error).response()
        except RecursionError:
            return reply_to(InputError("The JSON is nested too deeply.")).response()

    def _admit(self, request: web.Request) -> None:
        self._guard.check(request)
        bodies.check_size(request.content_length or 0, self._upstream.max_body)

    def _route(self, caller: Caller, path: list[str]) -> Awaitable[web.StreamResponse] | None:
        index = path.pop(0) if path and (path[0] == "_all" or not path[0].startswith("_")) else None
        planner = Planner(caller, self._views)
        match caller.request.method, path:
            case "GET" | "POST", ["_search"]:
                return searches.one(planner, index, searches.search)
            case "GET" | "POST", ["_search", "template"]:
                return searches.one(planner, index, template_calls.template)
            case "GET" | "POST", ["_msearch"]:
                return searches.many(planner, index, searches.search)
            case "GET" | "POST", ["_msearch", "template"]:
                return searches.many(planner, index, template_calls.template)
            case "GET" | "POST", ["_count"] | ["_validate", "query"]:
                return searches.one(planner, index, searches.count)
            case "GET" | "POST", ["_explain", _]:
                return searches.one(planner, index, searches.explain)
            case "GET" | "POST", ["_rank_eval"]:
                return searches.one(planner, index, template_calls.rank_eval)
            case "POST", ["_delete_by_query" | "_update_by_query" | "_reindex"]:
                return searches.refuse_ours(caller)
            case "POST" | "PUT", ["_bulk"]:
                return writes.bulk(caller, self._indexes, index)
            case "POST" | "PUT", ["_doc" | "_create" | "_update" as endpoint, *id] if index and len(id) < 2:
                kind = "update" if endpoint == "_update" else "index"
                return writes.one(caller, self._indexes, kind, index, id[0] if id else None)
        return None

    async def _own(self, caller: Caller, path: list[str]) -> web.StreamResponse:
        match caller.request.method, path:
            case "GET" | "HEAD", []:
                if caller.request.path != PAGE:  # the page's links are relative
                    raise web.HTTPFound(PAGE[1:])
                return api.page("")
            case "GET" | "HEAD", [name] if name in api.PAGE_FILES:
                return api.page(name)
            case "GET" | "HEAD", ["health"]:
                return await api.health(self._indexes)
            case "GET", ["indexes"]:
                return await api.names(caller, self._views)
            case "POST", [name, "params" | "search" as endpoint] if not name.startswith("_"):
                handle = api.params if endpoint == "params" else api.search
                return await handle(Planner(caller, self._views), name)
        raise NotFoundError(
            "The gateway has GET /_gistbit/, GET /_gistbit/health and POST /_gistbit/NAME/params."
        )


async def application(client: OpenSearch, config: Config) -> web.Application:
    gateway = Gateway(client, config)
    limits = {"auto_decompress": False, "max_line_size": MAX_HEADER, "max_field_size": MAX_HEADER}
    app = web.Application(handler_args=limits)
    app.router.add_route("*", r"/{path:[\s\S]*}", gateway.handle, expect_handler=gateway.expect)
    app.on_response_prepare.append(_unsigned)
    app.on_cleanup.append(gateway.close)
    return app


async def _unsigned(_: web.Request, response: web.StreamResponse) -> None:
    if response.headers["Server"] == SERVER_SOFTWARE:
        del response.headers["Server"]
