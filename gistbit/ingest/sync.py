"""The one loop of attach, sync, refit, teach and delete: read what changed, annotate, write if unchanged."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from opensearchpy import NotFoundError, OpenSearch, RequestError

from gistbit import progress
from gistbit.errors import ClusterError, InputError, ModelError
from gistbit.ingest import bulk, changes, pending, rewrite
from gistbit.ingest.changes import Page
from gistbit.progress import notices
from gistbit.store import catalog, checkpoints, mapping, members, models
from gistbit.store.checkpoints import Checkpoints, Shard
from gistbit.store.failures import explained, reason
from gistbit.store.members import DISK_BLOCK, Member
from gistbit.store.meta import Meta
from gistbit.store.schema import OBJECT, Json

MAX_PASSES = 10
POLL_SECONDS = 1.0


class _Outdated(Exception):
    """Another run has changed the model."""


@dataclass(frozen=True)
class _Batch:
    page: Page
    stale: list[Json]
    objects: list[Json | None]


def check_rate(rate: float | None) -> float | None:
    if rate is not None and not 0 < rate < float("inf"):
        raise InputError(f"The rate is in documents a second, above 0, not {rate}.")
    return rate


class Sync:
    """`rate` caps the documents written a second."""

    def __init__(self, client: OpenSearch, meta: Meta, rate: float | None = None) -> None:
        self.written = 0
        self._client, self._meta, self._rate = client, meta, check_rate(rate)
        self._model = cache(partial(models.load, client))
        self._done = Checkpoints(client, meta)
        self._paced_at = time.monotonic()
        self._faults: dict[str, bool] = {}  # of the last pass, and whether each leaves a code behind
        self._told: set[str] = set()

    def catch_up(self, but_the_uncoded: bool = False) -> int:
        """Until nothing is left, or what others write meanwhile no longer shrinks.

        A document that cannot be written is an error at the end, unless it had no code and that is excused.
        """
        last = float("inf")
        for _ in range(MAX_PASSES):
            read = self._pass()
            if not 0 < read < last:
                break
            last = read
        # A run that was killed may have written the last documents, and not refreshed.
        self._client.indices.refresh(index=self._meta.name, ignore_unavailable=True)
        self._raise_faults(but_the_uncoded)
        return self.written

    def follow(self) -> Iterator[int]:
        """For ever, with the number of documents that each look gave a code. A fault is told of once."""
        fault = None
        while True:
            before = self.written
            try:
                with explained(self._client), progress.listening(progress.silent):
                    self._pass()
                    self._raise_faults()
                fault = None
            except ClusterError as error:
                if str(error) != fault:
                    notices.warning("%s Trying again.", fault := str(error))
            yield self.written - before
            time.sleep(POLL_SECONDS)

    def can_encode(self) -> bool:
        """Whether the model that serves searches can be read. It is kept for the documents that need it."""
        try:
            self._model(self._meta.model)
        except ModelError:
            return False
        return True

    def _pass(self) -> int:
        """How many documents it read."""
        for _ in range(MAX_PASSES):
            self._faults = {}
            try:
                self._check_meta()
                return self._rewrite(self._shards())
            except _Outdated:
                pass
            except (NotFoundError, ClusterError) as error:  # old indexes are deleted every day
                if "no such index" not in repr(error.args):
                    raise
            except ModelError:
                if catalog.current(self._client, self._meta).goal == self._meta.goal:
                    raise
            finally:
                self._done.save()
        raise ClusterError(f"The indexes of {self._meta.name!r} keep changing.")

    def _check_meta(self) -> None:
        last, self._meta = self._meta, catalog.current(self._client, self._meta)
        if self._meta.is_leaving > last.is_leaving:
            raise catalog.leaving(last.name)
        if self._meta.goal != last.goal:
            self._done = Checkpoints(self._client, self._meta)
            self._model.cache_clear()
            raise _Outdated

    def _shards(self) -> list[Shard]:
        """Those that have something unread, and can be written."""
        found = members.of(self._client, self._meta)
        self._done.keep_only(shards := checkpoints.shards(self._client, self._meta.name, found))
        unread = [shard for shard in shards if self._done.unread(shard)]
        waiting = {shard.member.index for shard in unread}
        ready = {
            member.index
            for member in found
            if (member.index in waiting or member.is_closed or not member.is_mapped)
            and self._make_ready(member, found)
        }
        return [shard for shard in unread if shard.member.index in ready]

    def _make_ready(self, member: Member, found: Sequence[Member]) -> bool:
        if self._meta.is_leaving and not member.code_types:
            return False
        if obstacle := member.obstacle:
            # An archive is meant to be read-only. A full disk is a fault, and so is a name with nothing else.
            is_fault = member.block == DISK_BLOCK or (self._meta.fits and all(one.obstacle for one in found))
            message = f"{member.index!r} {obstacle}, so its documents stay as they are."
            if is_fault:
                self._faults[message] = True
            elif message not in self._told:
                self._told.add(message)
                notices.warning("%s", message)
            return False
        try:
            mapping.welcome(self._client, self._meta, member, found)
        except RequestError as error:
            self._faults[f"{member.index!r} cannot take our fields: {reason(error.args[2])}."] = False
            return False
        return True

    def _rewrite(self, shards: Sequence[Shard]) -> int:
        changes.refresh(self._client, shards)
        total = sum(changes.count(self._client, shard, self._done.unread(shard)) for shard in shards)
        read, touched = 0, []
        step = "Reading and updating documents"
        with progress.step(step, total) if total > changes.PAGE else progress.silent() as advance:
            for batch, outcomes in bulk.overlapped(self._write, self._batches(shards)):
                self._record(batch, outcomes)
                touched += [batch.page.shard] * bool(batch.stale)
                read += len(batch.page.hits)
                advance(len(batch.page.hits))
        changes.refresh(self._client, touched)
        return read

    def _batches(self, shards: Sequence[Shard]) -> Iterator[_Batch]:
        most = int(self._rate / 2) + 1 if self._rate else changes.PAGE
        for shard in shards:
            for page in changes.pages(self._client, shard, self._done.unread(shard), most):
                if (batch := self._annotated(page)).stale:
                    self._pace(len(batch.stale))
                    self._check_meta()
                yield batch

    def _annotated(self, page: Page) -> _Batch:
        renewals = pending.renewals(page.hits, self._meta, self._model)
        return _Batch(page, [hit for hit, _ in renewals], [ours for _, ours in renewals])

    def _pace(self, documents: int) -> None:
        if self._rate:
            time.sleep(max(self._paced_at + documents / self._rate - time.monotonic(), 0))
            self._paced_at = time.monotonic()

    def _write(self, batch: _Batch) -> list[Json]:
        return rewrite.write(self._client, batch.page.shard.member, batch.stale, batch.objects)

    def _record(self, batch: _Batch, outcomes: Sequence[Json]) -> None:
        """A document that another writer changed has a new number, so its old one is done with too."""
        own, refused = [outcome["_seq_no"] for outcome in outcomes if "_seq_no" in outcome], []
        for hit, outcome in zip(batch.stale, outcomes, strict=True):
            if "error" in outcome:
                refused.append(hit["_seq_no"])
                fault = f"Document {hit['_id']!r} of {hit['_index']!r} was not updated"
                self._faults[f"{fault}: {reason(outcome['error'])[:400]}."] = OBJECT in hit["_source"]
        self._done.add(batch.page.shard, [*batch.page.all_but(refused), *((one, one + 1) for one in own)])
        self._done.save_if_due()
        self.written += len(own)

    def _raise_faults(self, but_the_uncoded: bool = False) -> None:
        if faults := [fault for fault, had_code in self._faults.items() if had_code or not but_the_uncoded]:
            others = f" There are {len(faults) - 1:,} more such faults." * (len(faults) > 1)
            raise ClusterError(f"{faults[0]}{others}")
