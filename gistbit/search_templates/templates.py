"""Store the templates and their scripts in a cluster, or render a template as the cluster would."""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import cache, partial
from importlib.resources import files

import orjson
from opensearchpy import OpenSearch, RequestError

from gistbit.store import schema
from gistbit.store.meta import Meta
from gistbit.store.schema import Json

_CODE = "doc[params.field]"


class Mode(StrEnum):
    BM25 = "bm25"
    HASH = "hash"
    RERANK = "rerank"
    HYBRID = "hybrid"

    @property
    def template(self) -> str:
        return f"{schema.PREFIX}{self}"


def source(path: str) -> str:
    """A file with each {{> part}} written out, since a stored template cannot include another."""
    suffix = path.rpartition(".")[2]
    text = (files(__package__) / path).read_text(encoding="utf-8").strip()
    return re.sub(r"\{\{> (\w+)\}\}", lambda part: source(f"parts/{part[1]}.{suffix}"), text)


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


def are_at_fault(client: OpenSearch, mode: Mode, error: Exception) -> bool:
    """They are missing after a restore with no scripts, and differ after an upgrade of gistbit."""
    if "resource_not_found_exception" in repr(error.args):
        return True
    if not isinstance(error, RequestError):
        return False
    stored = client.get_script(id=mode.template, ignore=(403, 404)).get("script")
    return bool(stored and stored["source"] != source(f"{mode}.mustache"))


def install(client: OpenSearch, meta: Meta) -> None:
    for mode in Mode:
        client.put_script(
            id=mode.template, body={"script": {"lang": "mustache", "source": source(f"{mode}.mustache")}}
        )
    # Every model's scripts have one source, which the cluster compiles once.
    for kind, id in schema.script_ids(meta.model).items():
        text = source(f"{kind}.painless")
        if meta.is_attached:  # in a build, a missing field means an old model, and must be an error
            text = source("parts/optional.painless") + text.replace(_CODE, "optional(doc, params.field)")
        client.put_script(id=id, body={"script": {"lang": "painless", "source": text}})
