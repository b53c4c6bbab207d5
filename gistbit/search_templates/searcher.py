"""Call the templates on one index, and follow it when it is replaced."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from opensearchpy import OpenSearch, TransportError, exceptions

from gistbit.errors import ClusterError, GistbitError, InputError, NotFoundError
from gistbit.model.model import Model
from gistbit.search_templates import hits, probe, templates
from gistbit.search_templates.hits import Results
from gistbit.search_templates.options import Options
from gistbit.search_templates.params import parameters
from gistbit.search_templates.query import MAX_QUERY, Query, read_queries
from gistbit.search_templates.templates import Mode
from gistbit.store import catalog, models, schema
from gistbit.store.catalog import Entry
from gistbit.store.failures import reason
from gistbit.store.schema import Json

_BATCH = 256
_PAUSES = (0.02, 0.1)  # seconds before each new try


@dataclass(frozen=True)
class Opened:
    """An index as last seen. It is swapped whole, so that no thread pairs one model with another's fields."""

    entry: Entry
    model: Model
    documents: int


class Searcher:
    def __init__(self, client: OpenSearch, name: str) -> None:
        self.client = client
        self.name = name
        self._opened: Opened | None = None

    @property
    def opened(self) -> Opened:
        return self._opened or self.reopen()

    def reopen(self) -> Opened:
        entry, last = catalog.require(self.client, self.name), self._opened
        same = last is not None and last.entry.meta.model == entry.meta.model
        model = last.model if last and same else models.load(self.client, entry.meta.model)
        self._opened = Opened(entry, model, self.client.count(index=self.name)["count"])
        return self._opened

    @cached_property
    def _legacy_bm25(self) -> bool:
        version: dict[str, str] = self.client.info()["version"]
        return version.get("distribution") != "opensearch" or version["number"].startswith(("1.", "2."))

    def search(self, texts: Iterable[str], options: Options) -> Iterator[Results]:
        remaining = iter(texts)
        while batch := list(islice(remaining, _BATCH)):
            opened = self.opened
            for query in read_queries(batch, opened.model, options):
                yield self._search_or_catch_up(opened, query, options)

    def similar(self, id: str, options: Options) -> Results:
        (results,) = self.search([self.text_of(id)], replace(options, exclude=id))
        return results

    def text_of(self, id: str) -> str:
        opened = self.opened
        found = self.client.search(index=self.name, body={"query": {"ids": {"values": [id]}}})["hits"]["hits"]
        if not found:
            raise NotFoundError(f"{self.name!r} has no document with the id {id!r}.")
        if found[0]["_index"] != opened.entry.build:
            opened = self.reopen()
        if not (text := schema.text_of(found[0]["_source"], opened.entry.meta.text)):
            raise InputError(f"Document {id!r} has no text to compare.")
        return text[:MAX_QUERY]

    def request(self, text: str, options: Options) -> Json:
        """The body that a search sends to NAME/_search/template."""
        opened = self.opened
        (query,) = read_queries([text], opened.model, options)
        return self._request(opened, query, options, count_first=bool(options.filters))

    def _request(self, opened: Opened, query: Query, options: Options, count_first: bool) -> Json:
        params = parameters(query, options, opened.entry, opened.model, self._legacy_bm25)

        def count(clauses: list[Json], limit: int) -> int:
            body = {"query": {"bool": {"filter": [params.get("filter", {"match_all": {}}), *clauses]}}}
            return int(self.client.count(index=self.name, body=body, terminate_after=limit)["count"])

        if options.mode != Mode.BM25:
            where = opened.model.cells, query.code, opened.documents, options.mode
            if cells := probe.counted(*where, count) if count_first else probe.nearest(*where):
                params["probe"] = {"cells": cells}
        return {"id": Mode(options.mode).template, "params": params}

    def _search_or_catch_up(self, opened: Opened, query: Query, options: Options) -> Results:
        """A search that meets a swap fails in many ways, and an unknown field may be new: look again."""
        for pause in _PAUSES:
            try:
                return self._search(opened, query, options)
            except exceptions.ConnectionError:
                raise
            except (GistbitError, TransportError) as error:
                time.sleep(pause)
                last, opened = opened, self.reopen()
                if opened.model is not last.model:
                    (query,) = read_queries([query.text], opened.model, options)
                elif "resource_not_found_exception" in repr(error.args):  # as after a restore with no scripts
                    templates.install(self.client, opened.entry.meta.model)
        return self._search(opened, query, options)

    def _search(self, opened: Opened, query: Query, options: Options) -> Results:
        if not query.text.strip():
            return Results(query.text, [])
        request = self._request(opened, query, options, count_first=bool(options.filters))
        response = self._send(request)
        starved = len(response["hits"]["hits"]) < options.k and "probe" in request["params"]
        if starved and not (options.filters or options.facets):  # the index shrank, or an alias filters it
            response = self._send(self._request(opened, query, options, count_first=True))
        return hits.parse(response, query, options)

    def _send(self, request: Json) -> Json:
        response: Json = self.client.search_template(index=self.name, body=request)
        shards = response["_shards"]
        if shards["successful"] < shards["total"] or response["timed_out"]:
            causes = [reason(failure["reason"]) for failure in shards.get("failures", [])] or [
                "no answer in time"
            ]
            raise ClusterError(f"Only a part of {self.name!r} could be searched: {causes[0]}")
        return response
