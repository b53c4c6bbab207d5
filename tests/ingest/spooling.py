"""Take input as far as the spool, which needs no cluster."""

import json
from dataclasses import dataclass
from pathlib import Path

from gistbit.errors import RejectedRows
from gistbit.ingest.columns import Columns, Source
from gistbit.ingest.fields import FieldSurvey
from gistbit.ingest.readers import ReadOptions, source_of
from gistbit.ingest.spool import Spool


@dataclass
class Spooled:
    ids: list
    rows: list
    types: dict
    rejected: list


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def spooled(*inputs, id=None, mapped=None, **options):
    """Files or documents, with their text in `title`."""
    options = ReadOptions(columns=["title"], **options)
    with Spool(Columns(["title"], id), FieldSurvey(["title"], mapped or {})) as spool:
        spool.fill(
            [source_of(part, options) if isinstance(part, Path) else Source.of(part) for part in inputs]
        )
        records, rejected = [record for batch in spool.batches() for record in batch], []
        assert len(records) == spool.documents
        try:
            spool.raise_rejected()
        except RejectedRows as error:
            rejected = list(map(json.loads, error.path.read_bytes().splitlines()))
            error.path.unlink()
        return Spooled(
            [record.id for record in records],
            [json.loads(record.source) for record in records],
            {name: field["type"] for name, field in spool.survey.properties().items()},
            rejected,
        )
