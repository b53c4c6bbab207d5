"""Make the last layer's sign a good code: weigh topic against detail, and turn both towards the corners."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gistbit.hashing.encoder import Encoder, unit
from gistbit.hashing.projections import quantizing_rotation

# The topic's share of a similarity. More helps to find the same subject, and hurts to find the same question.
TOPIC_IN_DISTANCE = 0.65
LEAST_TOPIC = 0.25  # for a tiny corpus, and for the accurate encoder
TOPIC_IN_HYBRID = 0.15
RIDGE = 0.05


def with_teachers_detail(
    encoder: Encoder, vectors: NDArray[np.float32], detail: NDArray[np.float32]
) -> Encoder:
    """The accurate encoder: the detail, which ends the code, is a projection of the teacher's vector."""
    inputs = np.pad(vectors, ((0, 0), (0, 1)), constant_values=1)
    weights = np.pad(_regression(inputs, detail, 1e-6), ((0, 0), (encoder.bits - detail.shape[1], 0)))
    is_topic = np.arange(encoder.bits) < encoder.bits - detail.shape[1]
    return replace(
        encoder,
        code_weights=encoder.code_weights * is_topic,
        code_bias=encoder.code_bias * is_topic + weights[-1],
        teacher_weights=weights[:-1],
    )


def turned(
    encoder: Encoder, outputs: NDArray[np.float32], topic_size: int, share: float, seed: int
) -> tuple[Encoder, NDArray[np.float32]]:
    """`outputs` are the encoder's for some texts, topic first. `share` is the topic's in a distance.

    Both parts are turned together, which finds a subject better than separate bits for each. Returns the
    encoder, and what it now puts out for those texts.
    """
    mean = outputs.mean(axis=0)
    outputs = outputs - mean
    coarse, fine = (_scales(outputs, topic_size, one) for one in (share, TOPIC_IN_HYBRID))
    rotation = quantizing_rotation(unit(outputs * coarse), np.random.default_rng(seed))
    turn = coarse[:, None] * rotation
    # The bits still hold most of the detail, and a linear decoder brings it out again for `hybrid`.
    decoder = _regression(np.sign(outputs @ turn), unit(outputs * fine), RIDGE)
    encoder = replace(
        encoder,
        code_weights=encoder.code_weights @ turn,
        code_bias=(encoder.code_bias - mean) @ turn,
        teacher_weights=encoder.teacher_weights @ turn,
        bit_weights=rotation.T * (fine / coarse) @ decoder.T,
    )
    return encoder, outputs @ turn


def _scales(outputs: NDArray[np.float32], topic_size: int, share: float) -> NDArray[np.float32]:
    parts = np.hsplit(outputs, [topic_size])
    lengths = np.array([np.linalg.norm(part, axis=1).mean() for part in parts]).clip(1e-6)
    scales = np.sqrt([share, 1 - share]) / lengths
    return np.asarray(scales.repeat([part.shape[1] for part in parts]), np.float32)


def _regression(
    inputs: NDArray[np.float32], wanted: NDArray[np.float32], ridge: float
) -> NDArray[np.float32]:
    gram = (inputs.T @ inputs).astype(np.float64) + ridge * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ wanted).astype(np.float32)
