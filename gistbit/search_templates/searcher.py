"""Call the templates on one index, and follow it when it is replaced."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from opensearchpy import OpenSearch, TransportError, exceptions

from gistbit.errors import GistbitError, ModelError, NotFoundError
from gistbit.search_templates import hits, templates
from gistbit.search_templates.hits import Results
from gistbit.search_templates.options import Options
from gistbit.search_templates.query import Query, read_queries
from gistbit.search_templates.request import Opened, has_legacy_bm25, request, run, stored_text
from gistbit.search_templates.templates import Mode
from gistbit.store import catalog, models
from gistbit.store.entry import Entry
from gistbit.store.failures import whole
from gistbit.store.schema import Json

_BATCH = 256
FRESH_SECONDS = 60  # after which a search looks at the size, the fields and the weights again
PAUSES = (0.02, 0.1)  # seconds before each new try


class Searcher:
    def __init__(self, client: OpenSearch, name: str) -> None:
        self.client = client
        self.name = name
        self._opened: Opened | None = None
        self._opened_at = 0.0

    @property
    def opened(self) -> Opened:
        return self._opened if self._opened and self._age < FRESH_SECONDS else self.reopen()

    @property
    def _age(self) -> float:
        return time.monotonic() - self._opened_at

    def reopen(self, client: OpenSearch | None = None) -> Opened:
        client = client or self.client
        entry, last = catalog.require(client, self.name), self._opened
        same = last is not None and last.entry.meta.model == entry.meta.model
        model = last.model if last and same else models.load(client, entry.meta.model)
        legacy_bm25 = last.legacy_bm25 if last else has_legacy_bm25(client)
        documents = client.count(index=self.name, ignore_unavailable=True)["count"]
        self._opened = Opened(entry, model, documents, legacy_bm25)
        self._opened_at = time.monotonic()
        return self._opened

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
        def read(entry: Entry) -> str:
            return run(stored_text(self.name, id, dict.fromkeys(entry.indexes, entry.meta.text)), self._ask)[
                1
            ]

        try:
            return read(self.opened.entry)
        except NotFoundError:  # the name may have moved to another build
            return read(self.reopen().entry)

    def request(self, text: str, options: Options) -> Json:
        """The body that a search sends to NAME/_search/template."""
        opened = self.opened
        (query,) = read_queries([text], opened.model, options)
        return run(request(opened, query, options), self._ask)

    def _search_or_catch_up(self, opened: Opened, query: Query, options: Options) -> Results:
        """A search that meets a swap fails in many ways, and an unknown field may be new: look again."""
        for pause in PAUSES:
            try:
                results = self._search(opened, query, options)
                if self._is_outdated(opened, results):
                    raise ModelError(f"{self.name!r} has another model now.")
                return results
            except exceptions.ConnectionError:
                raise
            except (GistbitError, TransportError) as error:
                time.sleep(pause)
                last, opened = opened, self.reopen()
                if opened.model is not last.model:
                    (query,) = read_queries([query.text], opened.model, options)
                elif templates.are_at_fault(self.client, Mode(options.mode), error):
                    templates.install(self.client, opened.entry.meta)
        return self._search(opened, query, options)

    def _is_outdated(self, opened: Opened, results: Results) -> bool:
        """After a restore, the scripts of a model that the index no longer has may still be there."""
        lacks_codes = (not results or any(hit.distance is None for hit in results)) and self._age > 1
        return lacks_codes and self.reopen().model is not opened.model

    def _search(self, opened: Opened, query: Query, options: Options) -> Results:
        if not query.text.strip():
            return Results(query.text, [])
        body = run(request(opened, query, options), self._ask)
        response = self._send(body)
        starved = len(response["hits"]["hits"]) < options.k and "probe" in body["params"]
        if starved and not (options.is_filtered or options.needs_set):  # it shrank, or an alias filters it
            response = self._send(run(request(opened, query, options, count_first=True), self._ask))
        return hits.parse(response, query, options)

    def _ask(self, body: Json) -> Json:
        return whole(self.client.search(index=self.name, body=body), self.name)

    def _send(self, body: Json) -> Json:
        return whole(self.client.search_template(index=self.name, body=body), self.name)
