"""Annotate a batch of texts, or of records: their sources, with our object added."""

from base64 import b64encode
from collections.abc import Callable, Sequence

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
    return not all(_has_code(stored, text, fit) for fit in meta.fits)


def _has_code(stored: object, text: str, fit: Meta) -> bool:
    return (
        isinstance(stored, dict)
        and bool(stored.get(fit.code_key))
        and text_hash(text, fit) in as_list(stored.get("text_hash"))
    )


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


def renewed(sources: Sequence[Json], model: Callable[[str], Model], meta: Meta) -> list[Json | None]:
    """As `objects`, for stored documents. In a refit, the old model encodes only those without its code."""
    texts = list(map(meta.text_of, sources))
    if not (texts and meta.next and meta.fits):
        return objects(texts, list(map(model, meta.goal)) if texts else [], meta)
    old = [_kept(source, text, meta) for source, text in zip(sources, texts, strict=True)]
    lacking = [text for text, kept in zip(texts, old, strict=True) if text and not kept]
    made = iter(annotations(lacking, model(meta.model), meta) if lacking else ())
    new = objects(texts, [model(meta.next.model)], meta.next)
    return [_both(kept or next(made), ours) if ours else None for kept, ours in zip(old, new, strict=True)]


def _kept(source: Json, text: str, fit: Meta) -> Json | None:
    """This model's part of the stored object, if that goes with the text."""
    if not _has_code(stored := source.get(schema.OBJECT, {}), text, fit):
        return None
    for cell in as_list(stored.get("cell")):
        if str(cell).startswith(fit.cell_prefix):
            return {"cell": cell, fit.code_key: stored[fit.code_key], "text_hash": text_hash(text, fit)}
    return None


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
