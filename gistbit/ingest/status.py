"""The state of one index: what is pending, and whether its model still suits it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from opensearchpy import AuthorizationException, OpenSearch

from gistbit.errors import ModelError
from gistbit.ingest import changes, fitting, pending
from gistbit.model import drift
from gistbit.model.model import Model
from gistbit.store import catalog, checkpoints, members, models, schema
from gistbit.store.checkpoints import Checkpoints, Shard
from gistbit.store.entry import Entry, has_any
from gistbit.store.members import Member

MAX_READ = 10_000  # of a shard's documents with no code. More are counted, and blank texts with them.


@dataclass(frozen=True)
class Status:
    name: str
    documents: int
    pending: int  # documents whose code is missing, or was made from another text
    bytes: int
    text: list[str]
    bits: int
    teacher: str | None
    encoder: str
    model: str
    weight: float
    lexical_weight: float
    attached: bool
    skipped: dict[str, str]  # indexes whose documents cannot get codes now, and why
    drift: float | None  # from 0 to 1; None if the model cannot be read
    refit: str | None  # why one is due


def status(client: OpenSearch, name: str) -> Status:
    entry = catalog.require(client, name)
    meta, found = entry.meta, members.of(client, entry.meta)
    model = None
    with suppress(ModelError):
        model = models.load(client, meta.model)
    sizes = client.indices.stats(index=name, metric="store", params={"ignore_unavailable": "true"})
    moved, advice = _drift(client, replace(entry, name=meta.name), model)
    return Status(
        name=name,
        documents=client.count(index=name, ignore_unavailable=True)["count"],
        pending=_pending(client, entry, found, model),
        bytes=sum(schema.values_at(sizes, "_all.primaries.store.size_in_bytes")),
        text=meta.text,
        bits=meta.bits,
        teacher=meta.teacher,
        encoder=meta.encoder_kind,
        model=meta.model,
        weight=meta.weight,
        lexical_weight=meta.lexical_weight,
        attached=meta.is_attached,
        skipped={member.index: member.obstacle for member in found if member.obstacle},
        drift=moved,
        refit="one was begun, and is not finished" if meta.next else advice,
    )


def _pending(client: OpenSearch, entry: Entry, found: Sequence[Member], model: Model | None) -> int:
    """It reads what no sync has read. What it finds in order is noted, so that it is not read again."""
    model = None if entry.meta.next else model  # a refit's documents have the new model's concepts
    entry = replace(entry, meta=replace(entry.meta, next=None))
    done = Checkpoints(client, entry.meta)
    shards = [shard for shard in checkpoints.shards(client, entry.meta.name, found) if done.unread(shard)]
    is_sure = False
    with suppress(AuthorizationException):
        changes.refresh(client, shards)
        is_sure = True
    count = sum(_pending_in(client, entry, shard, done, model) for shard in shards)
    if is_sure and model:
        done.save()
    return count


def _pending_in(
    client: OpenSearch, entry: Entry, shard: Shard, done: Checkpoints, model: Model | None
) -> int:
    unread, has_code = done.unread(shard), changes.has_code(entry.meta)
    uncoded = [has_any(entry.searched, entry.fields), {"bool": {"must_not": has_code}}]
    counted = changes.count(client, shard, unread, uncoded)
    models_by_name = (lambda _: model) if model else None
    count, only = (counted, [has_code]) if counted > MAX_READ else (0, [])
    for page in changes.pages(client, shard, unread, only=only):
        stale = [hit["_seq_no"] for hit in pending.among(page.hits, entry.meta, models_by_name)]
        count += len(stale)
        if not only:
            done.add(shard, page.all_but(stale))
    return count


def _drift(client: OpenSearch, entry: Entry, model: Model | None) -> tuple[float | None, str | None]:
    if not model:
        return None, "its model cannot be read"
    sample = fitting.drawn(client, replace(entry, meta=replace(entry.meta, label=None)), drift.SAMPLE, 0)
    moved = drift.measure(model, sample.texts, sample.corpus_size)
    return round(moved, 3), drift.advice(model, moved, sample.corpus_size)
