"""Fit a model to a sample of a corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit import progress
from gistbit.hashing import lesson, rounding
from gistbit.hashing.cells import NO_CELLS
from gistbit.hashing.codes import Codes, rounded, signs
from gistbit.hashing.encoder import Encoder
from gistbit.hashing.features import Features
from gistbit.hashing.kmeans import fit_cells
from gistbit.hashing.targets import UNLABELLED, make_targets
from gistbit.hashing.teacher import Teacher
from gistbit.hashing.train import train
from gistbit.hashing.transformer import NO_TRANSFORMER
from gistbit.kb.compile import compile_graph
from gistbit.kb.enrich import Enricher
from gistbit.kb.learn import learn
from gistbit.kb.packed import PackedGraph
from gistbit.model.model import Model, codes_of, prepare
from gistbit.model.parallel import map_texts
from gistbit.model.statistics import TermStatistics
from gistbit.settings import EncoderKind, FitOptions
from gistbit.text.segment import segment

GRAPH_SAMPLE = 100_000
TRAINING_SAMPLE = 30_000  # the teacher's time grows with it; a fifth as many cost about a point of precision
TRAINING_CHARACTERS = 2_400_000  # so that long texts take no longer than titles
READ_CHARACTERS = 600  # about as many of a text as the teacher reads
FULL_EVIDENCE = 3_000  # texts: fewer give too rough a picture of their subjects to lean on
MAX_CLASSES = 2_000
MATCHING_SHARE = 0.01  # of random pairs of texts, those that count as a match
MAX_RADIUS = 3 / 8  # of the bits; chance brings no 256-bit codes that close


def fit(
    texts: Sequence[str], labels: Sequence[str], corpus_size: int, options: FitOptions, known: PackedGraph
) -> tuple[Model, PackedGraph]:
    """`texts` are in random order. A label of "" is none. The graph is `known` with what the texts taught."""
    teacher = Teacher(options.teacher) if options.teacher else None
    transformer = (
        teacher.transformer() if teacher and options.encoder == EncoderKind.ACCURATE else NO_TRANSFORMER
    )
    with progress.step("Building the knowledge graph"):
        words = segment(texts[:GRAPH_SAMPLE])
        graph = learn(known, words)
        enricher = compile_graph(graph)

    lengths = np.cumsum([min(len(text), READ_CHARACTERS) for text in texts[:TRAINING_SAMPLE]])
    size = int(lengths.searchsorted(TRAINING_CHARACTERS, "right"))
    features, encoder, codes = _train(enricher, texts[:size], labels[:size], teacher, options)
    statistics = TermStatistics.fit(words, corpus_size)
    model = Model(enricher, features, encoder, transformer, NO_CELLS, statistics, _radius(codes))
    with progress.step("Dividing the codes into cells"):
        others = () if transformer else texts[size:]  # the teacher would take minutes
        codes = np.concatenate([codes, *map_texts(codes_of, others, model)])
        return replace(model, cells=fit_cells(codes, corpus_size, options.seed)), graph


def _train(
    enricher: Enricher,
    texts: Sequence[str],
    labels: Sequence[str],
    teacher: Teacher | None,
    options: FitOptions,
) -> tuple[Features, Encoder, Codes]:
    """With the codes of the texts."""
    evidence = min(len(texts) / FULL_EVIDENCE, 1)
    _, glossed, inputs = prepare(enricher, texts)
    features = Features.fit(inputs, teacher.tokenizer if teacher else None)
    topics = enricher.conceptualizer.topics
    bags = features.counts(inputs)
    counts = sparse.csr_array((bags.weights, (bags.rows, bags.ids)), (len(texts), features.size))
    knowledge = features.knowledge(lambda nodes: topics.table.at(topics.of_node[nodes]))
    if teacher:
        taught = lesson.from_teacher(
            counts, features, knowledge, teacher, glossed.spelled_out(texts), options.seed
        )
    else:
        taught = lesson.from_corpus(counts, features, knowledge, options.seed)
    with progress.step("Finding topics"):
        classes = _classes(labels, taught.counts.shape[0])
        targets = make_targets(taught.detail_view, taught.topic_view, classes, options.bits, evidence)
    encoder, outputs = train(taught.counts, taught.table, targets, options.seed)
    topic_size = targets.topic.shape[1]
    share = rounding.LEAST_TOPIC + evidence * (rounding.TOPIC_IN_DISTANCE - rounding.LEAST_TOPIC)
    if options.encoder == EncoderKind.ACCURATE:
        vectors, share = taught.vectors, rounding.LEAST_TOPIC
        encoder = rounding.with_teachers_detail(encoder, vectors, targets.detail)
        outputs[:, topic_size:] = (vectors @ encoder.teacher_weights + encoder.code_bias)[:, topic_size:]
    encoder, outputs = rounding.turned(encoder, outputs, topic_size, share, options.seed)
    return features, encoder, rounded(outputs[: len(texts)])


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
