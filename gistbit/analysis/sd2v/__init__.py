"""Searches that are re-ranked or expanded by joint vectors of words, concepts and documents."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from opensearchpy import AuthorizationException

from gistbit.analysis.arguments import opened
from gistbit.analysis.sd2v.expansion import expanded
from gistbit.analysis.sd2v.tokens import Tokens
from gistbit.analysis.sd2v.vectors import JointVectors
from gistbit.errors import InputError, ModelError
from gistbit.files import tensors
from gistbit.index import Index
from gistbit.ingest import fitting
from gistbit.progress import notices
from gistbit.search_templates.hits import Hit, Results
from gistbit.search_templates.options import Options
from gistbit.search_templates.request import Opened
from gistbit.search_templates.templates import Mode
from gistbit.settings import Expansion, Vectors, chosen
from gistbit.store import models
from gistbit.store.failures import explained
from gistbit.store.patience import patient

SAMPLE = 100_000  # texts
SAMPLE_CHARACTERS = 6_000_000
WINDOW = 50  # hits that are re-ranked
WEIGHT = 0.35  # of the cosine, beside the search's own score


class JointSearch:
    """Wraps an index's searches. The vectors are trained at first use, and stored beside its model."""

    def __init__(self, index: Index | str, vectors: str = Vectors.SD2V) -> None:
        self.index = opened(index)
        self.kind = chosen(Vectors, vectors, "kind of vectors")
        self._loaded: tuple[str, JointVectors] | None = None

    def search(
        self,
        text: str,
        k: int = 10,
        mode: str = Mode.HYBRID,
        *,
        rerank: bool = True,
        expand: str | None = None,
        **options: Any,
    ) -> Results:
        """As `Index.search`. `expand` adds the nearest `words`, `concepts` or `both` to the query."""
        offset, state = Options(mode, k, **options).offset, self.index.opened
        options = self.expanded(text, mode, expand, options)
        page = {"k": max(offset + k, WINDOW), "offset": 0} if rerank else {"k": k}
        (found,) = self.index.search_many([text], **options | page | {"mode": mode})
        return replace(found, hits=self._reranked(found, state)[offset : offset + k]) if rerank else found

    def expanded(self, text: str, mode: str, expand: str | None, options: dict[str, Any]) -> dict[str, Any]:
        """The options of the search, with the expanded query as its `lexical`."""
        if not expand:
            return options
        by, state = chosen(Expansion, expand, "expansion"), self.index.opened
        if options.get("lexical") or mode == Mode.HASH:
            raise InputError("Expansion takes the place of the word query, so not with `hash` or `lexical`.")
        return options | {"lexical": expanded(text, by, self._vectors(state), state), "is_expanded": True}

    def ways(self, mode: str = Mode.BM25) -> dict[str, Callable[[str, int], Results]]:
        """Rows for `evaluation.compare`."""
        return {
            f"{mode}+{self.kind}-rerank": partial(self.search, mode=mode),
            f"{mode}+{self.kind}-expand": partial(
                self.search, mode=mode, rerank=False, expand=Expansion.BOTH
            ),
        }

    def _reranked(self, found: Results, state: Opened) -> list[Hit]:
        """Hits past the window keep their order, below it."""
        if not found:
            return []
        texts = [found.query, *(state.entry.meta.text_of(hit.source) for hit in found[:WINDOW])]
        query, *vectors = self._vectors(state).infer(Tokens.of(texts, state.model.enricher))
        cosines = np.pad((np.array(vectors) @ query).clip(0), (0, len(found) - len(vectors)))
        own = np.array([hit.score for hit in found])
        scores = (1 - WEIGHT) * own / (own.max() or 1) + WEIGHT * cosines
        return [
            replace(found[place], score=scores.item(place)) for place in np.argsort(-scores, kind="stable")
        ]

    def _vectors(self, state: Opened) -> JointVectors:
        if not (loaded := self._loaded) or loaded[0] != state.entry.meta.model:
            with explained(self.index.client):
                self._loaded = loaded = state.entry.meta.model, self._load(state)
        return loaded[1]

    def _load(self, state: Opened) -> JointVectors:
        client, meta = patient(self.index.client), state.entry.meta
        with suppress(ModelError):  # there are none yet, or they have another format
            return tensors.loads(JointVectors, models.load_extra(client, meta.model, self.kind))
        from gistbit.analysis.sd2v.train import train  # torch

        size = SAMPLE_CHARACTERS / np.mean(list(map(len, fitting.glance(client, state.entry).texts)))
        texts = fitting.drawn(client, state.entry, min(SAMPLE, int(size)), 0).texts
        vectors = train(texts, state.model, regularized=self.kind == Vectors.SD2VR)
        try:
            models.save_extra(client, meta.name, meta.model, self.kind, tensors.dumps(vectors))
        except AuthorizationException:
            notices.warning("You may not store the vectors in the cluster, so only this machine has them.")
        return vectors
