"""A request's body: within the limit, and decompressed."""

import zlib
from collections.abc import AsyncIterator

from aiohttp import web

from gistbit.gateway.replies import Failure


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise _too_large(limit)


async def chunks(request: web.Request, limit: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in request.content.iter_any():
        check_size(size := size + len(chunk), limit)
        yield chunk


def decompressed(request: web.Request, raw: bytes, limit: int) -> bytes:
    """Empty if it is damaged: the cluster then gets it as it came, and judges it."""
    if request.headers.get("Content-Encoding", "identity").lower() == "identity":
        return raw
    data = bytearray()
    while raw:  # gzip allows several members
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            data += inflater.decompress(raw, limit + 1 - len(data))
        except zlib.error:
            return b""
        check_size(len(data), limit)
        if not inflater.eof:
            return b""
        raw = inflater.unused_data
    return bytes(data)


def _too_large(limit: int) -> Failure:
    reason = f"The body is over the gateway's limit of {limit / 2**20:g} MB. Send less, or raise --max-body."
    return Failure(413, "gistbit_content_too_long_exception", reason)
