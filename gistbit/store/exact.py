"""JSON that is parsed so that it can be written again unharmed."""

import json
from decimal import Decimal
from typing import Any, NoReturn

import orjson

from gistbit.store.schema import Json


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


def lines(*values: Json) -> bytes:
    return b"".join(written(value) + b"\n" for value in values)


class Number(Decimal):
    """Keeps its spelling: 1.2345678E7 is a float to the cluster, and 12345678 is not."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)


_DECODER = json.JSONDecoder(parse_float=Number, parse_constant=_not_json)
