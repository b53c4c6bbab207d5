"""Write a spool to an index, encoding each batch while the one before it is on its way."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import orjson
from opensearchpy import OpenSearch, helpers

from gistbit import progress
from gistbit.errors import ClusterError
from gistbit.ingest.pipeline import annotate
from gistbit.ingest.spool import Spool
from gistbit.model.model import Model
from gistbit.store.catalog import Entry
from gistbit.store.failures import reason
from gistbit.store.schema import Json

RETRIES = 6  # of documents that a busy cluster turns away, after 1, 2, 4... seconds
REQUEST_BYTES = 2**23
TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Loaded:
    created: int
    replaced: int


def load(client: OpenSearch, entry: Entry, model: Model, spool: Spool) -> Loaded:
    """Batches go one at a time, so that of two rows with one id the later always holds."""
    results: Counter[str] = Counter()
    first_rejected: Json = {}
    with progress.step("Encoding and loading", len(spool)) as advance, ThreadPoolExecutor(1) as writer:

        def write(documents: dict[str, bytes], rows: int) -> None:
            for item in _send(client, entry, documents):
                results[item.get("result", "rejected")] += 1
                if "result" not in item and not first_rejected:
                    first_rejected.update(item)
            advance(rows)

        sending: Future[None] = writer.submit(lambda: None)
        for records in spool.batches():
            documents = dict(
                zip(
                    (record.id for record in records),
                    annotate(records, model, entry.meta.encoder),
                    strict=True,
                )
            )
            sending.result()
            sending = writer.submit(write, documents, len(records))
        sending.result()
    if first_rejected:
        raise ClusterError(
            f"OpenSearch rejected {results['rejected']:,} of {results.total():,} documents. "
            f"The first, {first_rejected.get('_id')!r}: {reason(first_rejected.get('error'))[:400]}"
        )
    return Loaded(results["created"], results["updated"])


def _send(client: OpenSearch, entry: Entry, documents: dict[str, bytes]) -> Iterator[Json]:
    replies = helpers.streaming_bulk(
        client,
        documents.items(),
        expand_action_callback=lambda item: (
            orjson.dumps({"index": {"_id": item[0]}}).decode(),
            item[1].decode(),
        ),
        chunk_size=len(documents),
        max_chunk_bytes=REQUEST_BYTES,
        max_retries=RETRIES,
        initial_backoff=1,
        raise_on_error=False,
        index=entry.name,
        require_alias=entry.name
        != entry.build,  # or writing to a name that was just deleted would recreate it
        filter_path="items.*._id,items.*.status,items.*.result,items.*.error",
        request_timeout=TIMEOUT_SECONDS,
    )
    return (reply["index"] for _, reply in replies)
