"""Writes, and how each gets its code. Pure functions: what is not ours keeps its bytes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import orjson

from gistbit.ingest.pipeline import objects, with_annotation
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.store import exact
from gistbit.store.meta import Meta
from gistbit.store.schema import OBJECT, Json, users_part
from gistbit.text.normalize import mend

BATCH = 1_000
_KINDS = ("index", "create", "update", "delete")


@dataclass(slots=True)
class Write:
    kind: str
    index: str | None
    id: str | None
    routing: str | None
    source: bytes
    action: bytes = b""  # its first line in a bulk request
    is_open: bool = False  # its text is sure only once it is stored: a script or a pipeline may change it


def read_bulk(data: bytes, index: str | None, params: Mapping[str, str]) -> list[Write] | None:
    """None if the cluster would refuse the whole."""
    *lines, unended = data.split(b"\n")
    writes, remaining, defaults = [], iter(lines), {**params, "_index": index, "_id": None}
    for action in filter(bytes.strip, remaining):
        kind, given = next(iter((_read(action) or {}).items()), ("", None))
        if kind not in _KINDS or not isinstance(given, dict):
            return None
        if (source := b"" if kind == "delete" else next(remaining, None)) is None:
            break  # the cluster drops a last action that has no document
        given = defaults | {key: mend(str(value)) for key, value in given.items() if value is not None}
        is_piped = is_pipeline(given.get("pipeline"))
        writes.append(
            Write(kind, given["_index"], given.get("_id"), given.get("routing"), source, action, is_piped)
        )
    return None if unended else writes


def outcomes(reply: Json) -> list[Json]:
    """Those of a bulk request's items."""
    return [outcome for item in reply.get("items", []) for outcome in item.values()]


def bulk_body(writes: Sequence[Write]) -> bytes:
    lines = ([write.action] if write.kind == "delete" else [write.action, write.source] for write in writes)
    return b"".join(line + b"\n" for own in lines for line in own)


def is_pipeline(name: str | None) -> bool:
    return name not in (None, "_none")


def annotate(writes: Sequence[Write], meta: Meta, models: Sequence[Model]) -> None:
    """Change the sources. A code that a writer sends back with a document is dropped: the text may be new."""
    for start in range(0, len(writes), BATCH):
        batch = writes[start : start + BATCH]
        _annotate_updates([write for write in batch if write.kind == "update"], meta, models)
        _annotate_documents([write for write in batch if write.kind in ("index", "create")], meta, models)


def encoded(sources: Sequence[Json], meta: Meta, models: Sequence[Model]) -> list[Json | None]:
    """None where there is no text, or it cannot be encoded: such a document is stored without a code."""
    try:
        return objects(list(map(meta.text_of, sources)), models, meta)
    except Exception:
        notices.exception("Texts for %r could not be encoded, and are stored as pending.", meta.name)
        return [None] * len(sources)


def _annotate_documents(writes: Sequence[Write], meta: Meta, models: Sequence[Model]) -> None:
    ready = []
    for write in writes:
        if (source := _read(write.source)) is None:  # the cluster refuses it, or reads what we cannot
            write.is_open = True
            continue
        if len(users_part(source)) < len(source):
            write.source = exact.written(users_part(exact.parsed(write.source) or source))
        ready.append((write, source))
    for (write, _), ours in zip(ready, encoded([source for _, source in ready], meta, models), strict=True):
        if ours:
            write.source = with_annotation(write.source.rstrip(), ours)


def _annotate_updates(writes: Sequence[Write], meta: Meta, models: Sequence[Model]) -> None:
    """An update that sets every text field gets its code now. What a script or a merge gives is left open."""
    roots = {OBJECT, *map(root, meta.text)}
    changed: list[tuple[Write, Json]] = []
    slots: list[tuple[Json, str]] = []
    for write in writes:
        update = exact.parsed(write.source) or {}
        doc, keys = update.get("doc"), ["upsert"] if isinstance(update.get("upsert"), dict) else []
        if not isinstance(doc, dict):
            write.is_open = True
        elif all(field in doc and "." not in field for field in meta.text):
            keys.append("doc")
        else:
            write.is_open |= not roots.isdisjoint(map(root, doc))
        if keys:
            changed.append((write, update))
            slots += [(update, key) for key in keys]
    for (update, key), ours in zip(
        slots, encoded([update[key] for update, key in slots], meta, models), strict=True
    ):
        update[key] = users_part(update[key]) | ({OBJECT: ours} if ours or key == "doc" else {})
    for write, update in changed:
        write.source = exact.written(update)


def _read(data: bytes) -> Json | None:
    """Faster than `parsed`, for what is not written again."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        return exact.parsed(data)
    return value if isinstance(value, dict) else None


def root(path: str) -> str:
    return path.partition(".")[0]
