"""Let the texts of one file show what each label means in it, and then score any number of them alike."""

import numpy as np
from scipy import linalg

from gistbit.analysis.features import Features, Linear, Matrix, softmax
from gistbit.analysis.phrases import TfIdf

FULL_EVIDENCE = 400  # texts for each label
ROUNDS = 4
SHARPNESS = 54.0  # from a score to a label's share of a text
CENTRE_WEIGHT = 4.0  # beside the name's 1
SIZE_WEIGHT = 2.5  # without it, the other labels would divide a file on one subject among themselves
_DOUBT = 10  # texts that each centre is shrunk by
TEXTS_PER_NEIGHBOUR = 25  # for each label
NEIGHBOURS = 10
NEAR = 0.25  # the cosine at which a neighbour starts to count
HOPS = 5
SHARE_WEIGHT = 0.3  # a student learns the scores and this much of their softmax, which stresses the winner
DENSE_WEIGHT = 2.0
RIDGE = 1.5


def refined(vectors: Matrix, scores: Matrix) -> Matrix:
    """`scores` are the cosines of the texts' vectors with the labels'."""
    per_label = len(scores) / scores.shape[1]
    scores = _towards_centres(vectors, scores, min(per_label / FULL_EVIDENCE, 1) ** 0.5)
    count = min(int(per_label / TEXTS_PER_NEIGHBOUR), NEIGHBOURS)
    return _among_neighbours(vectors, scores, count) if count else scores


def _towards_centres(vectors: Matrix, named: Matrix, evidence: float) -> Matrix:
    """Soft k-means that starts from the names and stays tied to them. A text is not in its own centres."""
    vectors, scores = vectors - vectors.sum(axis=0) / (len(vectors) + _DOUBT), named
    squares = np.vecdot(vectors, vectors)[:, None]
    for _ in range(ROUNDS):
        sizes = (shares := softmax(SHARPNESS * scores)).sum(axis=0)
        parts = shares / (sizes + _DOUBT)
        dots = vectors @ (centres := parts.T @ vectors).T
        lengths = np.vecdot(centres, centres) - 2 * parts * dots + parts**2 * squares
        nearness = dots - parts * squares - lengths / 2
        scores = named + evidence * (CENTRE_WEIGHT * nearness + SIZE_WEIGHT * np.log1p(sizes) / SHARPNESS)
    return scores


def _among_neighbours(vectors: Matrix, own: Matrix, count: int) -> Matrix:
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    nearest = cosines.argpartition(-count, axis=1)[:, -count:]
    weights, scores = np.maximum(np.take_along_axis(cosines, nearest, axis=1) - NEAR, 0), own
    total = 1 + weights.sum(axis=1, keepdims=True)
    for _ in range(HOPS):
        scores = (own + np.einsum("tn,tnl->tl", weights, scores[nearest])) / total
    return scores


def student(features: Features, scores: Matrix) -> Linear:
    """Ridge regression of a sample's scores. It has fewer texts than features, so the dual is solved."""
    tfidf = TfIdf.fit(features.phrases, len(features), scores.shape[1])
    phrases, centre = tfidf.vectors(features.phrases, len(features)), features.dense.mean(axis=0)
    dense = features.dense - centre
    wanted = scores - scores.mean(axis=1, keepdims=True) + SHARE_WEIGHT * softmax(SHARPNESS / 3 * scores)
    scale = DENSE_WEIGHT / max(float(np.vecdot(dense, dense).mean()), 1e-6)
    kernel = (phrases @ phrases.T).toarray() + scale * dense @ dense.T
    kernel[np.diag_indices_from(kernel)] += RIDGE
    duals = linalg.solve(kernel, wanted - wanted.mean(axis=0), assume_a="pos", overwrite_a=True)
    of_dense = scale * dense.T @ duals
    return Linear(tfidf, wanted.mean(axis=0) - centre @ of_dense, phrases.T @ duals, of_dense)
