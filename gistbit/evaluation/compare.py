"""Run every mode on the same queries, and score them."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from string import ascii_lowercase
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gistbit import progress
from gistbit.errors import InputError
from gistbit.evaluation import metrics, significance, tuning
from gistbit.evaluation.baseline import Baseline, Searchable
from gistbit.evaluation.qrels import Judge
from gistbit.ingest.queries import Question
from gistbit.search_templates.hits import Hit, Results
from gistbit.search_templates.templates import Mode

TIMED_QUERIES = 200
KEPT_HITS = 3
BASELINE, WITH_BASELINE, TUNED = "baseline", "hybrid+baseline", "tuned"

Search: TypeAlias = Callable[[str, int], Results]


@dataclass(frozen=True)
class Run:
    """One mode's results, with an item for each query."""

    scores: dict[str, NDArray[np.float64]]
    first_hits: list[list[tuple[Hit, int]]]  # with their gains
    milliseconds: list[float]

    @property
    def means(self) -> dict[str, float]:
        return {metric: float(values.mean()) for metric, values in self.scores.items()}

    @property
    def latency(self) -> dict[str, float]:
        return {f"p{percent}": float(np.percentile(self.milliseconds, percent)) for percent in (50, 95)}


@dataclass(frozen=True)
class Comparison:
    questions: list[Question]
    runs: dict[str, Run]
    weight: float | None = None  # that of the run `tuned`, found on other queries than these

    @property
    def metrics(self) -> list[str]:
        return list(next(iter(self.runs.values())).scores)

    @cached_property
    def beats(self) -> dict[str, dict[str, list[str]]]:
        """By metric and mode, the modes that are significantly worse."""
        return {
            metric: significance.beats({mode: run.scores[metric] for mode, run in self.runs.items()})
            for metric in self.metrics
        }

    @property
    def letters(self) -> dict[str, str]:
        return dict(zip(self.runs, ascii_lowercase, strict=False))

    @property
    def verdict(self) -> str:
        """How the best way stands to the user's own query, or else to BM25."""
        means = {mode: run.means[metrics.MAIN] for mode, run in self.runs.items()}
        usual = BASELINE if BASELINE in means else str(Mode.BM25)
        best = max([usual, *means], key=means.__getitem__)
        leads = f"Best by {metrics.MAIN}: {best}, with {means[best]:.3f}"
        if best == usual:
            return f"{leads}."
        gap = "significant" if usual in self.beats[metrics.MAIN][best] else "not significant"
        return f"{leads} against {usual}'s {means[usual]:.3f}. The difference is {gap}."

    def marks(self, mode: str, metric: str) -> str:
        return "".join(self.letters[other] for other in self.beats[metric][mode])


def compare(
    index: Searchable,
    questions: Sequence[Question],
    judge: Judge,
    baseline: Baseline | None = None,
    tune: bool = False,
    more: Mapping[str, Search] | None = None,
) -> Comparison:
    """Queries with no relevant document are left out, as no mode could score on them. `more` are rows."""
    judged = [question for question in questions if judge.relevant(question)]
    if not judged:
        raise InputError(
            "No query has a relevant document: check that the ids, or the labels, are the same on both sides."
        )
    if left_out := len(questions) - len(judged):
        progress.notices.warning("%s queries have no relevant document, and are left out.", f"{left_out:,}")

    def hybrid(text: str, k: int, weight: float | None = None) -> Results:
        lexical = baseline.lexical(text) if baseline else None
        return index.search(text, k, Mode.HYBRID, lexical=lexical, weight=weight)

    ways: dict[str, Search] = {str(mode): partial(index.search, mode=mode) for mode in Mode}
    ways |= more or {}
    if baseline:
        judged = baseline.runnable(index, judged)
        ways |= {BASELINE: partial(baseline.search, index), WITH_BASELINE: hybrid}
    weight = None
    if tune:
        seen, judged = tuning.split(judged)
        weight = tuning.best_weight(hybrid, seen, judge)
        ways[TUNED] = partial(hybrid, weight=weight)
    with progress.step("Searching in every mode", len(judged) * len(ways)) as advance:
        runs = {name: _run(search, judged, judge, advance) for name, search in ways.items()}
    if not any(run.scores[f"recall@{metrics.DEPTH}"].any() for run in runs.values()):
        progress.notices.warning(
            "No mode found any relevant document. Was the index made with the right --id?"
        )
    _time(ways, judged[:TIMED_QUERIES], runs)
    return Comparison(judged, runs, weight)


def _run(search: Search, questions: list[Question], judge: Judge, advance: progress.Advance) -> Run:
    gains, first_hits = [], []
    for question in questions:
        hits = search(question.text, metrics.DEPTH).hits
        gains.append(judge.gains(question, hits))
        first_hits.append(list(zip(hits[:KEPT_HITS], gains[-1], strict=False)))
        advance(1)
    return Run(metrics.score(gains, list(map(judge.relevant, questions))), first_hits, [])


def _time(ways: dict[str, Search], questions: list[Question], runs: dict[str, Run]) -> None:
    """A page of ten, encoding included, on a cluster that is warm by now. The modes take turns."""
    with progress.step("Timing", len(questions)) as advance:
        for question in questions:
            for mode, run in runs.items():
                start = time.perf_counter()
                ways[mode](question.text, metrics.TOP)
                run.milliseconds.append(1_000 * (time.perf_counter() - start))
            advance(1)
