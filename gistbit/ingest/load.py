"""Write a spool to an index. The ids are ours, so a request that arrives twice doubles nothing."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import orjson
from opensearchpy import OpenSearch

from gistbit import progress
from gistbit.errors import ClusterError
from gistbit.ingest import bulk
from gistbit.ingest.pipeline import annotate
from gistbit.ingest.records import Record
from gistbit.ingest.spool import Spool
from gistbit.model.model import Model
from gistbit.model.parallel import map_batches
from gistbit.progress import notices
from gistbit.store.checkpoints import OwnWrites
from gistbit.store.failures import reason
from gistbit.store.members import Member
from gistbit.store.meta import Meta

_STORED = _CREATED, _REPLACED, _IN_STREAM = 201, 200, 409  # a data stream keeps the first document of an id


@dataclass(frozen=True)
class Loaded:
    created: int
    replaced: int


def load(client: OpenSearch, name: str, member: Member, meta: Meta, model: Model, spool: Spool) -> Loaded:
    """`member` is the index that takes writes to `name`. What OpenSearch refuses goes back to the spool."""
    results: Counter[int] = Counter()
    under_way: deque[list[Record]] = deque()

    def batches() -> Iterator[list[Record]]:
        for batch in spool.batches():
            under_way.append(batch)
            yield batch

    kind = "create" if member.stream else "index"
    encoded = map_batches(partial(_operations, meta=meta, kind=kind), batches(), model, spool.documents)
    # Or writing to a name that was just deleted would recreate it.
    send = partial(bulk.send, client, name, params={"require_alias": str(name in member.aliases).lower()})
    own_writes = OwnWrites(client, meta, member)
    with progress.step("Encoding and loading", spool.documents) as advance, closing(encoded):
        for _, outcomes in bulk.overlapped(send, encoded):
            records = under_way.popleft()
            results.update(outcome["status"] for outcome in outcomes.values())
            for place, outcome in outcomes.items():
                if outcome["status"] not in _STORED:
                    spool.reject(
                        records[place], f"OpenSearch refused it: {(fault := reason(outcome['error']))}"
                    )
            advance(len(records))
    if results and results.keys().isdisjoint(_STORED):
        raise ClusterError(f"OpenSearch refused every document. The last: {fault[:400]}")
    own_writes.record(results[_CREATED] + results[_REPLACED])
    if kept := results[_IN_STREAM]:
        notices.warning("%s rows were not written: the data stream has their ids already.", f"{kept:,}")
    return Loaded(results[_CREATED], results[_REPLACED])


def _operations(records: Sequence[Record], model: Model, meta: Meta, kind: str) -> list[bytes]:
    return [
        b"%b\n%b\n" % (orjson.dumps({kind: {"_id": record.id}}), source)
        for record, source in zip(records, annotate(records, model, meta), strict=True)
    ]


def announce(name: str, loaded: Loaded, spool: Spool) -> None:
    if repeats := spool.repeated_ids:
        notices.warning(
            "%s rows repeat an earlier row's id; the last row of each id was kept.", f"{repeats:,}"
        )
    if blank := len(spool) - spool.texts:
        notices.warning(
            "%s rows have no text. They were stored, and no search by text finds them.", f"{blank:,}"
        )
    for path in spool.survey.misfits():
        notices.warning(
            "Some values of %r do not fit its mapped type. They were stored, and do not filter.", path
        )
    replaced = f", {loaded.replaced:,} written again" if loaded.replaced else ""
    notices.info("Indexed %s new documents in %r%s.", f"{loaded.created:,}", name, replaced)
