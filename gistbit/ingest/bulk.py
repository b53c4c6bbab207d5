"""Write a spool to an index, encoding batches while those before them are on their way."""

from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import orjson
from opensearchpy import OpenSearch, helpers

from gistbit import progress
from gistbit.errors import ClusterError
from gistbit.ingest.pipeline import annotate
from gistbit.ingest.records import Record
from gistbit.ingest.spool import Spool
from gistbit.model.model import Model
from gistbit.model.parallel import map_batches
from gistbit.store.catalog import Entry
from gistbit.store.failures import reason
from gistbit.store.schema import Json

WRITERS = 3  # requests on their way at once
RETRIES = 6  # of documents that a busy cluster turns away, after 1, 2, 4... seconds
REQUEST_BYTES = 2**23
TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Loaded:
    created: int
    replaced: int


def load(client: OpenSearch, entry: Entry, model: Model, spool: Spool) -> Loaded:
    """Where ids repeat, batches go one at a time, so that of two rows with one id the later always holds."""
    results: Counter[str] = Counter()
    first_rejected: Json = {}
    writers = 1 if spool.repeated_ids else WRITERS
    sending: deque[Future[list[Json]]] = deque()
    encoded = map_batches(partial(_documents, encoder=entry.meta.encoder), spool.batches(), model, len(spool))
    with (
        progress.step("Encoding and loading", len(spool)) as advance,
        closing(encoded),
        ThreadPoolExecutor(writers) as pool,
    ):

        def receive() -> None:
            items = sending.popleft().result()
            results.update(item.get("result", "rejected") for item in items)
            if results["rejected"] and not first_rejected:
                first_rejected.update(next(item for item in items if "result" not in item))
            advance(len(items))

        for documents in encoded:
            if len(sending) == writers:
                receive()
            sending.append(pool.submit(_send, client, entry, documents))
        while sending:
            receive()
    if first_rejected:
        raise ClusterError(
            f"OpenSearch rejected {results['rejected']:,} of {results.total():,} documents. "
            f"The first, {first_rejected.get('_id')!r}: {reason(first_rejected.get('error'))[:400]}"
        )
    return Loaded(results["created"], results["updated"])


def _documents(records: Sequence[Record], model: Model, encoder: str) -> list[tuple[str, str]]:
    """The two lines of a bulk request for each id."""
    sources = dict(zip((record.id for record in records), annotate(records, model, encoder), strict=True))
    return [
        (orjson.dumps({"index": {"_id": id}}).decode(), source.decode()) for id, source in sources.items()
    ]


def _send(client: OpenSearch, entry: Entry, documents: list[tuple[str, str]]) -> list[Json]:
    replies = helpers.streaming_bulk(
        client,
        documents,
        expand_action_callback=lambda lines: lines,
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
    return [reply["index"] for _, reply in replies]
