"""Index: a client, a name and a cached model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from opensearchpy import OpenSearch

from gistbit.ingest import copy
from gistbit.ingest.add import add
from gistbit.ingest.attach import Survey, attach, survey
from gistbit.ingest.columns import Source
from gistbit.ingest.create import Plan, create
from gistbit.ingest.delete import delete
from gistbit.ingest.load import Loaded
from gistbit.ingest.refit import refit
from gistbit.ingest.status import Status, status
from gistbit.ingest.sync import Sync, check_rate
from gistbit.kb import terms
from gistbit.kb.packed import PackedGraph
from gistbit.kb.terms import Term
from gistbit.model.model import Model
from gistbit.search_templates import templates
from gistbit.search_templates.hits import Results
from gistbit.search_templates.options import Options, check_weight
from gistbit.search_templates.request import Opened
from gistbit.search_templates.searcher import Searcher
from gistbit.settings import AUTO, DEFAULT_BITS, FitOptions
from gistbit.store import catalog, models, schema
from gistbit.store.connect import connect
from gistbit.store.entry import Entry
from gistbit.store.failures import explained
from gistbit.store.meta import Meta
from gistbit.store.patience import patient

if TYPE_CHECKING:
    import networkx as nx

    from gistbit.ingest.teach import Taught
    from gistbit.kb.taught import Knowledge

Documents: TypeAlias = Iterable[Mapping[str, Any]] | Source


def _sources(documents: Sequence[Documents]) -> list[Source]:
    return list(map(Source.of, documents))


def _fields(text: str | Sequence[str]) -> list[str]:
    return [text] if isinstance(text, str) else list(text)


def _graphs(kb: "Knowledge | Sequence[Knowledge]") -> Sequence["nx.DiGraph"]:
    from gistbit.kb.taught import read_graphs  # networkx, which a search must not import

    return read_graphs(kb)


class Index:
    """A name in a cluster. With no client: GISTBIT_URL, or else the local node.

    The model comes from the cluster at first use. Threads may share an Index.
    """

    def __init__(self, name: str, client: OpenSearch | None = None) -> None:
        self.name = schema.check_name(name, pattern=True)
        self.client = client or connect()
        self._searcher = Searcher(self.client, name)

    def __repr__(self) -> str:
        return f"Index({self.name!r})"

    @classmethod
    def create(
        cls,
        name: str,
        documents: Documents,
        *more: Documents,
        text: str | Sequence[str] = (),
        id: str | None = None,
        label: str | None = None,
        client: OpenSearch | None = None,
        replace: bool = False,
        teacher: str | None = AUTO,
        encoder: str = "fast",
        bits: int = DEFAULT_BITS,
        seed: int = 0,
        shards: int = 1,
        mapping: schema.Json | None = None,
        kb: "Knowledge | Sequence[Knowledge]" = (),
        rejects: str | Path | None = None,
    ) -> Self:
        """Fit a model to the documents, which are read once, and load them.

        The name appears, or moves from the index that it replaces, only when every document is in.
        """
        fit, kept = FitOptions(bits, teacher, seed, encoder), Path(rejects) if rejects else None
        plan = Plan(name, _fields(text), id, label, replace, shards, mapping or {}, fit, _graphs(kb), kept)
        with (index := cls(name, client))._job() as client:
            create(client, plan, _sources([documents, *more]), partial(templates.install, client))
        return index

    @classmethod
    def attach(
        cls,
        name: str,
        text: str | Sequence[str] = (),
        *,
        client: OpenSearch | None = None,
        rate: float | None = None,
        raise_versions: bool = False,
        label: str | None = None,
        teacher: str | None = AUTO,
        encoder: str = "fast",
        bits: int = DEFAULT_BITS,
        seed: int = 0,
        kb: "Knowledge | Sequence[Knowledge]" = (),
    ) -> Self:
        """Fit a model to your index, alias, pattern or data stream, and give its documents codes in place.

        Others may write meanwhile. `rate` caps the documents written a second. To resume, call it again.
        """
        asked = Meta(name, _fields(text), label=label, is_attached=True, may_raise_versions=raise_versions)
        options = FitOptions(bits, teacher, seed, encoder), _graphs(kb), check_rate(rate)
        with (index := cls(name, client))._job() as client:
            attach(client, asked, *options, partial(templates.install, client))
        return index

    def survey(self, text: str | Sequence[str] = (), raise_versions: bool = False) -> Survey:
        """What `attach` would do, or the error with which it would refuse. Nothing is changed."""
        asked = Meta(self.name, _fields(text), is_attached=True, may_raise_versions=raise_versions)
        with self._job() as client:
            return survey(client, asked)

    def rows(self) -> Iterator[schema.Json]:
        """The documents of any index, each with its `_id` and without our object: input for `create`."""
        with self._job() as client:
            yield from copy.rows(client, self.name)

    def add(
        self, documents: Documents, *more: Documents, id: str | None = None, rejects: str | Path | None = None
    ) -> Loaded:
        """Encode and store more documents. They can be found when this returns."""
        sources, kept = _sources([documents, *more]), Path(rejects) if rejects else None
        with self._job() as client:
            opened = self._searcher.reopen(client)
            loaded = add(client, opened.entry, opened.model, sources, id, kept)
            self._searcher.reopen(client)
            return loaded

    def sync(self, rate: float | None = None) -> int:
        """Give codes to the documents that others wrote or changed, and return how many."""
        with self._job() as client:
            return Sync(client, self._own_entry(client).meta, rate).catch_up()

    def follow(self, rate: float | None = None) -> Iterator[int]:
        """As `sync`, about once a second for as long as you iterate. It outlasts the cluster's faults."""
        with self._job() as client:
            yield from Sync(client, self._own_entry(client).meta, rate).follow()

    def refit(
        self,
        *,
        rate: float | None = None,
        skip_read_only: bool = False,
        kb: "Knowledge | Sequence[Knowledge]" = (),
        **fit: Any,
    ) -> None:
        """Change to a model of the documents as they are now. Searches and writes go on meanwhile.

        `teacher`, `encoder`, `bits` and `seed` are as in `create`. Those left out stay as they are.
        """
        options = fit, _graphs(kb), check_rate(rate), skip_read_only
        with self._job() as client:
            refit(client, self._own_entry(client), *options, partial(templates.install, client))
            self._searcher.reopen(client)

    def search(
        self,
        text: str,
        k: int = 10,
        mode: str = "hybrid",
        *,
        offset: int = 0,
        filters: Sequence[str | schema.Json] = (),
        facets: Sequence[str] = (),
        highlight: bool = False,
        explain: bool = False,
        matching: bool = False,
        lexical: schema.Json | None = None,
        weight: float | None = None,
    ) -> Results:
        """The best `k` documents. A filter is a string such as `price<=20`, or a clause of query DSL."""
        options = Options(mode, k, offset, filters, facets, highlight, explain, matching, lexical, weight)
        with explained(self.client):
            (results,) = self._searcher.search([text], options)
            return results

    def search_many(self, texts: Iterable[str], **options: Any) -> Iterator[Results]:
        """As `search`, for a stream of queries, which are encoded in batches."""
        with explained(self.client):
            yield from self._searcher.search(texts, Options(**options))

    def similar(self, id: str | int, k: int = 10, mode: str = "hybrid", **options: Any) -> Results:
        """As `search`, with a stored document as the query. The document itself is left out."""
        with explained(self.client):
            return self._searcher.similar(str(id), Options(mode, k, **options))

    def request(self, text: str, **options: Any) -> schema.Json:
        """The body that `search` would send to NAME/_search/template."""
        with explained(self.client):
            return self._searcher.request(text, Options(**options))

    def explain(self, text: str) -> list[Term]:
        """The terms that the index's graph finds in a text, with their concepts and related terms."""
        with explained(self.client):
            return terms.explain(self._searcher.reopen().model.enricher, [text])[0]

    def graph(self) -> "nx.MultiDiGraph":
        """A copy of the index's whole graph. To store your edits, pass it to `teach`."""
        from gistbit.kb.graph import unpack

        return unpack(self.packed_graph())

    def packed_graph(self) -> PackedGraph:
        with explained(self.client):
            return models.load_graph(self.client, catalog.require(self.client, self.name).meta.model)

    def teach(self, kb: "Knowledge | Sequence[Knowledge]", replace: bool = False) -> "Taught":
        """Add knowledge from files or networkx graphs, with no refit. `replace` drops your earlier edges."""
        from gistbit.ingest.teach import teach

        graphs = _graphs(kb)
        with self._job() as client:
            opened, prepare = self._searcher.reopen(client), partial(templates.install, client)
            taught = teach(client, opened.entry, opened.model, graphs, replace, prepare)
            self._searcher.reopen(client)
            return taught

    def set_weight(self, weight: float, lexical: bool = False) -> None:
        """Store the code's weight in `hybrid`: for searches with a `lexical` query, or for those without."""
        change = {"lexical_weight" if lexical else "weight": check_weight(weight)}
        with self._job() as client:
            catalog.change_meta(client, catalog.require(client, self.name).meta, **change)
            self._searcher.reopen(client)

    @property
    def opened(self) -> Opened:
        """Its fields and its model, as of the last minute."""
        with explained(self.client):
            return self._searcher.opened

    @property
    def model(self) -> Model:
        return self.opened.model

    @property
    def meta(self) -> Meta:
        """How the index was made: its text and id columns, teacher and bits."""
        with self._job() as client:
            return catalog.require(client, self.name).meta

    def fields(self) -> list[str]:
        """The dotted paths in its mapping."""
        with self._job() as client:
            return list(catalog.require(client, self.name).fields)

    def exists(self) -> bool:
        with self._job() as client:
            return catalog.find(client, self.name) is not None

    def status(self) -> Status:
        with explained(self.client):
            return status(self.client, self.name)

    def delete(self, rate: float | None = None) -> None:
        """Remove an index that gistbit made. From an attached one, take out only what gistbit put in."""
        with self._job() as client:
            delete(client, self.name, check_rate(rate))

    @contextmanager
    def _job(self) -> Iterator[OpenSearch]:
        """Unlike a search, it waits for a busy cluster."""
        with explained(self.client):
            yield patient(self.client)

    def _own_entry(self, client: OpenSearch) -> Entry:
        (entry := catalog.require(client, self.name)).check_own_name()
        return entry
