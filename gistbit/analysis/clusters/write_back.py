"""Write each document's cluster into it, and change nothing else."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain

from opensearchpy import OpenSearch

from gistbit import progress
from gistbit.analysis.corpus import digest, id_of
from gistbit.errors import ClusterError, InputError
from gistbit.ingest import bulk, changes, rewrite
from gistbit.ingest.changes import Page
from gistbit.progress import notices
from gistbit.store import catalog, checkpoints, members, schema
from gistbit.store.entry import Entry
from gistbit.store.failures import reason
from gistbit.store.members import Member
from gistbit.store.scan import scan
from gistbit.store.schema import OBJECT, Json

PASSES = 3  # a document that is written again before its turn is in the next
_OURS = {OBJECT: "cluster"}  # marks the fields that may be written again


def properties(field: str) -> Json:
    return {field: {"type": "integer", "meta": _OURS}, f"{field}_name": {"type": "keyword", "meta": _OURS}}


def check_field(client: OpenSearch, entry: Entry, field: str) -> list[Member]:
    """The indexes to write to."""
    entry.check_own_name()
    if not re.fullmatch(r"[^\W\d_][\w-]{0,99}", field) or schema.is_ours(field):
        raise InputError(f"{field[:100]!r} cannot name the field: use letters, digits, '-' and '_'.")
    for index, mapping in catalog.mappings(client, entry.name).items():
        if taken := _taken(client, index, mapping, list(properties(field))):
            raise InputError(f"{entry.name!r} has a field {taken!r} already, and it stays. Name a new one.")
    for member in (found := members.of(client, entry.meta)):
        if obstacle := member.obstacle:
            raise InputError(f"{member.index!r} {obstacle}.")
    return found


def write_field(
    client: OpenSearch, entry: Entry, field: str, clusters: Mapping[tuple[str, int], tuple[int, str]]
) -> int:
    """`clusters` has a number and a name by id and text's digest. Other documents lose an earlier run's."""
    found, keys = check_field(client, entry, field), list(properties(field))
    for member in found:
        client.indices.put_mapping(index=member.index, body={"properties": properties(field)})

    def known_by(hit: Json) -> tuple[str, int]:
        return id_of(hit, entry), digest(entry.meta.text_of(hit["_source"]))

    def write(page: Page) -> list[Json]:
        wanted = (
            dict(zip(keys, clusters.get(known_by(hit), (None, None)), strict=True)) for hit in page.hits
        )
        pairs = zip(page.hits, wanted, strict=True)
        changed = [
            (hit, own) for hit, own in pairs if any(hit["_source"].get(key) != own[key] for key in keys)
        ]
        hits, fields = [hit for hit, _ in changed], [own for _, own in changed]
        return rewrite.write(
            client, page.shard.member, hits, [hit["_source"].get(OBJECT) for hit in hits], fields
        )

    written, done, faults = 0, dict[str, list[checkpoints.Span]](), []
    with progress.step(f"Writing {field!r}", len(clusters)) as advance:
        for _ in range(PASSES):
            for page, outcomes in bulk.overlapped(write, _pages(client, entry, found, done)):
                own = [(one["_seq_no"], one["_seq_no"] + 1) for one in outcomes if "_seq_no" in one]
                done[page.shard.key] = checkpoints.joined([*done[page.shard.key], page.span, *own])
                faults += [reason(one["error"]) for one in outcomes if "error" in one]
                written += len(own)
                advance(len(own))
    client.indices.refresh(index=entry.name)
    if faults:
        raise ClusterError(f"{len(faults):,} documents did not get their cluster: {faults[0][:400]}.")
    notices.info("Wrote %r and %r into %s documents.", *keys, f"{written:,}")
    return written


def _pages(
    client: OpenSearch, entry: Entry, found: list[Member], done: dict[str, list[checkpoints.Span]]
) -> Iterator[Page]:
    changes.refresh(client, shards := checkpoints.shards(client, entry.name, found))
    for shard in shards:
        unread = checkpoints.gaps(done.setdefault(shard.key, []), (0, shard.end))
        for start in range(0, len(unread), checkpoints.MAX_SPANS):
            yield from changes.pages(client, shard, unread[start : start + checkpoints.MAX_SPANS])


def _taken(client: OpenSearch, index: str, mapping: Json, keys: list[str]) -> str | None:
    """A key of the user's. Where a mapping is not dynamic, documents may have one that it lacks."""
    mapped = mapping.get("properties", {})
    taken = (key for key in keys if key in mapped and mapped[key].get("meta") != _OURS)
    unlisted = [
        key for key in keys if key not in mapped and str(mapping.get("dynamic")).lower().startswith("false")
    ]
    hits = scan(client, index, {"match_all": {}}, unlisted)[1] if unlisted else ()
    return next(chain(taken, (key for hit in hits for key in hit.get("_source", {}))), None)
