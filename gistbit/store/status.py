"""The state of one index."""

from dataclasses import dataclass

from opensearchpy import OpenSearch

from gistbit.store import catalog, schema


@dataclass(frozen=True)
class Status:
    name: str
    documents: int
    pending: int  # documents with words and no code: other clients wrote them
    bytes: int
    text: list[str]
    bits: int
    teacher: str | None
    encoder: str
    model: str
    weight: float
    lexical_weight: float


def status(client: OpenSearch, name: str) -> Status:
    meta = catalog.require(client, name).meta
    # `exists` would count blank texts too, which never get a code.
    has_words = [{"wildcard": {field: "?*"}} for field in meta.searched]
    uncoded = {"bool": {"should": has_words, "must_not": {"exists": {"field": schema.CELL}}}}
    sizes = client.indices.stats(index=name, metric="store")["_all"]["primaries"]
    return Status(
        name=name,
        documents=client.count(index=name)["count"],
        pending=client.count(index=name, body={"query": uncoded})["count"],
        bytes=sizes["store"]["size_in_bytes"],
        text=meta.text,
        bits=meta.bits,
        teacher=meta.teacher,
        encoder=meta.encoder_kind,
        model=meta.model,
        weight=meta.weight,
        lexical_weight=meta.lexical_weight,
    )
