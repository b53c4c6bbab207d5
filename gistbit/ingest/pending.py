"""Which of the documents that were read wait for a code."""

from collections.abc import Callable, Sequence

from gistbit.ingest.pipeline import annotations, is_stale
from gistbit.model.model import Model
from gistbit.store.meta import Meta
from gistbit.store.schema import OBJECT, Json


def among(hits: Sequence[Json], meta: Meta, model: Callable[[str], Model] | None) -> list[Json]:
    """Imported knowledge changes how some texts read, and not their hashes. Only their `model` can tell."""
    waiting = [_lacks_code(hit, meta) for hit in hits]
    if model and meta.fits == [meta] and meta.model != meta.encoder:
        places = [
            place for place, hit in enumerate(hits) if not waiting[place] and hit["_source"].get(OBJECT)
        ]
        texts = [meta.text_of(hits[place]["_source"]) for place in places]
        for place, ours in zip(
            places, annotations(texts, model(meta.model), meta) if texts else (), strict=True
        ):
            stored = hits[place]["_source"][OBJECT]
            waiting[place] = any(
                stored.get(key) != ours[key] for key in ("concepts", "related", meta.code_key)
            )
    return [hit for hit, is_waiting in zip(hits, waiting, strict=True) if is_waiting]


def _lacks_code(hit: Json, meta: Meta) -> bool:
    """A code that was copied into an index before that had our mapping is stored, and not indexed."""
    source, indexed = hit["_source"], hit.get("matched_queries", ())
    is_unindexed = any(fit.code_key not in indexed for fit in meta.fits)
    return is_stale(source, meta) or (is_unindexed and source.get(OBJECT) is not None)
