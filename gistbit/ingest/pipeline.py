"""Annotate a batch of texts, or of records: their sources, with our object added."""

from base64 import b64encode
from collections.abc import Sequence

import orjson
from xxhash import xxh3_64_digest

from gistbit.hashing.codes import to_base64
from gistbit.ingest.records import Record
from gistbit.model.model import Model
from gistbit.store import schema
from gistbit.store.schema import Json

MIN_RELATED = 0.11  # a term's best related term is stored from this score. Each costs 9 bytes of the index.


def text_hash(text: str) -> str:
    return b64encode(xxh3_64_digest(text.encode())[:6]).decode()


def annotations(texts: Sequence[str], model: Model, encoder: str) -> list[Json]:
    encoded, code_key = model.encode(texts), schema.code_key(encoder)
    best = encoded.enriched.by_text(encoded.enriched.related, 1)
    best = best[best.weights >= MIN_RELATED]
    concepts, related = (model.enricher.named(bags, len(texts)) for bags in (encoded.concepts, best))
    cells = model.cells.assign(encoded.codes).tolist()
    return [
        {
            "concepts": concepts,
            "related": related,
            "cell": schema.cell_name(cell),
            code_key: to_base64(code),
            "text_hash": text_hash(text),
        }
        for text, concepts, related, cell, code in zip(
            texts, concepts, related, cells, encoded.codes, strict=True
        )
    ]


def annotate(records: Sequence[Record], model: Model, encoder: str) -> list[bytes]:
    """A record with no text is stored as it is, without a code."""
    rows = [row for row, record in enumerate(records) if record.text]
    sources = [record.source for record in records]
    for row, ours in zip(rows, annotations([records[row].text for row in rows], model, encoder), strict=True):
        sources[row] = with_annotation(sources[row], ours)
    return sources


def with_annotation(source: bytes, ours: Json) -> bytes:
    """`source` is a JSON object with at least one field. Its bytes stay as they are."""
    return b'%b,"%b":%b}' % (source[:-1], schema.OBJECT.encode(), orjson.dumps(ours))
