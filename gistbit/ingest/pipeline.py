"""Annotate a batch of texts, or of records: their sources, with our object added."""

from base64 import b64encode
from collections.abc import Sequence

import orjson
from xxhash import xxh3_64_digest

from gistbit.hashing.codes import to_base64
from gistbit.ingest.records import Record
from gistbit.model.model import Model
from gistbit.store import schema
from gistbit.store.meta import Meta
from gistbit.store.schema import Json, as_list

MIN_RELATED = 0.11  # a term's best related term is stored from this score. Each costs 9 bytes of the index.


def text_hash(text: str, fit: Meta) -> str:
    """An update merges objects, so a code may outlive its text. Its hash does not, as lists are replaced."""
    return b64encode(xxh3_64_digest(text.encode(), fit.generation)[:6]).decode()


def is_stale(source: Json, meta: Meta) -> bool:
    """Whether a document lacks our object, or has one that does not go with its text."""
    stored, text = source.get(schema.OBJECT), meta.text_of(source)
    if not (text and meta.fits):
        return stored is not None
    if not isinstance(stored, dict):
        return True
    hashes = as_list(stored.get("text_hash"))
    return not all(text_hash(text, fit) in hashes and stored.get(fit.code_key) for fit in meta.fits)


def annotations(texts: Sequence[str], model: Model, fit: Meta) -> list[Json]:
    encoded, code_key = model.encode(texts), fit.code_key
    best = encoded.enriched.by_text(encoded.enriched.related, 1)
    best = best[best.weights >= MIN_RELATED]
    concepts, related = (model.enricher.named(bags, len(texts)) for bags in (encoded.concepts, best))
    cells = fit.cell_names(model.cells.assign(encoded.codes).tolist())
    return [
        {
            "concepts": concepts,
            "related": related,
            "cell": cell,
            code_key: to_base64(code),
            "text_hash": text_hash(text, fit),
        }
        for text, concepts, related, cell, code in zip(
            texts, concepts, related, cells, encoded.codes, strict=True
        )
    ]


def objects(texts: Sequence[str], models: Sequence[Model], meta: Meta) -> list[Json | None]:
    """Ours for each text, or None if it is empty. During a refit it serves both `models`."""
    wanted = list(filter(None, texts))
    each = [annotations(wanted, model, fit) for model, fit in zip(models, meta.fits, strict=False) if wanted]
    found = map(_both, *each) if len(each) == 2 else iter(each[0] if each else ())
    return [next(found, None) if text else None for text in texts]


def _both(old: Json, new: Json) -> Json:
    return old | new | {key: [old[key], new[key]] for key in ("cell", "text_hash")}


def annotate(records: Sequence[Record], model: Model, fit: Meta) -> list[bytes]:
    """A record with no text is stored as it is, without a code."""
    found = objects([record.text for record in records], [model], fit)
    return [
        with_annotation(record.source, ours) if ours else record.source
        for record, ours in zip(records, found, strict=True)
    ]


def with_annotation(source: bytes, ours: Json) -> bytes:
    """`source` is a JSON object with at least one field. Its bytes stay as they are."""
    return b'%b,"%b":%b}' % (source[:-1], schema.OBJECT.encode(), orjson.dumps(ours))
