"""Render a template as the cluster would."""

import re
from collections.abc import Callable
from functools import cache, partial

import orjson

from gistbit.search_templates.templates import Mode, source
from gistbit.store.schema import Json


def render(mode: Mode, params: Json) -> Json:
    """The body of the search. A request to `_render/template` would cost a round trip and a permission."""
    page = {key: str(params[key]) for key in ("from", "size") if key in params}  # pystache takes 0 for absent
    body: Json = orjson.loads(_renderer(mode)(params | page))
    return body


@cache
def _renderer(mode: Mode) -> Callable[[Json], str]:
    import pystache

    class Renderer(pystache.Renderer):  # type: ignore[misc]
        def str_coerce(self, value: object) -> str:
            return orjson.dumps(value).decode()

    text = re.sub(r"\{\{#toJson\}\}(.+?)\{\{/toJson\}\}", r"{{&\1}}", source(f"{mode}.mustache"))
    return partial(
        Renderer(escape=lambda text: orjson.dumps(text).decode()[1:-1]).render, pystache.parse(text)
    )
