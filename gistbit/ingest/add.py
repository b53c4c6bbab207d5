"""Add documents to an index, with the model that it has."""

from collections.abc import Sequence

import orjson
from opensearchpy import OpenSearch

from gistbit.errors import ClusterError, InputError
from gistbit.ingest import bulk
from gistbit.ingest.bulk import Loaded
from gistbit.ingest.columns import Columns, Source
from gistbit.ingest.fields import FieldSurvey
from gistbit.ingest.records import to_json
from gistbit.ingest.spool import Spool
from gistbit.model import language
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.settings import ENGLISH_TEACHER
from gistbit.store import schema
from gistbit.store.catalog import Entry


def add(client: OpenSearch, entry: Entry, model: Model, sources: Sequence[Source], id: str | None) -> Loaded:
    meta = entry.meta
    columns = Columns(meta.text, id or meta.id, id_is_guessed=meta.id_is_guessed and not id)
    with Spool(columns, FieldSurvey(meta.text, entry.fields)) as spool:
        spool.fill(sources)
        if meta.teacher == ENGLISH_TEACHER and spool.texts:
            language.warn_of_foreign([record.text for record in spool.sample(300, 2**20, 0)], model)
        if columns.id_is_guessed:
            _refuse_to_overwrite(client, entry, spool)
        if properties := spool.survey.properties():
            client.indices.put_mapping(index=entry.build, body={"properties": properties})
        try:
            loaded = bulk.load(client, entry, model, spool)
        except ClusterError as error:
            raise ClusterError(f"{error} The others were stored.") from error
        finally:
            client.indices.refresh(index=entry.name)
        announce(entry.name, loaded, spool)
    return loaded


def _refuse_to_overwrite(client: OpenSearch, entry: Entry, spool: Spool) -> None:
    """Two files that each count from 1 must not replace each other just because a column is named `id`."""
    remedy = f"Nothing was written. To let the later row replace the earlier, give --id {entry.meta.id}."
    if repeats := spool.repeated_ids:
        raise InputError(f"{repeats:,} rows repeat an earlier row's id. {remedy}")
    for records in spool.batches():
        ids = {"ids": [record.id for record in records]}
        stored = client.mget(index=entry.build, body=ids, _source_excludes=schema.OBJECT)["docs"]
        for record, document in zip(records, stored, strict=True):
            # Both go through one parser, which rounds huge integers alike.
            if document.get("found") and orjson.loads(to_json(document["_source"])) != orjson.loads(
                record.source
            ):
                raise InputError(
                    f"The id {record.id!r} belongs to a different document in {entry.name!r}. {remedy}"
                )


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
