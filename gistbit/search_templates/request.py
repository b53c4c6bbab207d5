"""From a query to a template's request, asking the cluster what only it knows.

These functions do no I/O of their own. They await the `search` that they are given: the gateway's has its
caller's credentials, and `Searcher`'s gathers the searches of many queries into one request.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opensearchpy import OpenSearch

from gistbit.errors import InputError, NotFoundError
from gistbit.files.rows import MAX_QUERY
from gistbit.model.model import Model
from gistbit.search_templates import filters, matching, params, probe, templates
from gistbit.search_templates.limits import Limits
from gistbit.search_templates.options import Options
from gistbit.search_templates.probe import Search
from gistbit.search_templates.query import Query
from gistbit.search_templates.rendering import render
from gistbit.search_templates.templates import Mode
from gistbit.store import schema
from gistbit.store.entry import Entry
from gistbit.store.schema import Json


@dataclass(frozen=True)
class Opened:
    """An index as last seen. It is swapped whole, so that no thread pairs one model with another's fields."""

    entry: Entry
    model: Model
    documents: int
    legacy_bm25: bool
    limits: Limits


def has_legacy_bm25(client: OpenSearch) -> bool:
    version: dict[str, str] = client.info()["version"]
    return version.get("distribution") != "opensearch" or version["number"].startswith(("1.", "2."))


async def request(
    search: Search,
    opened: Opened,
    query: Query,
    options: Options,
    around: Sequence[Json] = (),
    count_first: bool = False,
) -> Json:
    """The body for NAME/_search/template. `around` are conditions that the caller will apply by itself."""
    entry, model, mode = opened.entry, opened.model, Mode(options.mode)
    top_score = await _top_score(search, options.lexical) if options.lexical and mode is Mode.HYBRID else None
    ranking = params.ranking(query, options, entry, model, opened.legacy_bm25, top_score)
    if opened.limits.window < templates.window(mode):
        ranking["window"] = opened.limits.window
    narrowing = params.filter_of(options, filters.clauses(options.filters, entry, model.enricher))
    call = ranking | narrowing | params.page(options, entry)

    where = entry.meta, model.cells, query.code, opened.documents, mode
    cells = None if mode is Mode.BM25 or query.is_blank else probe.nearest(*where)
    if options.needs_set:
        # Without the user's filters, so that a filter only ever narrows the set.
        unfiltered = ranking | params.filter_of(options, []) | probe.parameter(cells)
        best = await _best(search, mode, unfiltered, opened.limits) if query.has_sure_word else []
        call["matching"] = matching.parameter(query, best, model)
    if cells and (count_first or around or options.is_filtered):
        cells = await probe.counted(search, *where, [*around, *narrowing.values()])
    if query.is_blank:
        call["filter"] = {"match_none": {}}
    return {"id": mode.template, "params": call | probe.parameter(cells)}


async def stored_text(
    search: Search, name: str, id: str, fields: Mapping[str, Sequence[str]]
) -> tuple[str, str]:
    """A document's build and text. `fields` has the text fields of each build that may hold it."""
    wanted = [{"ids": {"values": [id]}}, {"terms": {"_index": list(fields)}}]
    found = (await search({"query": {"bool": {"filter": wanted}}, "size": 2}))["hits"]["hits"]
    if not (found := [hit for hit in found if hit["_index"] in fields]):
        raise NotFoundError(f"{name!r} has no document with the id {id!r}.")
    if len(found) > 1:
        raise InputError(f"{name!r} has several documents with the id {id!r}. Search one index.")
    build = found[0]["_index"]
    if not (text := schema.text_of(found[0].get("_source", {}), fields[build])):
        raise InputError(f"Document {id!r} has no text to compare.")
    return build, text[:MAX_QUERY]


async def _top_score(search: Search, lexical: Json) -> float:
    response = await search({"query": lexical, "size": 1, "_source": False, "track_total_hits": False})
    return float(response["hits"]["max_score"] or 1)


async def _best(search: Search, mode: Mode, ranking: Json, limits: Limits) -> list[Json]:
    """The hits that may widen the matching set. That of `bm25` goes by words alone."""
    if mode is Mode.BM25:
        return []
    body = render(mode, ranking | {"size": min(matching.BEST, limits.page)}) | {"_source": False}
    hits: list[Json] = (await search(body))["hits"]["hits"]
    return hits
