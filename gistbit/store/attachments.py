"""The list of the users' own indexes that we are attached to.

It is one document beside the models. An index's `_meta` is its owner's to overwrite, and tomorrow's index of
a pattern has none yet.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from opensearchpy import ConflictError, OpenSearch

from gistbit.store import models
from gistbit.store.meta import Meta
from gistbit.store.schema import Json

_ID = "attachments"


def read(client: OpenSearch) -> dict[str, Meta]:
    """The oldest first."""
    return _parsed(models.document(client, _ID))


def change(client: OpenSearch, name: str, how: Callable[[Meta | None], Meta | None]) -> None:
    """`how` gets the name's meta as it is now, and may be called again if another run comes between."""
    while True:
        found = models.document(client, _ID)
        before = _parsed(found)
        after = before | {name: how(before.get(name))}
        body = {"attachments": [asdict(meta) for meta in after.values() if meta]}
        unchanged = (
            {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}
            if found
            else {"op_type": "create"}
        )
        with suppress(ConflictError):
            client.index(index=models.INDEX, id=_ID, body=body, **unchanged)
            return


def _parsed(found: Json | None) -> dict[str, Meta]:
    return {
        stored["name"]: Meta.read(stored) for stored in (found["_source"]["attachments"] if found else [])
    }
