"""A Wikipedia in the cluster, and labels from its categories."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from opensearchpy import OpenSearch

from gistbit import progress
from gistbit.analysis.arguments import checked
from gistbit.analysis.topics import Labels, best, check_count, topics_for
from gistbit.analysis.wikipedia import w2c
from gistbit.analysis.wikipedia.categories import Categories
from gistbit.analysis.wikipedia.fresh import Fresh
from gistbit.analysis.wikipedia.searches import telling
from gistbit.analysis.wikipedia.times import periods
from gistbit.errors import InputError, NotFoundError
from gistbit.files import source
from gistbit.index import Index
from gistbit.ingest.columns import Source
from gistbit.progress import notices
from gistbit.settings import BEST_LABELS, WIKIPEDIA, LabelMethod, chosen
from gistbit.store import catalog
from gistbit.store.failures import explained
from gistbit.store.patience import patient

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["Fresh", "Wikipedia"]

_MAPPING = {"category": {"type": "keyword"}, "categories": {"type": "keyword"}, "hidden": {"type": "boolean"}}
_BATCH = 200


class Wikipedia:
    """An ordinary index, with a document for each article and for each category."""

    def __init__(self, name: str = WIKIPEDIA, client: OpenSearch | None = None) -> None:
        self.index = Index(name, client)

    @classmethod
    def load(
        cls,
        dump: str | Path,
        name: str = WIKIPEDIA,
        *,
        client: OpenSearch | None = None,
        replace: bool = False,
        teacher: str | None = None,
        shards: int = 1,
    ) -> Self:
        """Labels need no teacher. Give one to search the articles by meaning too."""
        from gistbit.analysis.wikipedia.dump import documents

        source.check_exists(dump)
        if (loaded := cls(name, client)).index.exists() and not replace:
            raise InputError(f"{name!r} exists. Give another --name, or --replace.")
        pages, client = Source(source.display_name(dump), documents(dump)), loaded.index.client
        options = {"replace": replace, "teacher": teacher, "shards": shards, "mapping": _MAPPING}
        Index.create(name, pages, text=["title", "text"], client=client, **options)  # type: ignore[arg-type]
        return loaded

    @cached_property
    def categories(self) -> Categories:
        with explained(client := self.index.client):
            if not (entry := catalog.find(client, self.index.name)) or _MAPPING.keys() - entry.fields.keys():
                raise NotFoundError(
                    f"There is no Wikipedia named {self.index.name!r}. `gistbit wikipedia DUMP` loads one."
                )
            return Categories.load(patient(client), entry)

    def graph(self) -> "nx.DiGraph":
        """An edge leads from a category to each of its parents."""
        import networkx as nx

        graph, name = nx.DiGraph(), self.categories.names.__getitem__
        graph.add_nodes_from(self.categories.names)
        graph.add_edges_from(
            zip(map(name, self.categories.children), map(name, self.categories.parents), strict=True)
        )
        return graph

    def label(
        self,
        texts: Iterable[str],
        labels: Labels | None = None,
        *,
        k: int = BEST_LABELS,
        language: str | None = None,
        method: str | None = None,
        fresh: Fresh | str | None = None,
        times: Sequence[object] | None = None,
    ) -> list[dict[str, float]]:
        """As `analysis.label`, by `w2c`, or with `fresh` by `fel` or `wel`. With no `times`, it is now."""
        fresh = Fresh(fresh) if isinstance(fresh, str) else fresh
        texts, method = checked(texts), _method(method, fresh)
        check_count(k)
        if times is not None and len(times) != len(texts):
            raise InputError(f"There are {len(texts):,} texts and {len(times):,} times.")
        moments = [datetime.now(UTC)] * len(texts) if times is None else times
        written = periods(list(moments)) if fresh else []
        topics, found = topics_for(labels, language, texts), []
        client, distances = patient(self.index.client), self.categories.distances(topics)
        with explained(self.index.client), progress.step("Labelling", len(texts)) as advance:
            statistics = self.index.model.statistics
            fresh = fresh and fresh.settled(client, times is not None)
            enriched, reach = 0, w2c.root_of_reach(distances)
            for start in range(0, len(texts), _BATCH):
                words = [telling(text, statistics) for text in texts[start : start + _BATCH]]
                queries = list(map(w2c.pairs, words))
                if fresh:
                    when, adapts = written[start : start + _BATCH], method == LabelMethod.WEL
                    for own, more in zip(
                        queries, fresh.words(client, words, when, statistics, adapts), strict=True
                    ):
                        own += w2c.pairs(more)
                        enriched += bool(more)
                scores = (
                    w2c.scores(client, self.index.name, queries, self.categories.numbers, distances) / reach
                )
                found += best(scores / scores.sum(axis=1, keepdims=True).clip(1e-9), topics, k)
                advance(len(words))
        if fresh:
            notices.info(
                "%s of the %s texts got words from %r.", f"{enriched:,}", f"{len(texts):,}", fresh.index
            )
        return found


def _method(given: str | None, fresh: Fresh | None) -> LabelMethod:
    method = chosen(LabelMethod, given or (LabelMethod.FEL if fresh else LabelMethod.W2C), "method")
    if method not in ((LabelMethod.FEL, LabelMethod.WEL) if fresh else (LabelMethod.W2C,)):
        raise InputError(
            "`fel` and `wel` need an index to take words from (--fresh NAME), and `w2c` takes none."
        )
    return method
