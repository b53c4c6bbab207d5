"""What a search needs to know of a query's text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gistbit.errors import InputError
from gistbit.files.rows import MAX_QUERY
from gistbit.hashing.codes import Codes
from gistbit.kb.homonyms import Homonym, find_homonyms
from gistbit.kb.wordings import Choice, find_choices
from gistbit.model.model import Model
from gistbit.search_templates.options import Options
from gistbit.search_templates.templates import Mode
from gistbit.text.normalize import mend
from gistbit.text.segment import split


@dataclass
class Query:
    """What the search's mode and options have no use for is left at its default."""

    text: str
    code: Codes
    unrounded: NDArray[np.float32]
    concepts: Sequence[str] = ()
    related: Sequence[str] = ()
    choices: Sequence[Choice] = ()
    homonyms: Sequence[Homonym] = ()
    idf_sum: float = 0
    has_known_word: bool = False
    has_sure_word: bool = False  # one that is known as it was typed

    @cached_property
    def words(self) -> list[str]:
        return split(self.text)

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()


def read_queries(texts: Sequence[str], model: Model, options: Options) -> list[Query]:
    for text in texts:
        if not isinstance(text, str) or len(text) > MAX_QUERY:
            raise InputError(f"A query must be a string of at most {MAX_QUERY:,} characters.")
    texts = [mend(text) for text in texts]
    encoded = model.encode(texts)
    enricher, enriched = model.enricher, encoded.enriched
    queries = list(map(Query, texts, encoded.codes, encoded.unrounded))
    if options.explain:
        named = (enricher.named(bags, len(texts)) for bags in (encoded.concepts, encoded.related))
        for query, concepts, related in zip(queries, *named, strict=True):
            query.concepts, query.related = concepts, related
    if options.mode != Mode.HASH or options.highlight or options.explain:
        # `bm25` is the baseline, so it takes only the user's own synonyms.
        found = find_choices(enricher, texts, enriched, users_only=options.mode == Mode.BM25)
        for query, choices in zip(queries, found, strict=True):
            query.choices = choices
    if options.mode == Mode.HYBRID:
        for query, homonyms in zip(queries, find_homonyms(enricher, enriched), strict=True):
            query.homonyms = homonyms
    if options.mode == Mode.HYBRID or options.needs_set or any(query.choices for query in queries):
        idf_sums, known = model.statistics.measure(enriched.reading.meant)
        known[enriched.mentions.rows[enriched.senses.rows]] = True
        for query, idf_sum, is_known in zip(queries, idf_sums.tolist(), known.tolist(), strict=True):
            query.idf_sum, query.has_known_word = idf_sum, is_known
    if options.needs_set:
        reading, terms = enriched.reading, enriched.senses.rows
        sure = model.statistics.measure(reading.typed)[1]
        corrected = np.isin(reading.origins[enriched.mentions.starts[terms]], list(reading.corrections))
        sure[enriched.mentions.rows[terms[~corrected]]] = True
        for query, is_sure in zip(queries, sure.tolist(), strict=True):
            query.has_sure_word = is_sure
    return queries
