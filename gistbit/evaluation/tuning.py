"""Find the code's weight in `hybrid`, on a half of the queries. The other half is left to score it."""

from collections.abc import Callable, Sequence

from xxhash import xxh3_64_intdigest

from gistbit import progress
from gistbit.errors import InputError
from gistbit.evaluation import metrics
from gistbit.evaluation.qrels import Judge
from gistbit.ingest.queries import Question
from gistbit.search_templates.hits import Results
from gistbit.settings import EVEN_WEIGHT
from gistbit.text.normalize import node_name

WEIGHTS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)
MIN_QUERIES = 20
MAX_TUNING = 500  # more would hardly move one number


def split(questions: Sequence[Question]) -> tuple[list[Question], list[Question]]:
    """Those to tune on, and the rest. It goes by the text, so a query that is repeated stays on one side."""
    texts = sorted(
        {node_name(one.text) for one in questions}, key=lambda text: xxh3_64_intdigest(text.encode())
    )
    if len(texts) < MIN_QUERIES:
        raise InputError(
            f"Tuning needs {MIN_QUERIES} different queries with a relevant document, not {len(texts)}."
        )
    tuning = set(texts[: min(len(texts) // 2, MAX_TUNING)])
    return (
        [one for one in questions if node_name(one.text) in tuning],
        [one for one in questions if node_name(one.text) not in tuning],
    )


def best_weight(
    search: Callable[[str, int, float], Results], questions: Sequence[Question], judge: Judge
) -> float:
    """Of equals, the nearest to the default."""
    relevant, means = list(map(judge.relevant, questions)), {}
    with progress.step("Tuning the weight", len(WEIGHTS) * len(questions)) as advance:
        for weight in sorted(WEIGHTS, key=lambda weight: abs(weight - EVEN_WEIGHT)):
            gains = [judge.gains(one, search(one.text, metrics.TOP, weight)) for one in questions]
            means[weight] = round(metrics.score(gains, relevant)[metrics.MAIN].mean(), 9)
            advance(len(questions))
    return max(means, key=means.__getitem__)
