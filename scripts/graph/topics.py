"""A topic vector for each common word and each sense, from a sentence model."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from gistbit.hashing.encoder import unit
from gistbit.hashing.projections import principal
from gistbit.kb.packed import TOPIC_DIMENSIONS
from scripts.graph.models import embed
from scripts.graph.senses import Sense

WHITENING = 0.5
LEVELS = 2.5  # a standard deviation, in integer steps: finer costs megabytes and reads no more senses right
# Beside the model's vector for the word or the description, at 1:
OWN_SENSES = 0.5
COMPANIONS = 1.0
NEIGHBOURS = 0.8

Vector = NDArray[np.float32]


def _unit(vector: Vector) -> Vector:
    return unit(vector[None])[0]


def _centred(texts: list[str]) -> NDArray[np.float32]:
    vectors = embed(texts)
    return vectors - vectors.mean(axis=0)


def find_topics(
    words: list[str], senses: dict[str, list[Sense]]
) -> tuple[dict[str, NDArray[np.int8]], dict[str, NDArray[np.int8]]]:
    """By word, and by a sense's description.

    Alone, `lakers` means little to the model, so a word moves towards its senses and towards those that
    list it as related. A sense moves towards its concepts and related terms.
    """
    described = {sense.description: sense for own in senses.values() for sense in own if sense.description}
    vectors = principal(np.vstack([_centred(words), _centred(list(described))]), TOPIC_DIMENSIONS)
    vectors = unit(vectors / vectors.std(axis=0) ** WHITENING)
    of_word = dict(zip(words, vectors, strict=False))
    of_sense = dict(zip(described, vectors[len(words) :], strict=True))
    zero = np.zeros(TOPIC_DIMENSIONS, np.float32)

    companions: defaultdict[str, list[Vector]] = defaultdict(list)
    for description, sense in described.items():
        for other in sense.related:
            companions[other].append(of_sense[description])
    for word in words:
        own = (sense.weight * of_sense.get(sense.description, zero) for sense in senses.get(word, ()))
        beside = sum(companions[word], zero) / (len(companions[word]) + 1) ** 0.75
        of_word[word] = _unit(of_word[word] + OWN_SENSES * sum(own, zero) + COMPANIONS * beside)
    for description, sense in described.items():
        near = sum((of_word.get(other, zero) for other in (*sense.concepts, *sense.related)), zero)
        of_sense[description] = _unit(of_sense[description] + NEIGHBOURS * _unit(near))
    return _rounded(of_word), _rounded(of_sense)


def _rounded(vectors: dict[str, Vector]) -> dict[str, NDArray[np.int8]]:
    return {
        key: np.rint(vector * TOPIC_DIMENSIONS**0.5 * LEVELS).astype(np.int8)
        for key, vector in vectors.items()
    }
