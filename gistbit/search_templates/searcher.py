"""Call the templates on one index, and follow it when it is replaced."""

import time
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from opensearchpy import OpenSearch, TransportError, exceptions

from gistbit.errors import ClusterError, GistbitError, ModelError, NotFoundError
from gistbit.search_templates import hits, lockstep, templates
from gistbit.search_templates.hits import Results
from gistbit.search_templates.limits import Limits
from gistbit.search_templates.options import MAX_DEPTH, Options
from gistbit.search_templates.query import Query, read_queries
from gistbit.search_templates.request import Opened, has_legacy_bm25, request, stored_text
from gistbit.search_templates.templates import Mode
from gistbit.store import catalog, members, models
from gistbit.store.failures import reason, whole
from gistbit.store.schema import Json

BATCH = 64  # queries in one request, which must be answered within the client's timeout
FRESH_SECONDS = 60  # after which a search looks at the size, the fields and the weights again
PAUSES = (0.02, 0.1)  # seconds before each new try

T = TypeVar("T")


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
        limits = Limits.of(members.resolve(client, self.name, attached={}))
        self._opened = Opened(entry, model, documents, legacy_bm25, limits)
        self._opened_at = time.monotonic()
        return self._opened

    def search(self, texts: Iterable[str], options: Options) -> Iterator[Results]:
        remaining = iter(texts)
        size = min(BATCH, MAX_DEPTH // options.k)  # no reply outgrows the longest page
        while batch := list(islice(remaining, size)):
            opened = self.opened
            queries = read_queries(batch, opened.model, options)
            if len(queries) > 1 and (pages := self._search_together(opened, queries, options)):
                yield from pages
            else:
                yield from (self._search_or_catch_up(opened, query, options) for query in queries)

    def similar(self, id: str, options: Options) -> Results:
        (results,) = self.search([self.text_of(id)], replace(options, exclude=id))
        return results

    def text_of(self, id: str) -> str:
        def read(opened: Opened) -> str:
            fields = dict.fromkeys(opened.entry.indexes, opened.entry.meta.text)
            _, text = self._run(opened, stored_text(lockstep.search, self.name, id, fields))
            return text

        try:
            return read(self.opened)
        except (NotFoundError, exceptions.RequestError):  # the name may have moved, or an index of it closed
            return read(self.reopen())

    def request(self, text: str, options: Options) -> Json:
        """The body that a search sends to NAME/_search/template."""
        opened = self.opened
        (query,) = read_queries([text], opened.model, options)
        return self._run(opened, request(lockstep.search, opened, query, options))

    def _search_together(self, opened: Opened, queries: Sequence[Query], options: Options) -> list[Results]:
        """Nothing after any fault: one at a time, searches mend it or name it, and need fewer rights."""
        with suppress(GistbitError, TransportError):
            tasks = [_search(opened, query, options) for query in queries]
            pages = lockstep.run(tasks, partial(self._send_together, opened))
            if not any(self._is_outdated(opened, results) for results in pages):
                return pages
        return []

    def _search_or_catch_up(self, opened: Opened, query: Query, options: Options) -> Results:
        """A search that meets a swap fails in many ways, and an unknown field may be new: look again."""
        for pause in PAUSES:
            try:
                results = self._run(opened, _search(opened, query, options))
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
        return self._run(opened, _search(opened, query, options))

    def _is_outdated(self, opened: Opened, results: Results) -> bool:
        """After a restore, the scripts of a model that the index no longer has may still be there."""
        lacks_codes = (not results or any(hit.distance is None for hit in results)) and self._age > 1
        return lacks_codes and self.reopen().model is not opened.model

    def _run(self, opened: Opened, task: Coroutine[Any, Any, T]) -> T:
        def send(body: Json) -> Json:
            endpoint = self.client.search_template if _is_call(body) else self.client.search
            return self._whole(opened, endpoint(index=self.name, body=body, params=opened.limits.params))

        (result,) = lockstep.run([task], lambda bodies: list(map(send, bodies)))
        return result

    def _send_together(self, opened: Opened, bodies: list[Json]) -> list[Json]:
        responses: dict[int, Json] = {}
        for are_calls, endpoint in ((False, self.client.msearch), (True, self.client.msearch_template)):
            if places := [place for place, body in enumerate(bodies) if _is_call(body) == are_calls]:
                lines = [line for place in places for line in (opened.limits.params, bodies[place])]
                responses |= zip(places, endpoint(index=self.name, body=lines)["responses"], strict=True)
        if failed := [response for response in responses.values() if "error" in response]:
            raise ClusterError(reason(failed[0]))
        return [self._whole(opened, responses[place]) for place in range(len(bodies))]

    def _whole(self, opened: Opened, response: Json) -> Json:
        if opened.limits.has_closed and not response["_shards"]["total"]:
            raise ClusterError(f"Every index of {self.name!r} is closed or deleted.")
        return whole(response, self.name)


async def _search(opened: Opened, query: Query, options: Options) -> Results:
    call = await request(lockstep.search, opened, query, options)
    response = await lockstep.search(call)
    starved = len(response["hits"]["hits"]) < options.k and "probe" in call["params"]
    if starved and not (options.is_filtered or options.needs_set):  # it shrank, or an alias filters it
        call = await request(lockstep.search, opened, query, options, count_first=True)
        response = await lockstep.search(call)
    return hits.parse(response, query, options)


def _is_call(body: Json) -> bool:
    """Of a template, and not a plain search."""
    return "id" in body
