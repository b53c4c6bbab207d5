"""What the code should say of each sampled text: its detail, and its topic."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from gistbit.hashing.device import on_device
from gistbit.hashing.encoder import unit
from gistbit.hashing.projections import centred, principal

TOPIC_DIMENSIONS = 64  # of the last layer's, and at most half; the rest are the detail's
NEIGHBOURS = 7
HOPS = 18  # many steps among few neighbours follow a subject further than few among many
WHITENING = 0.3  # of the detail: at 0 it repeats the topic, at 1 it amplifies noise
UNLABELLED = -1
CLASS_WEIGHT = 2.0


@dataclass(frozen=True)
class Targets:
    topic: NDArray[np.float32]
    detail: NDArray[np.float32]
    classes: NDArray[np.int64]  # from 0, or UNLABELLED


def averaged_over_neighbours(view: NDArray[np.float32], dimensions: int, hops: int) -> NDArray[np.float32]:
    """Diffuse over the symmetric nearest-neighbour graph, which draws each text towards its topic."""
    view = unit(principal(view, dimensions))
    size, vectors = len(view), on_device(view)
    nearest = torch.cat(
        [(block @ vectors.T).topk(min(NEIGHBOURS + 1, size)).indices for block in torch.split(vectors, 512)]
    ).numpy(force=True)
    rows = np.repeat(np.arange(size), nearest.shape[1])
    graph = sparse.csr_array((np.ones(len(rows), np.float32), (rows, nearest.ravel())), (size, size))
    graph = graph.maximum(graph.T)
    graph = (graph * graph.sum(axis=1) ** -0.5).tocsr()  # a text that is near to many says less
    averaged = view
    for _ in range(hops):
        averaged = unit(graph @ averaged)
    return unit(centred(averaged) + 0.1 * view)


def make_targets(
    detail_view: NDArray[np.float32],
    topic_view: NDArray[np.float32],
    classes: NDArray[np.int64],
    bits: int,
    evidence: float,
) -> Targets:
    """`evidence`, up to 1, is how well the texts show their subjects."""
    topic_size, hops = min(TOPIC_DIMENSIONS, bits // 2), max(round(HOPS * evidence), 2)
    topic = unit(principal(averaged_over_neighbours(topic_view, 256, hops), topic_size))
    detail = principal(detail_view, bits - topic_size)
    detail /= np.maximum(detail.std(axis=0), 1e-3) ** WHITENING
    return Targets(_drawn_to_classes(topic, classes), unit(detail), classes)


def _drawn_to_classes(topic: NDArray[np.float32], classes: NDArray[np.int64]) -> NDArray[np.float32]:
    """Each class gets a direction near its texts' mean, and as far from the others' as there is room for."""
    if not (is_labelled := classes != UNLABELLED).any():
        return topic
    sums = np.zeros((classes.max() + 1, topic.shape[1]), np.float32)
    np.add.at(sums, classes[is_labelled], topic[is_labelled])
    left, _, right = np.linalg.svd(unit(sums), full_matrices=False)
    return unit(topic + CLASS_WEIGHT * unit(left @ right)[classes] * is_labelled[:, None])
