"""Change a live index's model.

Every document gets the new code beside the old. Then the index names the new model, and the old one's scripts
are deleted: a client that still has it gets an error, and looks again. A code's field is named for its model,
so at no moment can one model's query meet another's codes.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from opensearchpy import OpenSearch

from gistbit.errors import InputError
from gistbit.ingest import fitting
from gistbit.ingest.sync import Sync
from gistbit.progress import notices
from gistbit.settings import FitOptions
from gistbit.store import catalog, mapping, members, models
from gistbit.store.entry import Entry
from gistbit.store.members import Member
from gistbit.store.meta import Meta
from gistbit.store.schema import Json

if TYPE_CHECKING:
    import networkx as nx

_OF_THE_FIT = ("model", "encoder", "teacher", "bits", "encoder_kind", "own_edges", "label", "generation")


def refit(
    client: OpenSearch,
    entry: Entry,
    changes: Json,
    knowledge: Sequence["nx.DiGraph"],
    rate: float | None,
    skip_read_only: bool,
    prepare: fitting.Prepare,
) -> None:
    """`changes` are to the last fit's options. With none, a refit that was cut short goes on."""
    meta, found = entry.meta, members.of(client, entry.meta)
    if not skip_read_only:
        _check_writable(meta, found)
    options = replace(_options(meta.fits[-1]), **changes)
    is_begun = meta.next and options == _options(meta.next) and not knowledge
    if is_begun and models.is_whole(client, meta.fits[-1].model):
        notices.info("Going on with the refit that was begun.")
    else:
        new = _fit(client, entry, options, knowledge, prepare)
        fitting.release_memory()
        mapping.extend(client, replace(meta, next=new), found)
        meta = catalog.change_meta(client, meta, next=new)
    sync = Sync(client, meta, rate)
    if sync.can_encode():  # or it serves no search, and the sooner the switch the better
        sync.catch_up(but_the_uncoded=True)
    switch = {key: value for key, value in asdict(meta.fits[-1]).items() if key in _OF_THE_FIT}
    catalog.change_meta(client, meta, next=None, **switch)
    catalog.sweep_models(client, meta.name, meta.model)
    notices.info("%r has a new model. Gave its codes to %s documents.", meta.name, f"{sync.catch_up():,}")


def _options(meta: Meta) -> FitOptions:
    return FitOptions(meta.bits, meta.teacher, encoder=meta.encoder_kind)


def _fit(
    client: OpenSearch,
    entry: Entry,
    options: FitOptions,
    knowledge: Sequence["nx.DiGraph"],
    prepare: fitting.Prepare,
) -> Meta:
    meta = replace(entry.meta, next=None, generation=entry.meta.fits[-1].generation + 1)
    own = fitting.own_graphs(client, entry.meta, knowledge)
    fitted = fitting.fit(fitting.sample_of(client, entry, options.seed), meta, options, own)
    fitted.store(client, prepare)
    return fitted.meta


def _check_writable(meta: Meta, found: Sequence[Member]) -> None:
    for member in found:
        if member.obstacle and meta.code_key in member.code_keys:
            raise InputError(
                f"{member.index!r} {member.obstacle}, so it would lose its search by meaning. "
                "Lift that for the refit, or add --skip-read-only."
            )
