"""FEL and WEL, after Mizzaro and others: words for a text, from what else was written at its time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

import numpy as np
from opensearchpy import OpenSearch

from gistbit.analysis.wikipedia.searches import commonness, sources, telling
from gistbit.analysis.wikipedia.times import Period
from gistbit.errors import InputError, NotFoundError
from gistbit.ingest.columns import listing
from gistbit.model.statistics import TermStatistics
from gistbit.store import catalog, members, schema
from gistbit.store.entry import WORD_TYPES, searched
from gistbit.store.schema import Json
from gistbit.text.stem import stem

DOCUMENTS = 20
MAX_WORDS = 10
CUT_OFF = 0.003  # FEL's
DEVIATIONS = 1.0  # WEL's cut-off is this far above the mean of the text's own candidates
WINDOW = timedelta(hours=6)
_DATE_TYPES = "date", "date_nanos"


@dataclass(frozen=True)
class Fresh:
    """Any index of the cluster. Its fields need naming only where it has several of a kind."""

    index: str
    text: Sequence[str] = ()
    time: str | None = None
    window: timedelta | None = None  # before and after a text's time

    def __post_init__(self) -> None:
        if not isinstance(self.index, str) or not isinstance(self.window, timedelta | None):
            raise InputError(
                "Fresh takes an index's name and a timedelta, as in Fresh('news', window=timedelta(1))."
            )

    def settled(self, client: OpenSearch, has_times: bool) -> Self:
        """With its fields named and, if anything speaks of time, a window."""
        found = catalog.mappings(client, schema.check_name(self.index, pattern=True))
        if not found:
            raise NotFoundError(f"There is no index named {self.index!r} to take fresh words from.")
        fields = dict(pair for one in found.values() for pair in schema.flatten(one.get("properties", {})))
        ours = next((member.meta.text for member in members.resolve(client, self.index) if member.meta), ())
        given = [self.text] if isinstance(self.text, str) else self.text
        text = [self._field(one, "text", WORD_TYPES, fields) for one in given or ours or [""]]
        if not (has_times or self.time or self.window):
            return replace(self, text=text)
        time = self._field(self.time, "time", _DATE_TYPES, fields)
        return replace(self, text=text, time=time, window=self.window or WINDOW)

    def _field(self, given: str | None, kind: str, types: Sequence[str], fields: dict[str, Json]) -> str:
        choices = [path for path, field in fields.items() if field.get("type") in types]
        if given and searched(given, fields) in choices:
            return searched(given, fields)
        if not given and len(choices) == 1:
            return choices[0]
        if not choices:
            raise InputError(f"{self.index!r} has no field of type {types[0]}.")
        raise InputError(
            f"Name one of {self.index!r}'s {kind} fields with --fresh-{kind}: {listing(choices)}."
        )

    def words(
        self,
        client: OpenSearch,
        texts: Sequence[list[str]],
        periods: Sequence[Period | None],
        language: TermStatistics,
        adapts: bool,
    ) -> Iterator[list[str]]:
        """For the words of each text, those to add, best first. WEL `adapts` its cut-off to the text."""
        bodies = list(map(self._search, texts, periods))
        for own, found in zip(texts, sources(client, self.index, bodies), strict=True):
            documents = [telling(self._text_of(source), language) for source in found]
            scores = ranked(documents, own, language)
            values = np.array(list(scores.values()) or [0])
            least = values.mean() + DEVIATIONS * values.std() if adapts else CUT_OFF
            yield [word for word, score in scores.items() if score >= least - 1e-9][:MAX_WORDS]

    def _text_of(self, source: Json) -> str:
        """A sub-field's text is in its parent."""
        return schema.text_of(source, self.text) or schema.text_of(source, self._stored)

    @property
    def _stored(self) -> list[str]:
        return [path.rpartition(".")[0] or path for path in self.text]

    def _search(self, words: list[str], period: Period | None) -> Json:
        if not period:
            return {"size": 0, "query": {"match_none": {}}}
        match = {"query": " ".join(words[: schema.CLAUSES // len(self.text)]), "fields": self.text}
        query: Json = {"must": {"multi_match": match}}
        if self.time and self.window:
            start, end = (round(1_000 * edge) for edge in period.widened(self.window))
            query["filter"] = {"range": {self.time: {"gte": start, "lte": end, "format": "epoch_millis"}}}
        return {"query": {"bool": query}, "size": DOCUMENTS, "_source": self._stored}


def ranked(documents: Sequence[list[str]], own: list[str], language: TermStatistics) -> dict[str, float]:
    """score = mean term frequency · share of the documents · idf in the language, for words not in `own`."""
    stems = [stem(document) for document in documents]
    spelled = {
        root: word for pair in zip(stems, documents, strict=True) for root, word in zip(*pair, strict=True)
    }
    frequencies: defaultdict[str, float] = defaultdict(float)
    for document in stems:
        for root in document:
            frequencies[root] += 1 / len(document)
    holders = Counter(root for document in stems for root in set(document))
    roots = sorted(
        root for root in spelled.keys() - set(stem(own)) if holders[root] > 1 or len(documents) == 1
    )
    idf = -np.log(commonness([spelled[root] for root in roots], language))
    scores = idf * [frequencies[root] * holders[root] / len(documents) ** 2 for root in roots]
    return {spelled[roots[place]]: float(scores[place]) for place in np.argsort(-scores, kind="stable")}
