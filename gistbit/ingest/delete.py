"""Remove what we made for a name, and nothing else."""

from opensearchpy import OpenSearch

from gistbit.ingest.sync import Sync
from gistbit.progress import notices
from gistbit.store import attachments, builds, catalog, models, rolling, schema
from gistbit.store.meta import Meta


def delete(client: OpenSearch, name: str, rate: float | None) -> None:
    """What killed runs left goes too, even if they never got as far as the name."""
    unfinished = builds.unpublished(client, schema.check_name(name, pattern=True))
    fingerprints = models.stored_for(client, name)
    if not (entry := catalog.find(client, name)) and not (unfinished or fingerprints):
        raise catalog.missing(name)
    if entry and entry.meta.is_attached:
        entry.check_own_name()
        _detach(client, entry.meta, rate)
    elif entry:
        builds.check_ours(entry)
        unfinished.append(entry.build)
    builds.remove(client, unfinished)
    catalog.remove_models(client, fingerprints | (entry.meta.models if entry else set()))
    if not (entry and entry.meta.is_attached):
        notices.info("Deleted %r.", name)


def _detach(client: OpenSearch, meta: Meta, rate: float | None) -> None:
    """OpenSearch cannot take a field out of a mapping, so ours stay there, unused."""
    meta = catalog.change_meta(client, meta, is_leaving=True)
    cleaned = Sync(client, meta, rate).catch_up()
    rolling.remove(client, meta.name)
    attachments.change(client, meta.name, lambda _: None)
    notices.info("Took gistbit's object out of %s documents. Your documents stay.", f"{cleaned:,}")
