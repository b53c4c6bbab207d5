"""How far each shard is known to have its codes, by sequence number.

Every write to a shard gets the next number, and a document has that of its last write. So what changed is
what lies outside the spans of numbers that were read, or that we wrote ourselves.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import orjson
from opensearchpy import AuthorizationException, OpenSearch, TransportError
from xxhash import xxh3_64_hexdigest

from gistbit.store import models
from gistbit.store.members import Member, resolve
from gistbit.store.meta import Meta
from gistbit.store.patience import Busy, patiently
from gistbit.store.schema import Json

Span: TypeAlias = tuple[int, int]  # as in a range: the second is left out

MAX_SPANS = 256  # each gap is a clause of a query. What is forgotten is only read again.
SAVE_SECONDS = 2
_STATS = ("routing.primary", "seq_no", "commit.user_data.history_uuid")


@dataclass(frozen=True)
class Shard:
    member: Member
    number: int
    filter: Json | None  # of the alias that we are attached to
    history: str  # a restore starts a new one, in which the same numbers may mean other writes
    settled: int  # every copy has the writes below this
    end: int

    @property
    def key(self) -> str:
        return xxh3_64_hexdigest(orjson.dumps([self.history, self.filter]))


def shards(client: OpenSearch, name: str, members: Sequence[Member]) -> list[Shard]:
    """The primaries of those that are open, and still have this name."""
    wanted = [member for member in members if not member.is_closed]

    def look() -> list[Shard]:
        paths = ",".join(f"indices.*.shards.*.{path}" for path in _STATS)
        options = {"level": "shards", "filter_path": paths, "ignore_unavailable": "true"}
        stats = client.indices.stats(index=name, metric="docs", params=options).get("indices", {})
        there = set(stats)
        if any(member.index not in there for member in wanted):
            there |= {member.index for member in resolve(client, name, attached={}) if not member.is_closed}
        return [shard for one in wanted if one.index in there for shard in _primaries(one, name, stats)]

    return patiently(look) if wanted else []


def _primaries(member: Member, name: str, stats: Json) -> Iterator[Shard]:
    for number in range(int(member.setting("number_of_shards"))):
        copies = stats.get(member.index, {}).get("shards", {}).get(str(number), [])
        if not (primary := next((one for one in copies if one["routing"]["primary"]), None)):
            raise Busy(f"Shard {number} of {member.index!r} is not available.")
        numbers = primary["seq_no"]
        yield Shard(
            member,
            number,
            _filter(member, name),
            primary["commit"]["user_data"]["history_uuid"],
            numbers["global_checkpoint"] + 1,
            numbers["max_seq_no"] + 1,
        )


def _filter(member: Member, name: str) -> Json | None:
    """It is left out where a document may come to pass it unwritten, or may once have passed it."""
    found = member.aliases.get(name, {}).get("filter")
    is_unsure = member.meta and (member.meta.is_leaving or b'"now' in orjson.dumps(found))
    return None if is_unsure else found


def joined(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif start < end:
            result.append((start, end))
    return result


def gaps(spans: Iterable[Span], whole: Span) -> list[Span]:
    edges = [whole[0], *(edge for span in joined(spans) for edge in span), whole[1]]
    pairs = zip(edges[::2], edges[1::2], strict=True)
    return joined((max(start, whole[0]), min(end, whole[1])) for start, end in pairs)


class Checkpoints:
    """They belong to the newest model, so a refit starts from nothing. Any run's are true, so any may win."""

    def __init__(self, client: OpenSearch, meta: Meta) -> None:
        self._client = client
        self._model = (meta.next or meta).model
        self._id = f"{self._model}-{'stripped' if meta.is_leaving else 'synced'}"
        self._name = meta.name
        found = models.document(client, self._id)
        stored = found["_source"]["shards"] if found else {}
        self._done: dict[str, list[Span]] = {key: joined(spans) for key, spans in stored.items()}
        self._saved_at, self._is_saved = time.monotonic(), True

    def unread(self, shard: Shard) -> list[Span]:
        return gaps(self._done.get(shard.key, []), (0, shard.end))

    def add(self, shard: Shard, spans: Iterable[Span]) -> None:
        before = self._done.get(shard.key, [])
        longest = sorted(joined([*before, *spans]), key=lambda span: span[0] - span[1])[:MAX_SPANS]
        self._done[shard.key] = sorted(longest)
        self._is_saved &= self._done[shard.key] == before

    def keep_only(self, shards: Iterable[Shard]) -> None:
        self._done = {shard.key: self._done[shard.key] for shard in shards if shard.key in self._done}

    def save_if_due(self) -> None:
        if time.monotonic() > self._saved_at + SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """A failure, such as a reader's lack of rights, only costs the next run some reading."""
        if not self._is_saved:
            body = {"model": self._model, "name": self._name, "shards": self._done}
            with suppress(TransportError):
                self._client.index(index=models.INDEX, id=self._id, body=body)
        self._saved_at, self._is_saved = time.monotonic(), True


class OwnWrites:
    """Made before writes that have their codes. If the index gets no other, no sync need read them."""

    def __init__(self, client: OpenSearch, meta: Meta, member: Member) -> None:
        self._client, self._meta, self._member = client, meta, member
        self._before = self._look()

    def record(self, count: int) -> None:
        now = {shard.history: shard for shard in self._look()}
        pairs = [(first, now[first.history]) for first in self._before if first.history in now]
        if pairs and sum(last.end - first.end for first, last in pairs) == count:
            checkpoints = Checkpoints(self._client, self._meta)
            for first, last in pairs:
                checkpoints.add(last, [(first.end, last.end)])
            checkpoints.save()

    def _look(self) -> list[Shard]:
        if not self._member.has_pipeline:  # which may change a text
            with suppress(AuthorizationException):  # writing takes no right to statistics
                return shards(self._client, self._member.index, [self._member])
        return []
