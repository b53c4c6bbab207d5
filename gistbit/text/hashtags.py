"""The words of a hashtag."""

import math

from gistbit.text.spelling import Speller

MAX_TAG = 60  # letters


def split_hashtag(tag: str, speller: Speller) -> list[str]:
    """The likeliest known words that were run together, or else the tag itself."""
    if (size := len(tag)) > MAX_TAG:
        return [tag]
    cuts = [(start, end) for end in range(size + 1) for start in range(end - 1) if end - start < size]
    weights = speller.weigh_parts([tag[start:end] for start, end in cuts]).tolist()
    best: dict[int, tuple[float, list[str]]] = {0: (0, [])}
    for (start, end), weight in zip(cuts, weights, strict=True):
        if start in best and weight:
            cost, parts = best[start]
            longer = cost - math.log(weight / speller.total_weight), [*parts, tag[start:end]]
            best[end] = min(best.get(end, longer), longer)
    return best[size][1] if size in best else [tag]
