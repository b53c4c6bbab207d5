"""What gistbit aims for, and whether the figures meet it."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks import ratios
from benchmarks.results import BM25, GISTBIT, HELD, INT8, MINILM, NDCG, P10, P100, PURE, Figures, mean
from benchmarks.sets import JUDGED, TOPICAL
from benchmarks.tables import markdown

_TESTS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Target:
    name: str
    test: str
    bound: float
    value: Callable[[Figures], float]  # a KeyError if it was not measured

    def row(self, figures: Figures) -> list[str]:
        try:
            value = self.value(figures)
        except KeyError:
            return [self.name, f"{self.test} {self.bound:g}", "", "not measured"]
        verdict = "met" if _TESTS[self.test](value, self.bound) else "**missed**"
        return [self.name, f"{self.test} {self.bound:g}", f"{value:.4g}", verdict]


def _mean(method: str, metric: str, bound: float) -> Target:
    return Target(f"`{method}`, mean {metric}", "≥", bound, lambda figures: mean(figures, method, metric))


def _lead(method: str, rival: str, metric: str, test: str, names: Sequence[str]) -> Target:
    def least(figures: Figures) -> float:
        sets = figures["quality"]
        return min(sets[name][method][metric] - sets[name][rival][metric] for name in names)

    return Target(f"`{method}`, least lead over {rival} on a headline set or {names[-1]}", test, 0, least)


def _ratio(figure: str, above: str, below: str) -> Callable[[Figures], float]:
    return lambda figures: figures["speed"][figure][above] / figures["speed"][figure][below]


def _million(name: str, test: str, bound: float, value: Callable[[Figures], float]) -> Target:
    return Target(
        f"1,000,000 titles: {name}", test, bound, lambda figures: value(figures["scale"]["1000000x1"])
    )


def _gateway(value: Callable[[Figures], float]) -> Callable[[Figures], float]:
    return lambda figures: value(figures["gateway"])


TARGETS = (
    _mean("hash", P100, 0.78),
    _lead("hash", MINILM, P100, ">", [*TOPICAL, "thucnews-zh"]),
    _mean("hash", P10, 0.83),
    _mean("hash --label", P100, 0.85),
    _mean("hash --teacher none", P100, 0.60),
    _mean("hybrid", NDCG, 0.545),
    _lead("hybrid", BM25, NDCG, "≥", [*JUDGED, "scifact"]),
    _mean("hybrid --encoder accurate", NDCG, 0.56),
    Target("Titles a second, × MiniLM int8", "≥", 40, _ratio("titles_per_second", GISTBIT, INT8)),
    Target("One query, times as fast as MiniLM int8", "≥", 4, _ratio("query_ms", INT8, GISTBIT)),
    _million("load, times as fast as MiniLM int8 and a plain load", "≥", 15, ratios.load_speedup),
    _million("load, peak GB", "<", 2, lambda build: build["load_peak_bytes"] / 1e9),
    Target(
        "Slowest fit, over MiniLM int8's time for 100,000 titles",
        "≤",
        1,
        lambda figures: max(map(ratios.fit_share, figures["scale"].values())),
    ),
    _million("`hybrid` over `bm25`, p50", "≤", 2, lambda build: ratios.hybrid_over_bm25(build, "p50")),
    _million("`hybrid` over `bm25`, p95", "≤", 2, lambda build: ratios.hybrid_over_bm25(build, "p95")),
    _million("`hash`, recall@10 by id", "≥", 0.95, lambda build: build["recall_by_id"]),
    _million("`hash`, recall@10 counting ties", "≥", 0.95, lambda build: build["recall_with_ties"]),
    _million("`hash`, times as fast as a full scan", "≥", 30, lambda build: build["scan_over_hash"]),
    _million("bytes a title, the whole index", "≤", 320, lambda build: build["bytes"] / build["documents"]),
    _million("bytes a title, with the model and graph", "≤", 320, ratios.bytes_all_told),
    Target(
        "`gistbit search` over `import opensearchpy`",
        "≤",
        4,
        _ratio("process_seconds", "gistbit search", "import opensearchpy"),
    ),
    _mean("hybrid", HELD, 0.9),
    _mean("hybrid", PURE, 0.75),
    Target("Gateway: ms added to a request that passes through", "≤", 1, _gateway(ratios.added_ms)),
    Target("Gateway: share of the direct throughput", "≥", 0.6, _gateway(ratios.throughput_share)),
    Target("Gateway: memory at the end, over that at the start", "≤", 1.05, _gateway(ratios.memory_growth)),
)


def table(figures: Figures) -> str:
    return markdown(["Figure", "Target", "Measured", "Verdict"], (target.row(figures) for target in TARGETS))
