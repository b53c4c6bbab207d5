"""What the code should say of each sampled text: its detail, and its topic."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from gistbit.hashing.encoder import unit
from gistbit.hashing.projections import centred, principal

TOPIC_SHARE = 0.25  # of the bits. More helps to find the same subject, and hurts to find the same question.
NEIGHBOURS = 20
HOPS = 6
SELF_WEIGHT = 0.25
WHITENING = 0.5  # of the detail: at 0 its bits repeat the topic, at 1 they amplify noise


@dataclass(frozen=True)
class Targets:
    topic: NDArray[np.float32]
    detail: NDArray[np.float32]


def averaged_over_neighbours(view: NDArray[np.float32]) -> NDArray[np.float32]:
    """Diffuse over the symmetric nearest-neighbour graph, which draws each text towards its topic."""
    view = unit(principal(view, 256))
    size, vectors = len(view), torch.from_numpy(view)
    nearest = torch.cat(
        [(block @ vectors.T).topk(min(NEIGHBOURS + 1, size)).indices for block in torch.split(vectors, 1_024)]
    )
    rows = np.repeat(np.arange(size), nearest.shape[1])
    graph = sparse.csr_array((np.ones(len(rows), np.float32), (rows, nearest.numpy().ravel())), (size, size))
    graph = graph.maximum(graph.T)
    averaged = view
    for _ in range(HOPS):
        averaged = unit(graph @ averaged)
    return unit(centred(averaged) + SELF_WEIGHT * view)


def make_targets(detail_view: NDArray[np.float32], topic_view: NDArray[np.float32], bits: int) -> Targets:
    topic_bits = int(bits * TOPIC_SHARE)
    topic = averaged_over_neighbours(topic_view)
    detail = principal(detail_view, bits - topic_bits)
    detail /= np.maximum(detail.std(axis=0), 1e-3) ** WHITENING
    return Targets(unit(principal(topic, topic_bits)), unit(detail))
