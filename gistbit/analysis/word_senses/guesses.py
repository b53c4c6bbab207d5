"""How many senses a word has, and a first guess at each use's."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gistbit.analysis.word_senses.contexts import Contexts
from gistbit.hashing.codes import Codes, signs

MOST_FOUND = 6
LEAST_USES = 3  # of a sense, on average
APART = 0.4  # the least cosine distance of two senses
SAME_CONCEPT = 0.5  # times a distance. Not 0: the graph may know only one of the senses.


def proposed(codes: Codes, k: int | None) -> NDArray[np.intp]:
    """Clusters of the texts' codes."""
    from gistbit.analysis.clusters import mixture  # scikit-learn

    count = min(k or mixture.best_count(codes, MOST_FOUND, LEAST_USES), len(np.unique(codes, axis=0)))
    if count < 2 or (not k and len(codes) < 2 * LEAST_USES):
        return np.zeros(len(codes), np.intp)
    return np.unique(mixture.fit_mixture(codes, count, 0).assign(codes), return_inverse=True)[1]


def joined(
    guesses: NDArray[np.intp], codes: Codes, contexts: Contexts, concepts: list[str | None]
) -> NDArray[np.intp]:
    """Two with like codes or like words are subjects of one sense."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    count, size = len(concepts), contexts.words.max() + 1
    means = [signs(codes[guesses == one]).mean(axis=0) for one in range(count)]
    words = np.eye(count, size + count, size)  # each has a word of its own, so that none is empty
    np.add.at(words, (guesses[contexts.pairs[0]], contexts.pairs[1]), 1)
    distances = np.minimum(pdist(means, "cosine"), pdist(np.sqrt(words), "cosine")).clip(0)
    distances *= [SAME_CONCEPT if one and one == other else 1 for one, other in combinations(concepts, 2)]
    return np.asarray(fcluster(linkage(distances, "average"), APART, "distance")[guesses] - 1, np.intp)
