"""Give a live index more knowledge. The encoder stays as it is, so old and new codes can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import networkx as nx
from opensearchpy import OpenSearch

from gistbit import progress
from gistbit.errors import InputError
from gistbit.files import tensors
from gistbit.ingest.fitting import Fitted, Prepare
from gistbit.ingest.sync import Sync
from gistbit.kb import taught
from gistbit.kb.compile import compile_graph
from gistbit.kb.packed import SOURCES, Source
from gistbit.model.model import Model
from gistbit.store import catalog, models
from gistbit.store.entry import Entry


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
    prepare: Prepare,
) -> Taught:
    """A sync finishes a run that was cut short."""
    entry.check_own_name()
    if entry.meta.next:
        raise InputError(f"A refit of {entry.name!r} was begun. Let `gistbit refit` finish it first.")
    graph = models.load_graph(client, entry.meta.model)
    with progress.step("Compiling the graph"):
        graph = taught.teach(graph.only(set(SOURCES) - {Source.USER}) if forget else graph, graphs)
        model = replace(model, enricher=compile_graph(graph))
    # The old fingerprint makes the new one new, even if only an edge that the model leaves out has changed.
    data = tensors.dumps(model, entry.meta.model)
    meta = replace(entry.meta, model=models.fingerprint(data), own_edges=graph.own_edges)
    try:
        Fitted(meta, model, graph, data).store(client, prepare)
        meta = catalog.change_meta(client, entry.meta, model=meta.model, own_edges=meta.own_edges)
    finally:
        catalog.remove_models(client, {entry.meta.model, meta.model})
    return Taught(meta.own_edges, Sync(client, meta).catch_up())
