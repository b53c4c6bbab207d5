"""How far a corpus has moved from the one that its model was fitted on."""

from collections.abc import Sequence

import numpy as np

from gistbit.model.model import Model

SAMPLE = 2_000
REFIT_FROM = 0.1  # about a quarter of the corpus on another subject. More of the same stays under 0.02.
GROWTH = 4  # a model learns more from more texts, and has more cells
LEAST_GROWN = 1_000


def measure(model: Model, texts: Sequence[str], corpus_size: int) -> float:
    """From 0 to 1: the share of words that are new, or of codes that lie elsewhere, beyond what chance gives.

    A new subject may bring only common words, and the codes of unknown words scatter, so it takes both.
    """
    if not texts:
        return 0.0
    encoded = model.encode(texts)
    new_words = model.statistics.novelty(encoded.enriched.reading.typed, corpus_size)
    then, now = model.cells.region_shares, model.cells.spread(encoded.codes)
    variance = then * (1 - then) * (1 / len(texts) + 1 / model.statistics.sampled)
    moved = np.abs(now - then).sum() / 2 - np.sqrt(variance.clip(0) / (2 * np.pi)).sum()
    return max(new_words, float(moved), 0.0)


def advice(model: Model, drift: float, corpus_size: int) -> str | None:
    """Why a refit is due, if it is."""
    if drift >= REFIT_FROM:
        return f"the texts have drifted by {drift:.0%} since the fit"
    if corpus_size >= max(GROWTH * (fitted := model.statistics.corpus_size), LEAST_GROWN):
        return f"it has {corpus_size:,} texts, and had {fitted:,} at the fit"
    return None
