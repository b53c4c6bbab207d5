"""What the auto-encoders train on: counts, a starting table, and views of each text to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.hashing.autoencoder import WIDTH
from gistbit.hashing.encoder import unit
from gistbit.hashing.features import Features
from gistbit.hashing.projections import centred, lsa, main_axes, principal
from gistbit.hashing.targets import HOPS, averaged_over_neighbours
from gistbit.hashing.teacher import Teacher
from gistbit.text.stem import STOP_WORDS

# In the topic view, beside the teacher's 1. More of these helps jargon (programming) and hurts news.
STATIC_WEIGHT = 0.45
LSA_WEIGHT = 0.4
LSA_DIMENSIONS = 64
KNOWLEDGE_WEIGHT = 0.44  # of the graph's topics. More helps news, and hurts texts that name few things.
FULL_KNOWLEDGE = 3.5  # a text with less weight of concepts and related terms than this counts for less
# With no teacher, beside the stems' 1: concepts and related terms in LSA, and the graph's topics.
LATENT_KNOWLEDGE = 0.35
KNOWLEDGE_ALONE = 0.8
ROW_LENGTH = 4.0  # against the learning rate, this sets how far training moves a word
STOP_WEIGHT = 0.2
RARE_WEIGHT = 0.3  # of the random vector of a word too rare to learn, with no teacher
MIN_EXAMPLES = 4_000


@dataclass(frozen=True)
class Lesson:
    """Rows are the texts, then single pieces up to MIN_EXAMPLES.

    Trained on a handful of texts alone, the encoder would map everything else onto those few.
    """

    counts: sparse.csr_array
    table: NDArray[np.float32]
    detail_view: NDArray[np.float32]
    topic_view: NDArray[np.float32]
    vectors: NDArray[np.float32]  # the teacher's own


def _padding(
    counts: sparse.csr_array, pieces: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], sparse.csr_array]:
    chosen = rng.permutation(pieces)[: max(MIN_EXAMPLES - counts.shape[0], 0)]
    return chosen, sparse.vstack(
        [counts, sparse.eye_array(counts.shape[1], dtype=np.float32, format="csr")[chosen]]
    )


def _view(of_texts: NDArray[np.float32], of_pieces: NDArray[np.float32]) -> NDArray[np.float32]:
    """Centre the texts apart, or the first lesson would be that texts are not pieces."""
    centre = of_texts.sum(axis=0) / (len(of_texts) + 10)  # shrunk: the mean of one text is that text
    return unit(np.vstack([of_texts - centre, of_pieces]))


def _telling(
    counts: sparse.csr_array, knowledge: NDArray[np.float32], view: NDArray[np.float32], strictness: int
) -> NDArray[np.float32]:
    """The topics of concepts and related terms, weighted by how well each marks one subject of this corpus.

    `football team` keeps to one neighbourhood of the news. `software` is all over a programmers' forum.
    """
    mass = counts.sum(axis=0)
    columns = np.flatnonzero(knowledge.any(axis=1))
    sums = counts[:, columns].T @ averaged_over_neighbours(view[: counts.shape[0]], 128, HOPS)
    purity = np.zeros(len(mass), np.float32)
    purity[columns] = np.linalg.norm(sums, axis=1) / (mass[columns] + 5)
    idf = np.log((counts.shape[0] + 1) / (mass + 1)).clip(0)
    return np.asarray(
        knowledge * (idf * (purity / max(purity.max(), 1e-6)) ** strictness)[:, None], np.float32
    )


def from_teacher(
    counts: sparse.csr_array,
    features: Features,
    knowledge: NDArray[np.float32],
    teacher: Teacher,
    texts: Sequence[str],
    seed: int,
) -> Lesson:
    """Pieces start as the teacher sees them, so a query word that the corpus lacks still means something."""
    piece_vectors = teacher.piece_vectors(features.pieces)
    pieces = centred(piece_vectors)
    table = np.zeros((features.size, WIDTH), np.float32)
    table[: len(features.pieces)] = ROW_LENGTH * unit(principal(pieces, WIDTH))
    for row, id in enumerate(features.pieces.tolist()):
        piece = teacher.tokenizer.id_to_token(id) or ""
        if piece.lstrip("▁Ġ").lower() in STOP_WORDS or not any(map(str.isalnum, piece)):
            table[row] *= STOP_WEIGHT
    chosen, padded = _padding(counts, len(features.pieces), np.random.default_rng(seed))
    stems = counts[:, len(features.pieces) : len(features.pieces) + len(features.stems)]
    latent = _view(
        unit(stems @ lsa(stems, LSA_DIMENSIONS, seed)), np.zeros((len(chosen), LSA_DIMENSIONS), np.float32)
    )
    static = _view(unit(counts @ table), table[chosen])
    vectors = unit(teacher.encode(texts))
    detail = _view(vectors, pieces[chosen])
    topic = np.hstack([detail, STATIC_WEIGHT * static, LSA_WEIGHT * latent])
    known = _view(
        unit(counts @ _telling(counts, knowledge, topic, strictness=6)),
        np.zeros((len(chosen), knowledge.shape[1]), np.float32),
    )
    known *= np.minimum(padded @ knowledge.any(axis=1) / FULL_KNOWLEDGE, 1)[:, None]
    topic = np.hstack([topic, KNOWLEDGE_WEIGHT * known])
    return Lesson(padded, table, detail, topic, np.vstack([vectors, piece_vectors[chosen]]))


def from_corpus(
    counts: sparse.csr_array, features: Features, knowledge: NDArray[np.float32], seed: int
) -> Lesson:
    """With no teacher, meaning comes from the graph's topics and a latent semantic analysis of the texts."""
    rng, pieces = np.random.default_rng(seed), len(features.pieces)
    weights = np.full(features.size - pieces, LATENT_KNOWLEDGE, np.float32)
    weights[: len(features.stems)] = 1
    learned = lsa((counts[:, pieces:] * weights).tocsr(), WIDTH, seed) * weights[:, None]
    typical = np.linalg.norm(learned, axis=1).mean() if len(learned) else 1
    rare = RARE_WEIGHT * unit(rng.standard_normal((pieces, WIDTH), np.float32))
    table = ROW_LENGTH * np.vstack([rare, learned / typical])
    if knowledge.any():
        latent = counts @ table
        first_view = np.hstack([centred(latent), centred(unit(counts @ knowledge))])
        known = _telling(counts, knowledge, first_view, strictness=2)
        known *= KNOWLEDGE_ALONE * np.linalg.norm(latent) / max(np.linalg.norm(counts @ known), 1e-6)
        both = np.hstack([table, known])
        # The rows of rare words are among the examples, or a small corpus would leave them no room.
        table = both @ main_axes(np.vstack([counts @ both, both[:pieces]]), WIDTH)
    chosen, padded = _padding(counts, pieces, rng)
    view = _view(unit(counts @ table), table[chosen])
    return Lesson(padded, table, view, view, view[:, :0])
