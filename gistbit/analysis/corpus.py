"""An index's documents with their codes, for the analyses that look at them all."""

import unicodedata
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from gistbit import progress
from gistbit.analysis.agreement import Agreement, PairAgreement, agreement
from gistbit.analysis.arguments import known_field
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
    digests: NDArray[np.uint64]

    @cached_property
    def shuffled(self) -> NDArray[np.intp]:
        """The rows that have a text, in an order that depends on their ids alone. Any start is a sample."""
        order = hashes(self.rows.ids).argsort(kind="stable")
        return order.compress(np.fromiter(map(bool, self.rows.texts), bool, len(order))[order])

    def texts(self, rows: NDArray[np.intp]) -> list[str]:
        return list(map(self.rows.texts.__getitem__, rows.tolist()))

    def numbered(self, groups: Sequence[NDArray[np.intp]]) -> list[int | None]:
        """For each row, which of these groups has it."""
        numbers = np.zeros(len(self.codes), int)
        for number, rows in enumerate(groups, 1):
            numbers[rows] = number
        return [number or None for number in numbers.tolist()]


@dataclass(frozen=True)
class Division:
    """A corpus in groups."""

    corpus: Corpus = field(repr=False)
    numbers: list[int | None] = field(repr=False)  # of each document's group, from 1

    @property
    def ids(self) -> list[str]:
        return self.corpus.rows.ids

    @cached_property
    def score(self) -> Agreement | PairAgreement | None:
        return self._agreement(self.numbers, self.corpus.rows.truth) if self.corpus.rows.truth else None

    def _agreement(self, numbers: list[int | None], true: list[str]) -> Agreement | PairAgreement:
        return agreement(numbers, true)


def id_of(hit: Json, entry: Entry) -> str:
    """Two indexes may use one id."""
    return f"{hit['_index']}/{hit['_id']}" if len(entry.indexes) > 1 else str(hit["_id"])


def digest(text: str) -> int:
    """Of the whole text, whatever its letter case and white space."""
    return xxh3_64_intdigest(" ".join(unicodedata.normalize("NFC", text).lower().split()).encode())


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
            corpus, pending = _read(index, Rows(kept if keep else None), truth, phrase, most)
        if not len(corpus.shuffled):
            raise InputError(f"No document of {index.name!r} has {repr(phrase) if phrase else 'any text'}.")
        if truth and not any(corpus.rows.truth):
            raise InputError(f"No document has one value in {truth!r}.")
        if len(set(corpus.rows.ids)) < len(corpus.rows.ids):
            raise InputError(
                f"{index.name!r} has one id under several routings, so results could not name a document."
            )
        if len(pending):
            corpus.codes[pending] = np.concatenate(
                list(map_texts(codes_of, corpus.texts(pending), corpus.model))
            )
        yield corpus


def _read(
    index: Index, rows: Rows, truth: str | None, phrase: str | None, most: int | None
) -> tuple[Corpus, NDArray[np.intp]]:
    """With the rows whose code waits for a sync."""
    entry = catalog.require(client := patient(index.client), index.name)
    meta, codes, digests, pending = replace(entry.meta, next=None), bytearray(), array("Q"), []
    asked = Asked(meta.text, OPENSEARCH_ID, truth and known_field(truth, entry))
    model = models.load(client, meta.model)
    total, hits = scan(client, index.name, _query(phrase, entry), size=most)
    with progress.step("Reading the documents", min(total, most or total)) as advance:
        while batch := list(islice(hits, BATCH)):
            for source in (hit.get("_source", {}) for hit in batch):
                text = meta.text_of(source)
                is_coded = text and not is_stale(source, meta)
                if text and not is_coded:
                    pending.append(len(digests))
                codes += (
                    from_base64(source[schema.OBJECT][meta.code_key]).data
                    if is_coded
                    else bytes(meta.bits // 8)
                )
                digests.append(digest(text))
            rows.add([_row(hit, entry) for hit in batch], asked)
            advance(len(batch))
    table = np.frombuffer(codes, np.uint8).reshape(-1, meta.bits // 8)
    return Corpus(index, entry, model, rows, table, np.array(digests, np.uint64)), np.array(pending, np.intp)


def _query(phrase: str | None, entry: Entry) -> Json:
    matches = [
        schema.in_scope({"match_phrase": {path: phrase}}, path, entry.fields) for path in entry.searched
    ]
    return {"bool": {"should": matches if phrase else []}}


def _row(hit: Json, entry: Entry) -> Json:
    return {OPENSEARCH_ID: id_of(hit, entry), **schema.users_part(hit.get("_source", {}))}
