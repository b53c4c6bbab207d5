"""Speak to the cluster for one caller, with that caller's credentials and no others."""

from collections.abc import Mapping
from functools import cached_property

from aiohttp import ClientError, ClientResponse, web
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from gistbit.errors import ClusterError
from gistbit.gateway import bodies
from gistbit.gateway.replies import Relayed, Reply, Unreachable
from gistbit.gateway.upstream import Upstream
from gistbit.store import exact
from gistbit.store.schema import Json
from gistbit.text.normalize import mend

_SMALL = 2**16  # bytes. A body up to this size goes in one write with its headers.
_HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade", "host", "expect"}
)
_OF_THE_BODY = ("Content-Length", "Content-Encoding", "Content-MD5", "Accept-Encoding")
_NOT_CREDENTIALS = frozenset(
    {"content-length", "content-type", "accept", "x-opaque-id", "x-request-id", "traceparent", "tracestate"}
)


class Caller:
    """One request, and the ways to pass it on."""

    def __init__(self, request: web.Request, upstream: Upstream) -> None:
        self.request = request
        self._upstream = upstream
        self._raw: bytes | None = None

    @cached_property
    def params(self) -> dict[str, str]:
        """Of one that is repeated, the cluster takes the last."""
        return dict(self.request.query.items())

    @property
    def credentials(self) -> tuple[tuple[str, str], ...]:
        """Any header may say who the caller is, behind a proxy that authenticates."""
        return tuple(item for item in self._headers().items() if item[0].lower() not in _NOT_CREDENTIALS)

    async def body(self) -> bytes:
        """As JSON text; empty if it is anything else."""
        return await self._decompressed() if "json" in self.request.content_type else b""

    async def search_body(self) -> bytes:
        """In whatever format it has. A search may bring it in the URL."""
        data = await self._decompressed()
        return mend(self.params["source"]).encode() if self._is_in_url else data

    async def check_admitted(self) -> None:
        """Ends the request unless the cluster knows the caller, so that no stranger can make us encode.

        The write is sent with no body. That stores nothing, and gets 400 only once it is let in.
        """
        if (credentials := self.credentials) not in self._upstream.admitted:
            url = self.request.rel_url.with_query(None)
            reply = await self._call(self.request.method, url, self._headers(), b"")
            if reply.status in (401, 403):
                raise Relayed(reply)
            if reply.status == 400:
                self._upstream.admitted[credentials] = True

    async def relay(self) -> web.StreamResponse:
        """Pass the request and its response through as they are."""
        request, upstream = self.request, self._upstream
        is_small = not request.body_exists or (request.content_length or _SMALL) < _SMALL
        in_one = is_small or upstream.signs or self._raw is not None
        body = await self._read() if in_one else bodies.chunks(request, upstream.max_body)
        headers = _passed_on(request)
        async with await upstream.open(request.method, request.rel_url.raw_path_qs, headers, body) as answer:
            if request.method != "HEAD" and (answer.content_length or _SMALL) < _SMALL:
                return (await _whole(answer)).response()
            response = web.StreamResponse(status=answer.status, headers=_end_to_end(answer.headers))
            try:
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
            except (ClientError, ConnectionError):  # the caller must not take a part for the whole
                if request.transport:
                    request.transport.abort()
            return response

    async def send(self, body: bytes | None, params: Mapping[str, str] | None = None) -> Reply:
        """The request with another body, or else its own, and other parameters, for a plain reply."""
        request, headers = self.request, self._headers()
        if body is None and (encoding := request.headers.get("Content-Encoding")):
            headers["Content-Encoding"] = encoding
        url = request.rel_url.update_query(params) if params else request.rel_url
        if body is not None and self._is_in_url:
            url = url.without_query_params("source", "source_content_type")
            headers["Content-Type"] = "application/json"
        return await self._call(request.method, url, headers, await self._read() if body is None else body)

    async def ask(self, path: str, params: Mapping[str, str], body: Json | bytes) -> Json:
        """A request of the gateway's own. `path` is encoded. If it fails, that is the caller's reply."""
        headers = self._headers()
        headers.update({"Accept": "application/json", "Content-Type": "application/json"})
        url = URL.build(path=path, encoded=True).with_query(params)
        reply = await self._call(
            "POST", url, headers, body if isinstance(body, bytes) else exact.written(body)
        )
        if reply.status != 200:
            raise Relayed(reply)
        if (answer := exact.parsed(reply.body)) is None:
            raise ClusterError("The server does not answer like OpenSearch.")
        return answer

    async def _call(self, method: str, url: URL, headers: CIMultiDict[str], body: bytes) -> Reply:
        async with await self._upstream.open(method, url.raw_path_qs, headers, body) as response:
            return await _whole(response)

    def _headers(self) -> CIMultiDict[str]:
        headers = _passed_on(self.request)
        for name in _OF_THE_BODY:
            headers.popall(name, None)
        return headers

    @property
    def _is_in_url(self) -> bool:
        return self._raw == b"" and {"source", "source_content_type"} <= self.params.keys()

    async def _decompressed(self) -> bytes:
        return bodies.decompressed(self.request, await self._read(), self._upstream.max_body)

    async def _read(self) -> bytes:
        if self._raw is None:
            self._raw = b"".join(
                [chunk async for chunk in bodies.chunks(self.request, self._upstream.max_body)]
            )
        return self._raw


async def _whole(response: ClientResponse) -> Reply:
    try:
        return Reply(response.status, _end_to_end(response.headers), await response.read())
    except ClientError as error:
        raise Unreachable(error) from error


def _end_to_end(headers: MultiMapping[str]) -> CIMultiDict[str]:
    dropped = _HOP_BY_HOP.union(map(str.strip, headers.get("Connection", "").lower().split(",")))
    return CIMultiDict([item for item in headers.items() if item[0].lower() not in dropped])


def _passed_on(request: web.Request) -> CIMultiDict[str]:
    """The gateway's own origin is foreign to the cluster, whose CORS settings would refuse it."""
    headers = _end_to_end(request.headers)
    if headers.get("Origin", "").lower().partition("://")[2] == request.host.lower():
        del headers["Origin"]
    return headers
