"""Linear maps that a fit needs: fewer dimensions, and a rotation that suits rounding to bits."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from gistbit.hashing.encoder import unit

ROTATION_STEPS = 60
ROTATION_SAMPLE = 10_000


def centred(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return unit(vectors - vectors.mean(axis=0))


def main_axes(vectors: NDArray[np.float32], dimensions: int) -> NDArray[np.float32]:
    axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64)).eigenvectors[:, ::-1]
    return axes[:, :dimensions].astype(np.float32)


def principal(vectors: NDArray[np.float32], dimensions: int) -> NDArray[np.float32]:
    """Principal components, padded with zeros where the vectors have fewer dimensions than asked for."""
    vectors = vectors - vectors.mean(axis=0)
    axes = main_axes(vectors, dimensions)
    return np.pad(vectors @ axes, ((0, 0), (0, dimensions - axes.shape[1])))


def lsa(counts: sparse.csr_array, dimensions: int, seed: int) -> NDArray[np.float32]:
    """A vector for each column, such that `counts @ vectors` is the latent semantic analysis of TF-IDF."""
    vectors = np.zeros((counts.shape[1], dimensions), np.float32)
    if counts.nnz:
        tfidf = TfidfTransformer()
        axes = randomized_svd(tfidf.fit_transform(counts), dimensions, n_iter=3, random_state=seed)[2].T
        vectors[:, : axes.shape[1]] = axes * tfidf.idf_[:, None]
    return vectors


def quantizing_rotation(vectors: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    """Iterative quantization (Gong and Lazebnik, 2011): turn centred vectors towards the cube's corners."""
    dimensions = vectors.shape[1]
    rotation = np.linalg.qr(rng.standard_normal((dimensions, dimensions))).Q.astype(np.float32)
    vectors = vectors[:ROTATION_SAMPLE]
    for _ in range(ROTATION_STEPS):
        left, _, right = np.linalg.svd(vectors.T @ np.sign(vectors @ rotation))
        rotation = left @ right
    return rotation
