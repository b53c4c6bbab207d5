"""Speak to the cluster for one caller, with that caller's credentials and no others."""

import ssl
from collections.abc import AsyncIterator, Callable, Mapping

from aiohttp import (
    ClientError,
    ClientResponse,
    ClientSession,
    ClientTimeout,
    DummyCookieJar,
    TCPConnector,
    web,
)
from multidict import CIMultiDict, MultiMapping
from opensearchpy import Connection, OpenSearch, Urllib3AWSV4SignerAuth
from yarl import URL

from gistbit.errors import ClusterError, InputError
from gistbit.gateway import bodies
from gistbit.gateway.config import Config
from gistbit.gateway.replies import Refusal, Reply, refusal
from gistbit.ingest.records import to_json
from gistbit.progress import notices
from gistbit.store.schema import Json

CONNECT_SECONDS = 3
MAX_HEADER = 2**16  # bytes; above the cluster's own limits, so that those decide
_SMALL = 2**16  # bytes. A body up to this size goes in one write with its headers.
_HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade", "host", "expect"}
)
_OF_THE_BODY = ("Content-Length", "Content-Encoding", "Content-MD5", "Accept-Encoding")
_NOT_CREDENTIALS = frozenset(
    {"content-length", "content-type", "accept", "x-opaque-id", "x-request-id", "traceparent", "tracestate"}
)


def signer(client: OpenSearch, config: Config) -> Callable[..., dict[str, str]] | None:
    if not config.sign_for_callers:
        return None
    if not isinstance(found := client.transport.kwargs.get("http_auth"), Urllib3AWSV4SignerAuth):
        raise InputError("--sign-for-callers signs with SigV4, so it needs --aws-region.")
    return found


class Upstream:
    """The cluster that a client points to, without the client's credentials."""

    def __init__(self, client: OpenSearch, config: Config) -> None:
        connection = client.transport.get_connection()
        authority = client.transport.kwargs.get("ca_certs") or Connection.default_ca_certs()
        self._base, self._sign = connection.host + connection.url_prefix, signer(client, config)
        self.max_body, self.signs = config.max_body, self._sign is not None
        self._session = ClientSession(
            connector=TCPConnector(limit=0, ssl=ssl.create_default_context(cafile=authority)),
            timeout=ClientTimeout(connect=CONNECT_SECONDS),  # and none to read: a reindex may take hours
            cookie_jar=DummyCookieJar(),  # one caller's session must not serve the next
            skip_auto_headers=["Accept", "Accept-Encoding", "Content-Type", "User-Agent"],
            auto_decompress=False,
            max_line_size=MAX_HEADER,
            max_field_size=MAX_HEADER,
        )

    async def close(self) -> None:
        await self._session.close()

    async def open(
        self, method: str, path: str, headers: CIMultiDict[str], body: bytes | AsyncIterator[bytes]
    ) -> ClientResponse:
        if self._sign:
            headers.update(self._sign(method, self._base + path, body))
        url = URL(self._base + path, encoded=True)
        try:
            return await self._session.request(
                method, url, headers=headers, data=body or None, allow_redirects=False
            )
        except (ClientError, TimeoutError) as error:
            if isinstance(error.__cause__, Refusal):  # the caller's body grew past the limit
                raise error.__cause__ from None
            raise unreachable(error) from error

    async def call(self, method: str, path: str, headers: CIMultiDict[str], body: bytes) -> Reply:
        async with await self.open(method, path, headers, body) as response:
            return await _whole(response)


class Caller:
    """One request, and the ways to pass it on."""

    def __init__(self, request: web.Request, upstream: Upstream) -> None:
        self.request = request
        self._upstream = upstream
        self._raw: bytes | None = None

    @property
    def credentials(self) -> tuple[tuple[str, str], ...]:
        """Any header may say who the caller is, behind a proxy that authenticates."""
        return tuple(item for item in self._headers().items() if item[0].lower() not in _NOT_CREDENTIALS)

    async def body(self) -> bytes:
        """As JSON text; empty if it is anything else."""
        return bodies.decompressed(self.request, await self._read(), self._upstream.max_body)

    async def relay(self) -> web.StreamResponse:
        """Pass the request and its response through as they are."""
        request, upstream = self.request, self._upstream
        is_small = not request.body_exists or (request.content_length or _SMALL) < _SMALL
        in_one = is_small or upstream.signs or self._raw is not None
        body = await self._read() if in_one else bodies.chunks(request, upstream.max_body)
        headers = _end_to_end(request.headers)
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

    async def send(self, body: bytes | None) -> Reply:
        """The request, with another body or else its own, and a reply that is not compressed."""
        request, headers = self.request, self._headers()
        if body is None and (encoding := request.headers.get("Content-Encoding")):
            headers["Content-Encoding"] = encoding
        body = await self._read() if body is None else body
        return await self._upstream.call(request.method, request.rel_url.raw_path_qs, headers, body)

    async def ask(self, path: str, params: Mapping[str, str], body: Json | bytes) -> Json:
        """A request of the gateway's own. `path` is encoded. If it fails, that is the caller's reply."""
        headers = self._headers()
        headers.update({"Accept": "application/json", "Content-Type": "application/json"})
        path = URL.build(path=path, encoded=True).with_query(params).raw_path_qs
        reply = await self._upstream.call(
            "POST", path, headers, body if isinstance(body, bytes) else to_json(body)
        )
        if reply.status != 200:
            raise Refusal(reply)
        if (answer := bodies.parsed(reply.body)) is None:
            raise ClusterError("The server does not answer like OpenSearch.")
        return answer

    def _headers(self) -> CIMultiDict[str]:
        headers = _end_to_end(self.request.headers)
        for name in _OF_THE_BODY:
            headers.popall(name, None)
        return headers

    async def _read(self) -> bytes:
        if self._raw is None:
            self._raw = b"".join(
                [chunk async for chunk in bodies.chunks(self.request, self._upstream.max_body)]
            )
        return self._raw


def unreachable(error: Exception) -> Refusal:
    """The cause names the cluster's address, which is for the log and not for callers."""
    notices.warning("The cluster did not answer: %s", str(error) or type(error).__name__)
    return refusal(502, "gistbit_cluster_exception", "The cluster did not answer the gateway.")


async def _whole(response: ClientResponse) -> Reply:
    try:
        return Reply(response.status, _end_to_end(response.headers), await response.read())
    except ClientError as error:
        raise unreachable(error) from error


def _end_to_end(headers: MultiMapping[str]) -> CIMultiDict[str]:
    dropped = _HOP_BY_HOP.union(map(str.strip, headers.get("Connection", "").lower().split(",")))
    return CIMultiDict([item for item in headers.items() if item[0].lower() not in dropped])
