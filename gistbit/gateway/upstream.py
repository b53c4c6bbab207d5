"""Connections to the cluster that a client points to, without that client's credentials."""

import ssl
from collections.abc import AsyncIterator, Callable, Hashable
from typing import Self

from aiohttp import (
    ClientConnectionError,
    ClientError,
    ClientResponse,
    ClientSession,
    ClientTimeout,
    DummyCookieJar,
    TCPConnector,
    connector,
)
from cachetools import TTLCache
from multidict import CIMultiDict
from opensearchpy import Connection, OpenSearch, Urllib3AWSV4SignerAuth
from yarl import URL

from gistbit.errors import InputError
from gistbit.gateway.config import Config
from gistbit.gateway.replies import Refusal, Unreachable

CONNECT_SECONDS = 3
ADMITTED_SECONDS = 60  # before a writer's credentials are tried again. The cluster judges every write anyway.
MAX_HEADER = 2**16  # bytes; above the cluster's own limits, so that those decide


class Upstream:
    def __init__(self, client: OpenSearch, config: Config) -> None:
        connection = client.transport.get_connection()
        self._base, self._sign = connection.host + connection.url_prefix, signer(client, config)
        self.max_body, self.signs = config.max_body, self._sign is not None
        self.admitted: TTLCache[Hashable, bool] = TTLCache(1_024, ADMITTED_SECONDS)
        self._session = ClientSession(
            connector=TCPConnector(limit=0, ssl=trust(client)),
            response_class=_Response,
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
        url = URL(self._base + path, encoded=True)
        if self._sign:
            headers.update(self._sign(method, url, body))
        try:
            return await self._session.request(
                method, url, headers=headers, data=body or None, allow_redirects=False
            )
        except (ClientError, TimeoutError) as error:
            cause: BaseException | None = error
            while cause := cause and cause.__cause__:
                if isinstance(cause, Refusal):  # the caller's body grew past the limit
                    raise cause from None
            raise Unreachable(error) from error


class _Response(ClientResponse):
    async def start(self, connection: connector.Connection) -> Self:
        protocol = connection.protocol
        try:
            await super().start(connection)
        except ClientConnectionError as error:
            if self.method in ("GET", "HEAD"):
                raise
            raise ClientError(error) from error  # or aiohttp would repeat a PUT, and so a bulk request
        if protocol is not None and self.status in (400, 413, 414, 431):
            # After a request that it could not read, OpenSearch keeps the connection open and ignores it.
            (protocol.close if self.content.is_eof() else protocol.force_close)()
        return self


def trust(client: OpenSearch) -> ssl.SSLContext:
    authority = client.transport.kwargs.get("ca_certs") or Connection.default_ca_certs()
    try:
        return ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise InputError(f"{authority} is not a PEM file of certificates: {error}") from error


def signer(client: OpenSearch, config: Config) -> Callable[[str, URL, object], dict[str, str]] | None:
    """The client's own would sign a space in the query as `+`, where Amazon expects `%20`."""
    if not config.sign_for_callers:
        return None
    if not isinstance(own := client.transport.kwargs.get("http_auth"), Urllib3AWSV4SignerAuth):
        raise InputError("--sign-for-callers signs with SigV4, so it needs --aws-region.")
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest

    def sign(method: str, url: URL, body: object) -> dict[str, str]:
        request = AWSRequest(method, str(url.with_query(None)), data=body, params=list(url.query.items()))
        credentials = own.signer.credentials.get_frozen_credentials()
        SigV4Auth(credentials, own.service, own.signer.region).add_auth(request)
        return dict(request.headers)

    return sign
