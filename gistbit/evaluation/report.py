"""A comparison as one HTML page that needs nothing else."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from gistbit.evaluation.compare import Comparison
from gistbit.evaluation.metrics import MAIN
from gistbit.evaluation.pages import render_page
from gistbit.evaluation.significance import ALPHA
from gistbit.store.schema import text_of

EXAMPLES = 5
# Told apart with any colour vision.
_COLOURS = (
    "#8a8f98",
    "#e69f00",
    "#56b4e9",
    "#0072b2",
    "#000000",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#f0e442",
    "#332288",
    "#44aa99",
)


@dataclass(frozen=True)
class Example:
    query: int
    rival: str
    margin: float


def extremes(comparison: Comparison, mode: str) -> tuple[list[Example], list[Example]]:
    """The queries where a mode is furthest above, and furthest below, the best of the others."""
    rivals = [other for other in comparison.runs if other != mode]
    scores = np.array([comparison.runs[rival].scores[MAIN] for rival in rivals])
    margins = comparison.runs[mode].scores[MAIN] - scores.max(axis=0)
    ranked = [
        Example(query, rivals[scores[:, query].argmax()], margins[query]) for query in np.argsort(-margins)
    ]
    won = [example for example in ranked[:EXAMPLES] if example.margin > 1e-9]
    lost = [example for example in ranked[::-1][:EXAMPLES] if example.margin < -1e-9]
    return won, lost


def _bars(values: dict[str, dict[str, float]], width: float, label: str) -> str:
    """A grouped bar chart, as a data URL."""
    figure = Figure(figsize=(width, 3.2), layout="constrained")
    axes = figure.subplots()
    groups = list(next(iter(values.values())))
    step = 0.8 / len(values)
    for number, (mode, heights) in enumerate(values.items()):
        places = np.arange(len(groups)) - 0.4 + step * (number + 0.5)
        axes.bar(
            places, list(heights.values()), step * 0.92, label=mode, color=_COLOURS[number % len(_COLOURS)]
        )
    axes.set_xticks(range(len(groups)), groups)
    axes.set_ylabel(label)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, columnspacing=1, handlelength=1)
    image = io.BytesIO()
    figure.savefig(image, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def render(comparison: Comparison, name: str, text_fields: Sequence[str]) -> str:
    runs = comparison.runs
    best_first = sorted(runs, key=lambda mode: -runs[mode].means[MAIN])
    return render_page(
        "evaluation/report.html",
        name=name,
        comparison=comparison,
        metric=MAIN,
        alpha=ALPHA,
        quality=_bars({mode: run.means for mode, run in runs.items()}, 8, "mean over queries"),
        latency=_bars({mode: run.latency for mode, run in runs.items()}, 4, "milliseconds"),
        extremes={mode: extremes(comparison, mode) for mode in best_first},
        text_of=partial(text_of, fields=text_fields),
    )
