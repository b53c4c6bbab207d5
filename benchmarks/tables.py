"""Whatever figures there are, as Markdown tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import fmean

from benchmarks import ratios
from benchmarks.builds import Size
from benchmarks.results import BINARY, BM25, FUSION, HEADLINE, INT8, MINILM, STATIC, Figures, mean

_PEERS = (BM25, MINILM, BINARY, FUSION, STATIC)
LEGEND = (
    f"{MINILM}: all-MiniLM-L6-v2, float, exact cosine. {BINARY}: centred PCA and an ITQ rotation, by Hamming "
    f"distance. {FUSION}: half BM25 over the top BM25, half cosine. {STATIC}: MiniLM, distilled by model2vec."
)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def fraction(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}".replace("0.", ".", 1)


def of_columns(corner: str, columns: Mapping[str, Mapping[str, str]]) -> str:
    names = dict.fromkeys(row for column in columns.values() for row in column)
    return (
        markdown(
            [corner, *columns], ([row, *(one.get(row, "") for one in columns.values())] for row in names)
        )
        + "\n"
    )


def by_set(figures: Mapping[str, Mapping[str, float]], averaged: Sequence[str]) -> str:
    """A column for each set, and after the `averaged` ones their mean."""
    columns = {name: figures[name] for name in averaged}
    rows = [row for row in figures[averaged[0]] if all(row in column for column in columns.values())]
    columns |= {"Mean": {row: fmean(column[row] for column in columns.values()) for row in rows}, **figures}
    return of_columns("", {name: {row: fraction(one[row]) for row in one} for name, one in columns.items()})


def render(figures: Figures) -> str:
    tables = list(_quality(figures))
    if "speed" in figures:
        tables += _speed(figures["speed"])
    if "scale" in figures:
        columns = [_build(build) for build in figures["scale"].values()]
        sizes = [
            f"{size.titles:,} titles, shards: {size.shards}" for size in map(Size.parse, figures["scale"])
        ]
        rows = ([row, *(column[row] for column in columns)] for row in columns[0])
        tables.append(markdown(["Scale", *sizes], rows))
    if "gateway" in figures:
        tables.append(_gateway(figures["gateway"]))
    return "\n\n".join(tables)


def _quality(figures: Figures) -> Iterator[str]:
    """For each metric: the headline sets, their mean if all are there, and then the other sets."""
    sets = figures.get("quality", {})
    for metric, headline in HEADLINE.items():
        columns = {
            name: {method: scores[metric] for method, scores in sets[name].items() if metric in scores}
            for name in [*headline, *sorted(sets.keys() - set(headline))]
            if name in sets
        }
        found = {method for column in columns.values() for method in column}
        methods = [method for method in _PEERS if method in found] + sorted(found - set(_PEERS))
        means = {}
        for method in methods:
            with suppress(KeyError):
                means[method] = mean(figures, method, metric)
        columns = {name: columns.get(name, {}) for name in headline} | {"**Mean**": means} | columns
        if columns := {name: column for name, column in columns.items() if column}:
            rows = ([method, *(fraction(one.get(method)) for one in columns.values())] for method in methods)
            yield markdown([metric, *columns], rows)


def _speed(speed: Figures) -> list[str]:
    rates, queries = speed["titles_per_second"], speed["query_ms"]
    encoders = (
        [name, f"{rate:,.0f}", f"{rate / rates[INT8]:.1f}"]
        + ([f"{queries[name]:.3f}", f"{queries[INT8] / queries[name]:.1f}"] if name in queries else ["", ""])
        for name, rate in rates.items()
    )
    processes = ([name, f"{seconds:.3f}"] for name, seconds in speed["process_seconds"].items())
    return [
        markdown(["Encoder", "Titles a second", "× int8", "One query, ms", "× int8"], encoders),
        markdown(["Whole process", "Seconds"], processes),
    ]


def _gateway(gateway: Figures) -> str:
    timed = {f"`{kind}`, p50 ms": times for kind, times in gateway["pass_through_ms"].items()}
    rows = [[name, f"{ways['direct']:.2f}", f"{ways['gateway']:.2f}"] for name, ways in timed.items()]
    rates = gateway["hybrid_per_second"]
    sizes = " ".join(f"{size / 1e6:.0f}" for size in gateway["memory_bytes"])
    rows.append(["`hybrid`, searches a second", f"{rates['direct']:.0f}", f"{rates['gateway']:.0f}"])
    rows.append([f"MB, over {gateway['memory_requests']:,} more searches", "", sizes])
    return markdown([f"{gateway['documents']:,} titles", "Direct", "Through the gateway"], rows)


def _build(build: Figures) -> dict[str, str]:
    plain = build["plain"]
    return {
        "Fit, s": f"{build['fit_seconds']:.1f}",
        "Fit over MiniLM int8's time for 100,000 titles (extrapolated)": f"{ratios.fit_share(build):.2f}",
        "The same, over float MiniLM's": f"{ratios.fit_share(build, MINILM):.2f}",
        "Fit, peak GB": f"{build['fit_peak_bytes'] / 1e9:.2f}",
        "Load, s": f"{build['load_seconds']:.1f}",
        "Plain load, s": f"{plain['seconds']:.1f}",
        "Plain load and MiniLM int8 (extrapolated), s": f"{ratios.peer_seconds(build):.1f}",
        "Load, times as fast as that": f"{ratios.load_speedup(build):.1f}",
        "Load, peak GB": f"{build['load_peak_bytes'] / 1e9:.2f}",
        "Bytes a title": f"{build['bytes'] / build['documents']:.0f}",
        "Bytes a title, with the model and graph": f"{ratios.bytes_all_told(build):.0f}",
        "Bytes a title, plain index": f"{plain['bytes'] / plain['documents']:.0f}",
        **{
            f"{way}, p50 / p95 ms": f"{times['p50']:.1f} / {times['p95']:.1f}"
            for way, times in build["latency_ms"].items()
        },
        "hash, recall@10 by id": fraction(build["recall_by_id"]),
        "hash, recall@10 counting ties": fraction(build["recall_with_ties"]),
        "hash, times as fast as the full scan at p50": f"{build['scan_over_hash']:.1f}",
    }
