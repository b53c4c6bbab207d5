"""Writes, and how each gets its code. Pure functions: what is not ours keeps its bytes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from gistbit.gateway import bodies
from gistbit.ingest.pipeline import annotations, with_annotation
from gistbit.ingest.records import to_json
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.store import schema
from gistbit.store.catalog import Meta
from gistbit.store.schema import OBJECT, Json
from gistbit.text.normalize import mend

BATCH = 1_000
_KINDS = ("index", "create", "update", "delete")


@dataclass(slots=True)
class Write:
    kind: str
    index: str | None
    id: str | None
    routing: str | None
    is_piped: bool  # an ingest pipeline may change its text
    source: bytes
    action: bytes = b""  # its first line in a bulk request
    is_open: bool = False  # its text is known only once it is stored


def read_bulk(data: bytes, index: str | None, params: Mapping[str, str]) -> list[Write] | None:
    """None if the cluster would refuse the whole."""
    *lines, unended = data.split(b"\n")
    writes, remaining = [], iter(lines)
    for action in filter(bytes.strip, remaining):
        match list((_read(action) or {}).items()):
            case [(kind, dict(given))] if kind in _KINDS:
                source = b"" if kind == "delete" else next(remaining, None)
            case _:
                return None
        if source is None:
            return None
        name, id = _text(given.get("_index", index)), _text(given.get("_id"))
        routing, pipeline = (_text(given.get(key, params.get(key))) for key in ("routing", "pipeline"))
        writes.append(Write(kind, name, id, routing, is_pipeline(pipeline), source, action))
    return None if unended else writes


def bulk_body(writes: Sequence[Write]) -> bytes:
    lines = ([write.action] if write.kind == "delete" else [write.action, write.source] for write in writes)
    return b"".join(line + b"\n" for own in lines for line in own)


def is_pipeline(name: str | None) -> bool:
    return name not in (None, "_none")


def annotate(writes: Sequence[Write], meta: Meta, model: Model | None) -> None:
    """Change the sources. A code that a writer sends back with a document is dropped: the text may be new."""
    for start in range(0, len(writes), BATCH):
        batch = writes[start : start + BATCH]
        _annotate_updates([write for write in batch if write.kind == "update"], meta, model)
        _annotate_documents([write for write in batch if write.kind in ("index", "create")], meta, model)


def encoded(sources: Sequence[Json], meta: Meta, model: Model | None) -> list[Json | None]:
    """None where there is no text, or it cannot be encoded: such a document is stored without a code."""
    texts = [text_of(source, meta) for source in sources]
    try:
        found = iter(
            annotations(list(filter(None, texts)), model, meta.encoder) if model and any(texts) else ()
        )
    except Exception:
        notices.exception("Texts for %r could not be encoded, and are stored as pending.", meta.name)
        found = iter(())
    return [next(found, None) if text else None for text in texts]


def text_of(source: Json, meta: Meta) -> str:
    return mend(schema.text_of(source, meta.text))


def users_part(source: Json) -> Json:
    return {key: value for key, value in source.items() if _root(key) != OBJECT}


def _annotate_documents(writes: Sequence[Write], meta: Meta, model: Model | None) -> None:
    ready = []
    for write in writes:
        if (source := _read(write.source)) is None:  # the cluster refuses it, or reads what we cannot
            write.is_open = True
            continue
        if len(users_part(source)) < len(source):
            write.source = to_json(users_part(bodies.parsed(write.source) or source))
        if write.is_piped:
            write.is_open = True
        else:
            ready.append((write, source))
    for (write, _), ours in zip(ready, encoded([source for _, source in ready], meta, model), strict=True):
        if ours:
            write.source = with_annotation(write.source.rstrip(), ours)


def _annotate_updates(writes: Sequence[Write], meta: Meta, model: Model | None) -> None:
    """An update that sets every text field gets its code now. What a script or a merge gives is left open."""
    roots = set(map(_root, meta.text))
    changed: list[tuple[Write, Json]] = []
    slots: list[tuple[Json, str]] = []
    for write in writes:
        update = bodies.parsed(write.source) or {}
        doc, keys = update.get("doc"), ["upsert"] if isinstance(update.get("upsert"), dict) else []
        if not isinstance(doc, dict):
            write.is_open = True
        elif all(field in doc and "." not in field for field in meta.text):
            keys.append("doc")
        else:
            write.is_open = not roots.isdisjoint(map(_root, doc))
        write.is_open |= write.is_piped
        if keys:
            changed.append((write, update))
            slots += [(update, key) for key in keys]
    for (update, key), ours in zip(
        slots, encoded([update[key] for update, key in slots], meta, model), strict=True
    ):
        update[key] = users_part(update[key]) | ({OBJECT: ours} if ours or key == "doc" else {})
    for write, update in changed:
        write.source = to_json(update)


def _read(data: bytes) -> Json | None:
    """Faster than `parsed`, for what is not written again."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        return bodies.parsed(data)
    return value if isinstance(value, dict) else None


def _root(path: str) -> str:
    return path.partition(".")[0]


def _text(value: Any) -> str | None:
    return None if value is None else mend(str(value))
