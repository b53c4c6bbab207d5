"""The templates and their scripts, and how they get into a cluster."""

import re
from enum import StrEnum
from functools import cache
from importlib.resources import files

from opensearchpy import OpenSearch, RequestError

from gistbit.store import schema
from gistbit.store.meta import Meta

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


@cache
def window(mode: Mode) -> int:
    """How many hits its rescore takes, unless the `window` parameter says otherwise."""
    default = re.search(r"\{\{\^window\}\}(\d+)", source(f"{mode}.mustache"))
    return int(default[1]) if default else 0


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
