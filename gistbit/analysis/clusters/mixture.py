"""Cluster codes: k-means on their main axes, refined as a mixture whose clusters may differ in size.

The codes are not centred again: a cluster that holds most of them would be left as noise around zero.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances, silhouette_score

from gistbit.analysis.features import Matrix, softmax
from gistbit.hashing.codes import Codes, signs
from gistbit.hashing.encoder import unit
from gistbit.hashing.projections import main_axes

DIMENSIONS = range(8, 64)  # two for each cluster. The further axes hold detail, which blurs a subject.
STARTS = 20  # fewer for many clusters
CONCENTRATION = 15.0
ROUNDS = 30
JUDGED = 4_000  # codes on which the number of clusters is chosen
MOST_FOUND = 200
LEAST_SIZE = 10  # on average, of the clusters that are tried
_BLOCK = 20_000


@dataclass(frozen=True)
class Mixture:
    axes: Matrix
    centres: Matrix
    log_sizes: Matrix

    def assign(self, codes: Codes) -> NDArray[np.intp]:
        blocks = (signs(codes[start : start + _BLOCK]) for start in range(0, len(codes), _BLOCK))
        return np.concatenate([self._scores(unit(one @ self.axes)).argmax(axis=1) for one in blocks])

    def _scores(self, points: Matrix) -> Matrix:
        return np.asarray(CONCENTRATION * points @ self.centres.T + self.log_sizes)


def fit_mixture(codes: Codes, k: int, seed: int) -> Mixture:
    """Expectation and maximisation stop before a cluster would be left empty."""
    axes = main_axes(vectors := signs(codes), int(np.clip(2 * k, DIMENSIONS.start, DIMENSIONS.stop)))
    points = unit(vectors @ axes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # of equal codes
        starts = int(np.clip(600 // k, 1, STARTS))
        means = KMeans(k, n_init=starts, random_state=seed).fit(points).cluster_centers_
    mixture = Mixture(axes, unit(means), np.zeros(k, np.float32))
    shares = softmax(mixture._scores(points))
    for _ in range(ROUNDS):
        better = Mixture(axes, unit(shares.T @ points), np.log(shares.sum(axis=0) + 1e-6))
        shares = softmax(better._scores(points))
        if len(np.unique(shares.argmax(axis=1))) < k:
            break
        mixture = better
    return mixture


def best_count(codes: Codes, most: int = MOST_FOUND, least_size: int = LEAST_SIZE) -> int:
    """The cut of Ward's tree with the best silhouette."""
    points = unit((vectors := signs(codes[:JUDGED])) @ main_axes(vectors, 48))
    most = min(most, len(points) // least_size)
    if most < 2:
        return 2
    tree, distances = linkage(points, "ward"), pairwise_distances(points, metric="cosine")
    scores = {2: 0.0}
    for k in np.unique(np.geomspace(2, most, 24).round().astype(int)).tolist():
        clusters = fcluster(tree, k, "maxclust") - 1
        for _ in range(5):
            clusters = (points @ unit(np.eye(k, dtype=np.float32)[clusters].T @ points).T).argmax(axis=1)
        if len(set(clusters)) == k:
            scores[k] = silhouette_score(distances, clusters, metric="precomputed")
    return max(scores, key=scores.__getitem__)
