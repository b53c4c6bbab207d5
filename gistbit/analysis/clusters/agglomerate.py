"""Cluster sparse vectors by cosine: agglomeratively on a few, and then by the nearest centre."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize

JOINED = 4_000  # rows: the tree takes their square in memory
ROUNDS = 20


def centres_of(vectors: sparse.csr_array, k: int) -> sparse.csr_array:
    """The rows are of unit length, and in random order. The linkage is Ward's: others make a giant."""
    first = vectors[:JOINED]
    distances = squareform(np.sqrt(np.maximum(2 - 2 * (first @ first.T).toarray(), 0)), checks=False)
    centres = _centres(first, fcluster(linkage(distances, "ward"), k, "maxclust") - 1)
    for _ in range(ROUNDS):
        centres = _centres(vectors, nearest(vectors, centres))
    return centres


def nearest(vectors: sparse.csr_array, centres: sparse.csr_array) -> NDArray[np.intp]:
    return np.asarray((vectors @ centres.T).toarray().argmax(axis=1))


def _centres(vectors: sparse.csr_array, clusters: NDArray[np.intp]) -> sparse.csr_array:
    members = sparse.csr_array((np.ones(len(clusters), np.float32), (clusters, np.arange(len(clusters)))))
    return normalize(members @ vectors)
