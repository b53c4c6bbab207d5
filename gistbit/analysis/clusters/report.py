"""Clusters as one HTML page, with a map of a sample."""

import colorsys
from typing import TYPE_CHECKING

import numpy as np
from sklearn.manifold import TSNE

from gistbit import progress
from gistbit.evaluation.pages import render_page
from gistbit.hashing.codes import signs
from gistbit.hashing.encoder import unit
from gistbit.hashing.projections import principal

if TYPE_CHECKING:
    from gistbit.analysis.clusters import Clustering

POINTS = 2_000
SIZE = 1_000, 640
MARGIN = 30


def _colour(number: int) -> str:
    """Hues a golden angle apart, so that clusters of like size differ most."""
    parts = colorsys.hls_to_rgb(number * 0.381966 % 1, (0.34, 0.44, 0.26)[number % 3], 0.7)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def render(clustering: "Clustering") -> str:
    corpus = clustering.corpus
    rows = corpus.shuffled[:POINTS]
    vectors = unit(principal(signs(corpus.codes[rows]), 32))
    numbers = np.array([clustering.numbers[row] for row in rows])
    with progress.step("Drawing the map"):
        drawer = TSNE(perplexity=min(30, len(rows) / 3), max_iter=500, random_state=0)
        places = drawer.fit_transform(vectors) if len(rows) > 10 else vectors[:, :2]
    places = (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(1e-6)
    places = (MARGIN + places * (np.array(SIZE) - 2 * MARGIN)).round(1)
    middles = {
        number: np.median(places[numbers == number], axis=0).tolist()
        for number in np.unique(numbers).tolist()
    }
    points = list(zip(places.tolist(), numbers.tolist(), corpus.texts(rows), strict=True))
    values = {
        "name": corpus.index.name,
        "points": points,
        "middles": middles,
        "size": SIZE,
        "colour": _colour,
    }
    return render_page("analysis/clusters/report.html", clustering=clustering, **values)
