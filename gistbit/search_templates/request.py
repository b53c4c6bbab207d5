"""From a query to a template's request, asking the cluster what only it knows.

These functions do no I/O. Each yields the body of a search and is sent the response, so that `Searcher` can
run them with its client, and the gateway asynchronously with its caller's credentials.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from opensearchpy import OpenSearch

from gistbit.errors import InputError, NotFoundError
from gistbit.files.rows import MAX_QUERY
from gistbit.model.model import Model
from gistbit.search_templates import matching, probe, templates
from gistbit.search_templates.options import Options
from gistbit.search_templates.params import parameters
from gistbit.search_templates.query import Query
from gistbit.search_templates.templates import Mode
from gistbit.store import schema
from gistbit.store.entry import Entry
from gistbit.store.schema import Json

T = TypeVar("T")
Steps: TypeAlias = Generator[Json, Json, T]


@dataclass(frozen=True)
class Opened:
    """An index as last seen. It is swapped whole, so that no thread pairs one model with another's fields."""

    entry: Entry
    model: Model
    documents: int
    legacy_bm25: bool


def has_legacy_bm25(client: OpenSearch) -> bool:
    version: dict[str, str] = client.info()["version"]
    return version.get("distribution") != "opensearch" or version["number"].startswith(("1.", "2."))


def run(steps: Steps[T], search: Callable[[Json], Json]) -> T:
    try:
        body = next(steps)
        while True:
            body = steps.send(search(body))
    except StopIteration as done:
        result: T = done.value
        return result


def request(
    opened: Opened, query: Query, options: Options, around: Sequence[Json] = (), count_first: bool = False
) -> Steps[Json]:
    """The body for NAME/_search/template. `around` are conditions that the caller will apply by itself."""
    top_score = None
    if options.lexical and options.mode == Mode.HYBRID:
        top_score = yield from _top_score(options.lexical)
    params = parameters(query, options, opened.entry, opened.model, opened.legacy_bm25, top_score)
    if options.needs_set:
        params["matching"] = yield from _matching(opened, query, options, top_score)
    conditions = [*around, *([params["filter"]] if "filter" in params else [])]
    if options.mode != Mode.BM25:
        where = opened.entry.meta, opened.model.cells, query.code, opened.documents, options.mode
        if count_first or around or options.is_filtered:
            cells = yield from probe.counted(*where, conditions)
        else:
            cells = probe.nearest(*where)
        if cells:
            params["probe"] = {"cells": cells}
    return {"id": Mode(options.mode).template, "params": params}


def stored_text(name: str, id: str, fields: Mapping[str, Sequence[str]]) -> Steps[tuple[str, str]]:
    """A document's build and text. `fields` has the text fields of each build that may hold it."""
    response = yield {"query": {"ids": {"values": [id]}}, "size": len(fields) + 10}
    found = [hit for hit in response["hits"]["hits"] if hit["_index"] in fields]
    if not found:
        raise NotFoundError(f"{name!r} has no document with the id {id!r}.")
    if len(found) > 1:
        raise InputError(f"{name!r} has several documents with the id {id!r}. Search one index.")
    build = found[0]["_index"]
    if not (text := schema.text_of(found[0].get("_source", {}), fields[build])):
        raise InputError(f"Document {id!r} has no text to compare.")
    return build, text[:MAX_QUERY]


def _top_score(lexical: Json) -> Steps[float]:
    response = yield {"query": lexical, "size": 1, "_source": False, "track_total_hits": False}
    return float(response["hits"]["max_score"] or 1)


def _matching(opened: Opened, query: Query, options: Options, top_score: float | None) -> Steps[Json]:
    """The best hits are found with no filter, so that a filter only ever narrows the set."""
    hits = []
    if options.mode != Mode.BM25 and query.has_sure_word:
        plain = replace(options, k=matching.BEST, offset=0, filters=(), highlight=False, explain=False)
        params = parameters(query, plain, opened.entry, opened.model, opened.legacy_bm25, top_score)
        if cells := probe.nearest(
            opened.entry.meta, opened.model.cells, query.code, opened.documents, options.mode
        ):
            params["probe"] = {"cells": cells}
        response = yield templates.render(Mode(options.mode), params | {"aggs": None}) | {"_source": False}
        hits = response["hits"]["hits"]
    return matching.parameter(query, hits, opened.model)
