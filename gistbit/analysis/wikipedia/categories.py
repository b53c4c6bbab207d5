"""The category graph, and each category's distance from some topics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from opensearchpy import OpenSearch
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from gistbit import progress
from gistbit.analysis.topics import Topic
from gistbit.errors import InputError
from gistbit.files import cache
from gistbit.ingest.columns import listing
from gistbit.progress import notices
from gistbit.store import models
from gistbit.store.entry import Entry
from gistbit.store.scan import scan
from gistbit.store.schema import Json
from gistbit.text.segment import Words, segment, split
from gistbit.text.stem import STOP_WORDS, stem

NO_PATH = 255
_CACHE = "categories"
_SHOWN = {"bool": {"filter": {"exists": {"field": "category"}}, "must_not": {"term": {"hidden": True}}}}


@dataclass(frozen=True)
class Categories:
    """Arrays, since English has millions of them. Hidden ones are left out."""

    FORMAT: ClassVar[int] = 0  # it is only ever stored in a cache

    names: list[str]
    children: NDArray[np.int32]
    parents: NDArray[np.int32]
    state: str  # of the index that it was read from

    @classmethod
    def of(cls, documents: Iterable[Json], state: str = "") -> Self:
        above = {one["category"]: one.get("categories", []) for one in documents}
        numbers = {name: number for number, name in enumerate(sorted(above))}
        edges = ((numbers[name], numbers[one]) for name in numbers for one in above[name] if one in numbers)
        children, parents = np.fromiter(edges, (np.int32, 2)).T
        return cls(list(numbers), children, parents, state)

    @classmethod
    def load(cls, client: OpenSearch, entry: Entry) -> Self:
        count = client.count(index=entry.name, body={"query": _SHOWN})["count"]
        state = f"{entry.build} {count}"
        place = models.CACHE, models.cache_name(entry.meta.model, _CACHE)
        if (kept := cache.recall(cls, *place)) and kept.state == state:
            return kept
        with progress.step("Reading the category graph"):
            _, hits = scan(client, entry.name, _SHOWN)
            return cache.keep(cls.of((hit["_source"] for hit in hits), state), *place)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def distances(self, topics: Sequence[Topic]) -> NDArray[np.uint8]:
        """By category and topic: the fewest steps up to one of the topic's categories, or NO_PATH."""
        roots = self._roots(topics)
        size, steps = len(self.names), np.ones(len(self.parents), np.int8)
        down = sparse.csr_array((steps, (self.parents, self.children)), (size, size))
        found = np.full((size, len(topics)), NO_PATH, np.uint8)
        for place, own in enumerate(roots):
            if own:
                far = dijkstra(down, indices=own, unweighted=True, min_only=True)
                found[:, place] = far.clip(max=NO_PATH)
        return found

    def _roots(self, topics: Sequence[Topic]) -> list[list[int]]:
        """The categories of a topic's name. Where there is none, those that have its words."""
        plain = {name.casefold(): number for name, number in self.numbers.items()}
        roots, lacking = [], []
        for topic in topics:
            names = topic.categories or (topic.name, topic.words)
            if not (own := sorted({plain[key] for name in names if (key := name.casefold()) in plain})):
                if own := self._with_words(topic):
                    shown = listing(sorted((self.names[number] for number in own), key=len)[:3])
                    notices.info(
                        "%r is no category, so it stands for %d such as %s.", topic.name, len(own), shown
                    )
                else:
                    lacking.append(topic.name)
            roots.append(own)
        if len(lacking) == len(topics):
            raise InputError(
                "This Wikipedia has no category for any of the labels. Name some of its categories."
            )
        if lacking:
            notices.warning("No category has the name %s, so no text gets such a label.", listing(lacking))
        return roots

    def _with_words(self, topic: Topic) -> list[int]:
        """A label's name may list several subjects, so one word of it will do. A category needs all."""
        groups = [split(name) for name in topic.categories] or [[word] for word in split(topic.words)]
        wanted = (
            [self._with_word(word) for word in group if word.isalnum() and word not in STOP_WORDS]
            for group in groups
        )
        return sorted(set[int]().union(*(set.intersection(*each) for each in wanted if each)))

    def _with_word(self, word: str) -> set[int]:
        (words, stems), (root,) = self._words, stem([word])
        is_short_form = len(root) > 2 and root not in stems  # `sci` for science
        is_wanted = np.array([one.startswith(root) if is_short_form else one == root for one in stems], bool)
        return set(words.rows[is_wanted[words.ids]].tolist())

    @cached_property
    def _words(self) -> tuple[Words, list[str]]:
        return (words := segment(self.names)), stem(words.distinct)
