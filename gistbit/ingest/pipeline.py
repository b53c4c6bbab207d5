"""Annotate a batch of records: their sources, with our object added."""

from collections.abc import Sequence

import orjson
from xxhash import xxh3_64_hexdigest

from gistbit.hashing.codes import to_base64
from gistbit.ingest.records import Record
from gistbit.model.model import Model
from gistbit.store import schema


def annotate(records: Sequence[Record], model: Model, fingerprint: str) -> list[bytes]:
    """A record with no text is stored as it is, without a code."""
    rows = [row for row, record in enumerate(records) if record.text]
    encoded = model.encode([records[row].text for row in rows])
    cells = model.cells.assign(encoded.codes).tolist()
    code_key, name = schema.code_key(fingerprint), schema.OBJECT.encode()
    sources = [record.source for record in records]
    for row, concepts, related, cell, code in zip(
        rows, encoded.concepts, encoded.related, cells, encoded.codes, strict=True
    ):
        ours = {
            "concepts": concepts,
            "related": related,
            "cell": schema.cell_name(cell),
            code_key: to_base64(code),
            "text_hash": xxh3_64_hexdigest(records[row].text.encode()),
        }
        sources[row] = b'%b,"%b":%b}' % (sources[row][:-1], name, orjson.dumps(ours))
    return sources
