"""A request's body: within the limit, decompressed, and parsed so that it can be written again unharmed."""

import json
import zlib
from collections.abc import AsyncIterator
from decimal import Decimal
from typing import Any, NoReturn

import orjson
from aiohttp import web

from gistbit.gateway.replies import Failure
from gistbit.store.schema import Json


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise _too_large(limit)


async def chunks(request: web.Request, limit: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in request.content.iter_any():
        check_size(size := size + len(chunk), limit)
        yield chunk


def decompressed(request: web.Request, raw: bytes, limit: int) -> bytes:
    """Empty if it is not JSON, or is damaged: the cluster then gets it as it came, and judges it."""
    if "json" not in request.headers.get("Content-Type", "").lower():
        return b""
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


def parsed(data: bytes) -> Json | None:
    """None unless it is a JSON object. Every number keeps its digits, and half an emoji is let in."""
    try:
        value = _DECODER.decode(data.decode("utf-8-sig"))
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def written(value: Any) -> bytes:
    """What `parsed` read, with nothing changed but white space and the spelling of escapes."""
    try:
        return orjson.dumps(value, lambda number: orjson.Fragment(str(number)))
    except TypeError:  # half an emoji, a huge integer or deep nesting
        if isinstance(value, dict):
            return b"{%b}" % b",".join(
                [b"%b:%b" % (written(key), written(item)) for key, item in value.items()]
            )
        return (
            b"[%b]" % b",".join(map(written, value))
            if isinstance(value, list)
            else json.dumps(value).encode()
        )


class Number(Decimal):
    """Keeps its spelling: 1.2345678E7 is a float to the cluster, and 12345678 is not."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)


_DECODER = json.JSONDecoder(parse_float=Number, parse_constant=_not_json)


def _too_large(limit: int) -> Failure:
    reason = f"The body is over the gateway's limit of {limit / 2**20:g} MB. Send less, or raise --max-body."
    return Failure(413, "gistbit_content_too_long_exception", reason)
