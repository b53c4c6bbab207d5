"""Quality against speed, in two panels."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.results import BINARY, BM25, FUSION, GISTBIT, INT8, MINILM, NDCG, P100, STATIC, Figures, mean

_OURS, _THEIRS = "#0072b2", "#555b66"
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "gistbit", "font.size": 9}
_LINE = 0.075  # the height of a label, as a share of a panel's


def draw(figures: Figures, path: Path) -> None:
    """The format follows the suffix. A KeyError names a figure that is missing."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(8.4, 3.3), layout="constrained", facecolor="white")
        left, right = figure.subplots(1, 2)
        _panel(left, figures, P100, "hash", [MINILM, BINARY])
        _panel(right, figures, NDCG, "hybrid", [MINILM, BINARY, FUSION])
        left.set_title("Same topic: mean precision@100, five sets", loc="left", fontsize=10)
        right.set_title("Judged relevance: mean nDCG@10, three sets", loc="left", fontsize=10)
        figure.supxlabel(
            f"Titles encoded a second on {figures['machine']['cores']} cores, log scale. "
            "MiniLM has the quality of its float build and the speed of its int8 build.",
            fontsize=9,
        )
        figure.savefig(path, metadata={"Date": None})


def _panel(axes: Axes, figures: Figures, metric: str, mode: str, transformers: list[str]) -> None:
    rates = figures["speed"]["titles_per_second"]
    speeds = dict.fromkeys(transformers, rates[INT8]) | {STATIC: rates[STATIC], mode: rates[GISTBIT]}
    scores = {method: mean(figures, method, metric) for method in (*speeds, BM25)}
    low, high = min(scores.values()), max(scores.values())
    margin = 0.15 * (high - low) or 0.01
    axes.set(xscale="log", xlim=(min(speeds.values()) / 2, max(4 * rates[STATIC], 15 * rates[GISTBIT])))
    axes.set_ylim(low - margin, high + margin)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.axhline(scores[BM25], color=_THEIRS, linestyle="--", linewidth=0.8)
    line, ceiling = _LINE * (high - low + 2 * margin), high + margin

    def label(name: str, score: float, x: float, y: float, **style: str) -> None:
        axes.text(x, y, f"{name}  {score:.3f}", **{"color": _THEIRS, "va": "center"} | style)

    label(BM25, scores[BM25], axes.get_xlim()[1], scores[BM25] - line * 0.7, ha="right")
    for method in sorted(transformers, key=scores.__getitem__, reverse=True):
        ceiling = min(scores[method], ceiling - line)  # they share a speed, so their labels would collide
        if abs(ceiling - scores[BM25]) < line / 2:
            ceiling = scores[BM25] + line * (0.6 if ceiling > scores[BM25] else -0.7)
        label(method, scores[method], speeds[method] * 1.2, ceiling)
    label(STATIC, scores[STATIC], speeds[STATIC], scores[STATIC] + line, ha="center")
    label(
        f"gistbit {mode}", scores[mode], speeds[mode] / 1.6, scores[mode] + line, color=_OURS, weight="bold"
    )
    for method, speed in speeds.items():
        axes.plot(speed, scores[method], "o", color=_OURS if method == mode else _THEIRS, markersize=6)
