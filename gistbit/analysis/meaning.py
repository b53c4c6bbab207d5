"""The vectors that compare a text with a label: the graph's topic, and a model's view beside it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gistbit.analysis.features import NO_PHRASES, Features, Linear, Matrix, topics_of
from gistbit.analysis.phrases import phrases_of
from gistbit.analysis.topics import Topic
from gistbit.hashing.encoder import unit
from gistbit.kb.enrich import Enricher
from gistbit.model.model import Model, prepare
from gistbit.model.parallel import in_batches, map_texts

GRAPH_WEIGHT = 0.6  # the length of its part of a vector, beside the model's 1
# A sentence model finds a lone word far from every sentence.
PROMPTS = "{}", "This text is about {}.", "A question about {}", "{} news", "the latest {} headlines"


@dataclass(frozen=True)
class Meaning:
    """`reader` is an index's model or the graph, and is fast. With none, the teacher reads every text."""

    reader: Model | Enricher | None
    teacher: Callable[[Sequence[str]], Matrix] | None = None

    def of_texts(self, texts: Sequence[str], prompts: Sequence[str] = PROMPTS[:1]) -> Matrix:
        parts = [_read(texts, self.reader).dense] if self.reader else []
        if self.teacher:
            vectors = unit(self.teacher([prompt.format(text) for prompt in prompts for text in texts]))
            parts.append(unit(vectors.reshape(len(prompts), len(texts), -1).sum(axis=0)))
        return unit(np.hstack(parts))

    def of_topics(self, topics: Sequence[Topic]) -> Matrix:
        """A name and a description count alike."""
        owners, phrases = zip(
            *((n, one) for n, topic in enumerate(topics) for one in topic.phrases), strict=True
        )
        starts = np.searchsorted(owners, np.arange(len(topics)))
        return unit(np.add.reduceat(self.of_texts(phrases, PROMPTS), starts))

    def features(self, texts: Sequence[str]) -> Features:
        """What a student reads."""
        return _read(texts, self.reader) if self.reader else Features(NO_PHRASES, self.of_texts(texts))

    def scores(self, student: Linear, texts: Sequence[str]) -> Iterator[Matrix]:
        if self.reader is None:
            return (student.scores(self.features(batch)) for batch in in_batches(texts))
        return map_texts(partial(_scores, student), texts, self.reader)


def _read(texts: Sequence[str], reader: Model | Enricher) -> Features:
    if isinstance(reader, Model):
        found = reader.encode(texts)
        enricher = reader.enricher
        enriched = found.enriched
        inputs = found.inputs
        code = [unit(found.unrounded)]
    else:
        enricher, (enriched, _, inputs), code = reader, prepare(reader, texts), []
    dense = np.hstack([GRAPH_WEIGHT * topics_of(enricher, enriched), *code])
    return Features(phrases_of(enricher, enriched, inputs), dense)


def _scores(student: Linear, texts: Sequence[str], reader: Model | Enricher) -> Matrix:
    return student.scores(_read(texts, reader))
