"""Which of the documents that were read wait for a code."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from gistbit.ingest import pipeline
from gistbit.model.model import Model
from gistbit.store.meta import Meta
from gistbit.store.schema import OBJECT, Json

Models: TypeAlias = Callable[[str], Model]  # by fingerprint
Renewal: TypeAlias = tuple[Json, Json | None]  # a hit, and the object that it should have


def among(hits: Sequence[Json], meta: Meta, model: Models | None) -> list[Json]:
    """Without a `model`, those that imported knowledge has changed are missed."""
    lacking, others = _split(hits, meta)
    return lacking + [hit for hit, _ in (_read_differently(others, meta, model) if model else ())]


def renewals(hits: Sequence[Json], meta: Meta, model: Models) -> list[Renewal]:
    lacking, others = _split(hits, meta)
    return _renewed(lacking, meta, model) + _read_differently(others, meta, model)


def _split(hits: Sequence[Json], meta: Meta) -> tuple[list[Json], list[Json]]:
    lacking: list[Json] = []
    others: list[Json] = []
    for hit in hits:
        (lacking if _lacks_code(hit, meta) else others).append(hit)
    return lacking, others


def _lacks_code(hit: Json, meta: Meta) -> bool:
    """A code that was copied into an index before that had our mapping is stored, and not indexed."""
    source, indexed = hit["_source"], hit.get("matched_queries", ())
    if source.get(OBJECT) is not None and any(fit.code_key not in indexed for fit in meta.fits):
        return True
    return pipeline.is_stale(source, meta)


def _renewed(hits: Sequence[Json], meta: Meta, model: Models) -> list[Renewal]:
    return list(zip(hits, pipeline.renewed([hit["_source"] for hit in hits], model, meta), strict=True))


def _read_differently(hits: Sequence[Json], meta: Meta, model: Models) -> list[Renewal]:
    """Imported knowledge changes how some texts read, and not their hashes. Only the model can tell."""
    if meta.fits != [meta] or meta.model == meta.encoder:
        return []
    keys = "concepts", "related", meta.code_key
    return [
        (hit, ours)
        for hit, ours in _renewed(hits, meta, model)
        if ours and any(hit["_source"][OBJECT].get(key) != ours[key] for key in keys)
    ]
