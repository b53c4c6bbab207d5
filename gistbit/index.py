"""Index: a client, a name and a cached model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from opensearchpy import OpenSearch

from gistbit.ingest.add import add
from gistbit.ingest.bulk import Loaded
from gistbit.ingest.columns import Source
from gistbit.ingest.create import Plan, create
from gistbit.kb import terms
from gistbit.kb.packed import PackedGraph
from gistbit.kb.terms import Term
from gistbit.model.model import Model
from gistbit.search_templates import templates
from gistbit.search_templates.hits import Results
from gistbit.search_templates.options import Options, check_weight
from gistbit.search_templates.searcher import Searcher
from gistbit.settings import AUTO, DEFAULT_BITS, FitOptions
from gistbit.store import catalog, models, schema
from gistbit.store.connect import connect
from gistbit.store.failures import explained
from gistbit.store.status import Status, status

if TYPE_CHECKING:
    import networkx as nx

    from gistbit.ingest.teach import Taught
    from gistbit.kb.taught import Knowledge

Documents: TypeAlias = Iterable[Mapping[str, Any]] | Source


def _sources(documents: Sequence[Documents]) -> list[Source]:
    return [part if isinstance(part, Source) else Source("the documents", part) for part in documents]


class Index:
    """A name in a cluster. With no client: GISTBIT_URL, or else the local node.

    The model comes from the cluster at first use. Threads may share an Index.
    """

    def __init__(self, name: str, client: OpenSearch | None = None) -> None:
        self.name = schema.check_name(name)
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
    ) -> Self:
        """Fit a model to the documents, which are read once, and load them.

        The name appears, or moves from the index that it replaces, only when every document is in.
        """
        from gistbit.kb.taught import read_graphs  # networkx, which a search must not import

        fields = [text] if isinstance(text, str) else text
        plan = Plan(
            name,
            fields,
            id,
            label,
            replace,
            shards,
            mapping or {},
            FitOptions(bits, teacher, seed, encoder),
            read_graphs(kb),
        )
        index = cls(name, client)
        with explained(index.client):
            create(index.client, plan, _sources([documents, *more]), partial(templates.install, index.client))
        return index

    def add(self, documents: Documents, *more: Documents, id: str | None = None) -> Loaded:
        """Encode and store more documents. They can be found when this returns."""
        with explained(self.client):
            opened = self._searcher.reopen()
            loaded = add(self.client, opened.entry, opened.model, _sources([documents, *more]), id)
            self._searcher.reopen()
            return loaded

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
        from gistbit.kb.taught import read_graphs

        graphs, prepare = read_graphs(kb), partial(templates.install, self.client)
        with explained(self.client):
            opened = self._searcher.reopen()
            taught = teach(self.client, opened.entry, opened.model, graphs, replace, prepare)
            self._searcher.reopen()
            return taught

    def set_weight(self, weight: float, lexical: bool = False) -> None:
        """Store the code's weight in `hybrid`: for searches with a `lexical` query, or for those without."""
        with explained(self.client):
            catalog.set_weight(self.client, self.name, check_weight(weight), lexical)
            self._searcher.reopen()

    @property
    def model(self) -> Model:
        with explained(self.client):
            return self._searcher.opened.model

    @property
    def meta(self) -> catalog.Meta:
        """How the index was made: its text and id columns, teacher and bits."""
        with explained(self.client):
            return self._searcher.opened.entry.meta

    def exists(self) -> bool:
        with explained(self.client):
            return catalog.find(self.client, self.name) is not None

    def status(self) -> Status:
        with explained(self.client):
            return status(self.client, self.name)

    def delete(self) -> None:
        """Remove the documents, and the model unless another index shares it."""
        with explained(self.client):
            catalog.delete(self.client, self.name)
