"""An index's documents with their codes, for the analyses that look at them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gistbit import progress
from gistbit.analysis.examples import known_field
from gistbit.analysis.rows import BATCH, Asked, Rows
from gistbit.errors import InputError
from gistbit.files.source import scratch
from gistbit.hashing.codes import Codes, from_base64
from gistbit.index import Index
from gistbit.ingest.columns import OPENSEARCH_ID
from gistbit.ingest.pipeline import is_stale
from gistbit.model.model import Model, codes_of
from gistbit.model.parallel import map_texts
from gistbit.store import catalog, models, schema
from gistbit.store.entry import Entry
from gistbit.store.failures import explained
from gistbit.store.patience import patient
from gistbit.store.scan import scan
from gistbit.store.schema import Json
from gistbit.text.vocabulary import hashes


@dataclass(frozen=True)
class Corpus:
    index: Index
    entry: Entry
    model: Model
    rows: Rows
    codes: Codes  # zeros for a document with no text

    @cached_property
    def shuffled(self) -> NDArray[np.intp]:
        """The rows that have a text, in an order that depends on their ids alone. Any start is a sample."""
        order = hashes(self.rows.ids).argsort(kind="stable")
        return order.compress(np.fromiter(map(bool, self.rows.texts), bool, len(order))[order])

    def texts(self, rows: NDArray[np.intp]) -> list[str]:
        return list(map(self.rows.texts.__getitem__, rows.tolist()))


def id_of(hit: Json, entry: Entry) -> str:
    """Two indexes may use one id."""
    return f"{hit['_index']}/{hit['_id']}" if len(entry.indexes) > 1 else str(hit["_id"])


@contextmanager
def read_corpus(
    index: Index,
    truth: str | None = None,
    keep: bool = False,
    phrase: str | None = None,
    most: int | None = None,
) -> Iterator[Corpus]:
    """All documents, or about `most` of those that have the `phrase`. `keep` lets the rows be written."""
    with scratch() as kept:
        with explained(index.client):
            entry = catalog.require(client := patient(index.client), index.name)
            meta, rows = replace(entry.meta, next=None), Rows(kept if keep else None)
            model, codes = models.load(client, meta.model), bytearray()
            asked, stale = Asked(meta.text, OPENSEARCH_ID, truth and known_field(truth, entry)), []
            total, hits = scan(client, index.name, _query(phrase, entry), size=most)
            with progress.step("Reading the documents", min(total, most or total)) as advance:
                while batch := list(islice(hits, BATCH)):
                    for number, source in enumerate((hit.get("_source", {}) for hit in batch), len(rows.ids)):
                        stored = not is_stale(source, meta) and source.get(schema.OBJECT)
                        codes += from_base64(stored[meta.code_key]).data if stored else bytes(meta.bits // 8)
                        stale += [] if stored else [number]
                    rows.add([_row(hit, entry) for hit in batch], asked)
                    advance(len(batch))
        corpus = Corpus(index, entry, model, rows, np.frombuffer(codes, np.uint8).reshape(-1, meta.bits // 8))
        if not len(corpus.shuffled):
            raise InputError(f"No document of {index.name!r} has {repr(phrase) if phrase else 'any text'}.")
        if truth and not any(rows.truth):
            raise InputError(f"No document has one value in {truth!r}.")
        if pending := [row for row in stale if rows.texts[row]]:  # others wrote them, and no sync has run
            corpus.codes[pending] = np.concatenate(
                list(map_texts(codes_of, corpus.texts(np.array(pending)), model))
            )
        yield corpus


def _query(phrase: str | None, entry: Entry) -> Json:
    matches = [
        schema.in_scope({"match_phrase": {path: phrase}}, path, entry.fields) for path in entry.searched
    ]
    return {"bool": {"should": matches if phrase else []}}


def _row(hit: Json, entry: Entry) -> Json:
    return {OPENSEARCH_ID: id_of(hit, entry), **schema.users_part(hit.get("_source", {}))}
