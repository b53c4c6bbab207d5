"""Fit a model to a sample of a corpus."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gistbit import progress
from gistbit.hashing import lesson
from gistbit.hashing.cells import Cells
from gistbit.hashing.codes import Codes, signs
from gistbit.hashing.features import Features
from gistbit.hashing.targets import make_targets
from gistbit.hashing.teacher import Teacher
from gistbit.hashing.train import UNLABELLED, train
from gistbit.kb.compile import compile_graph
from gistbit.kb.glosses import gloss
from gistbit.kb.learn import learn
from gistbit.kb.packed import PackedGraph
from gistbit.model.model import Model, encoder_inputs
from gistbit.model.statistics import TermStatistics
from gistbit.settings import FitOptions
from gistbit.text.segment import segment

TRAINING_SAMPLE = 30_000  # the teacher's time grows with it; a fifth as many cost about a point of precision
MAX_CLASSES = 2_000
MATCHING_SHARE = 0.01  # of random pairs of texts, those that count as a match
MAX_RADIUS = 3 / 8  # of the bits; chance brings no 256-bit codes that close
_BATCH = 5_000


def fit(
    texts: Sequence[str], labels: Sequence[str], corpus_size: int, options: FitOptions, known: PackedGraph
) -> tuple[Model, PackedGraph]:
    """`texts` are in random order. A label of "" is none. The graph is `known` with what the texts taught."""
    teacher = Teacher(options.teacher) if options.teacher else None
    with progress.step("Building the knowledge graph"):
        words = segment(texts)
        graph = learn(known, words)
        enricher = compile_graph(graph)

    training = texts[:TRAINING_SAMPLE]
    enriched = enricher.enrich(training)
    glossed = gloss(enricher, enriched)
    inputs = encoder_inputs(enriched, glossed)
    features = Features.fit(inputs, teacher.tokenizer if teacher else None)
    counts = features.counts(inputs)
    topics = enricher.conceptualizer.topics
    knowledge = features.knowledge(lambda nodes: topics.at(topics.of_node[nodes]))
    if teacher:
        taught = lesson.from_teacher(
            counts, features, knowledge, teacher, glossed.spelled_out(training), options.seed
        )
    else:
        taught = lesson.from_corpus(counts, features, knowledge, options.seed)
    with progress.step("Finding topics"):
        targets = make_targets(taught.detail_view, taught.topic_view, options.bits)
    classes = _classes(labels[:TRAINING_SAMPLE], taught.counts.shape[0])
    encoder = train(taught.counts, taught.table, targets, classes, options.seed)

    with progress.step("Dividing the codes into cells"):
        batches = (enricher.enrich(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH))
        codes = np.concatenate(
            [
                encoder.encode(features.counts(encoder_inputs(batch, gloss(enricher, batch))))
                for batch in batches
            ]
        )
        cells = Cells.fit(codes, corpus_size, options.seed)
    return Model(
        enricher, features, encoder, cells, TermStatistics.fit(words, corpus_size), _radius(codes)
    ), graph


def _classes(labels: Sequence[str], examples: int) -> NDArray[np.int64]:
    """A class of one teaches nothing."""
    sizes = Counter(filter(None, labels)).most_common(MAX_CLASSES)
    numbers = {label: number for number, (label, size) in enumerate(sizes) if size > 1}
    return np.array(
        [numbers.get(label, UNLABELLED) for label in labels] + [UNLABELLED] * (examples - len(labels))
    )


def _radius(codes: Codes) -> int:
    """The distance that holds MATCHING_SHARE of all pairs or, in a small corpus, ten texts for each."""
    vectors = signs(codes[:2_000])
    bits = vectors.shape[1]
    share = min(max(MATCHING_SHARE, 10 / len(vectors)), 1)
    distance = np.quantile((bits - vectors @ vectors.T) / 2, share) if share < 1 else bits
    return int(min(distance, MAX_RADIUS * bits))
