"""Store the templates and their scripts in a cluster."""

import re
from enum import StrEnum
from importlib.resources import files

from opensearchpy import OpenSearch

from gistbit.store import schema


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


def install(client: OpenSearch, model: str) -> None:
    for mode in Mode:
        client.put_script(
            id=mode.template, body={"script": {"lang": "mustache", "source": source(f"{mode}.mustache")}}
        )
    # Every model's scripts have one source, which the cluster compiles once.
    for kind, id in schema.script_ids(model).items():
        client.put_script(id=id, body={"script": {"lang": "painless", "source": source(f"{kind}.painless")}})
