"""Give a live index more knowledge. The encoder stays as it is, so old and new codes can be compared."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import networkx as nx
from opensearchpy import OpenSearch, helpers

from gistbit import progress
from gistbit.errors import ClusterError
from gistbit.files import tensors
from gistbit.ingest.bulk import RETRIES, TIMEOUT_SECONDS
from gistbit.ingest.pipeline import annotations
from gistbit.kb import taught
from gistbit.kb.compile import compile_graph
from gistbit.kb.packed import SOURCES, Source
from gistbit.model.model import Model
from gistbit.model.parallel import map_batches
from gistbit.store import catalog, models, schema
from gistbit.store.catalog import Entry
from gistbit.store.failures import reason
from gistbit.store.schema import Json

_BATCH = 2_000


@dataclass(frozen=True)
class Taught:
    edges: int  # all of the user's that the index has now
    documents: int  # those that read differently now


def teach(
    client: OpenSearch,
    entry: Entry,
    model: Model,
    graphs: Sequence[nx.DiGraph],
    forget: bool,
    prepare: Callable[[str], None],
) -> Taught:
    """`prepare` gets the new model's fingerprint. Running this again finishes a run that was cut short."""
    catalog.check_own_name(entry)
    graph = models.load_graph(client, entry.meta.model)
    with progress.step("Compiling the graph"):
        graph = taught.teach(graph.only(set(SOURCES) - {Source.USER}) if forget else graph, graphs)
        model = replace(model, enricher=compile_graph(graph))
    # The old fingerprint makes the new one new, even if only an edge that the model leaves out has changed.
    data = tensors.dumps(model, entry.meta.model)
    meta = replace(entry.meta, model=models.fingerprint(data), own_edges=graph.own_edges)
    try:
        models.save(client, data, graph)
        prepare(meta.model)
        catalog.change_meta(client, entry, meta)
    finally:
        catalog.remove_models(client, {entry.meta.model, meta.model})
    try:
        return Taught(meta.own_edges, _reannotate(client, replace(entry, meta=meta), model))
    finally:
        client.indices.refresh(index=entry.build)


def _reannotate(client: OpenSearch, entry: Entry, model: Model) -> int:
    replies = helpers.streaming_bulk(
        client,
        _updates(client, entry, model),
        max_retries=RETRIES,
        initial_backoff=1,
        raise_on_error=False,
        request_timeout=TIMEOUT_SECONDS,
    )
    updated = 0
    for done, reply in replies:
        updated += done
        if not done and reply["update"]["status"] not in (404, 409):  # a newer write or a delete stands
            raise ClusterError(
                f"Queries use the new knowledge, but {reply['update']['_id']!r} could not be updated: "
                f"{reason(reply['update']['error'])[:400]}"
            )
    return updated


def _updates(client: OpenSearch, entry: Entry, model: Model) -> Iterator[Json]:
    client.indices.refresh(index=entry.build)
    query = {"query": {"exists": {"field": schema.CELL}}}
    hits = helpers.scan(client, {**query, "seq_no_primary_term": True}, index=entry.build, size=_BATCH)
    total = client.count(index=entry.build, body=query)["count"]
    batches = iter(lambda: list(islice(hits, _BATCH)), [])
    with progress.step("Updating documents", total) as advance:
        for read, updates in map_batches(partial(_changed, entry=entry), batches, model, total):
            yield from updates
            advance(read)


def _changed(hits: Sequence[Json], model: Model, entry: Entry) -> tuple[int, list[Json]]:
    """How many documents were read, and an update for each that now reads differently."""
    texts = [schema.text_of(hit["_source"], entry.meta.text) for hit in hits]
    return len(hits), [
        {
            **{key: hit[key] for key in ("_index", "_id", "_routing") if key in hit},
            "_op_type": "update",
            "if_seq_no": hit["_seq_no"],
            "if_primary_term": hit["_primary_term"],
            "doc": {schema.OBJECT: ours},
        }
        for hit, text, ours in zip(hits, texts, annotations(texts, model, entry.meta.encoder), strict=True)
        if text and ours != hit["_source"].get(schema.OBJECT)
    ]
