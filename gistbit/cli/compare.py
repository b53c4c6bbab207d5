"""gistbit compare"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from gistbit.cli.options import AsJson, Cluster, Name, QueryColumn, open_index, with_cluster
from gistbit.cli.terminal import console, print_json, save, table
from gistbit.errors import InputError
from gistbit.index import Index
from gistbit.ingest.queries import read_questions
from gistbit.progress import notices
from gistbit.settings import Vectors

if TYPE_CHECKING:
    from gistbit.evaluation import Comparison
    from gistbit.evaluation.compare import Search


@with_cluster
def compare(
    cluster: Cluster,
    name: Name,
    queries: Annotated[
        str, typer.Option(metavar="FILE", help="Queries, with ids for --qrels or labels for --label.")
    ],
    qrels: Annotated[
        str | None, typer.Option(metavar="FILE", help="Judgments, in BEIR's or TREC's layout.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COL", help="A hit is relevant if it has the query's label.")
    ] = None,
    column: QueryColumn = None,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="QUERY.json", help="Your search's body or its query alone, with {{query}} for the text."
        ),
    ] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Find hybrid's weight on half of the queries, and store it.")
    ] = False,
    sd2v: Annotated[
        bool, typer.Option("--sd2v", help="Add BM25, re-ranked and expanded by SD2V and by SD2VR.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with charts and examples.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score every mode on the same queries.

    Example: gistbit compare shop --queries queries.jsonl --qrels qrels.tsv --report shop.html
    """
    from gistbit import evaluation  # slow to import, and no other command needs it
    from gistbit.evaluation import pages

    if (qrels is None) == (label is None):
        raise InputError("Say what is relevant, with either --qrels FILE or --label COL.")
    if report:
        pages.check_target(report)
    own = evaluation.read_baseline(baseline) if baseline else None
    index = open_index(name, cluster)
    judge = evaluation.read_qrels(qrels) if qrels else evaluation.ByLabel(index.client, name, label or "")
    more = _joint_ways(index) if sd2v else {}
    comparison = evaluation.compare(
        index, list(read_questions(queries, column, label, index.meta.text)), judge, own, tune, more
    )
    (_print_json if as_json else _print_table)(comparison)
    if comparison.weight is not None:
        index.set_weight(comparison.weight, lexical=own is not None)
        notices.info(
            "Stored the weight %g for `hybrid`%s. The scores are of queries that it was not tuned on.",
            comparison.weight,
            " with your own `lexical` query" if own else "",
        )
    if report:
        from gistbit.evaluation.report import render

        save(report, render(comparison, name, index.meta.text))


def _joint_ways(index: Index) -> dict[str, "Search"]:
    from gistbit.analysis import JointSearch

    return {name: way for kind in Vectors for name, way in JointSearch(index, kind).ways().items()}


def _print_json(comparison: "Comparison") -> None:
    from gistbit.evaluation.compare import TUNED

    for mode, run in comparison.runs.items():
        beats = {metric: comparison.beats[metric][mode] for metric in comparison.metrics}
        queries = len(comparison.questions)
        print_json(
            {
                "mode": mode,
                "metrics": run.means,
                "latency_ms": run.latency,
                "beats": beats,
                "queries": queries,
                **({"weight": comparison.weight} if mode == TUNED else {}),
            }
        )


def _print_table(comparison: "Comparison") -> None:
    runs = comparison.runs
    rows = table("", *(f"{mode} ({letter})" for mode, letter in comparison.letters.items()))
    for metric in comparison.metrics:
        means = {mode: run.means[metric] for mode, run in runs.items()}
        cells = (
            Text(
                f"{mean:.3f} {comparison.marks(mode, metric)}", "bold" if mean == max(means.values()) else ""
            )
            for mode, mean in means.items()
        )
        rows.add_row(metric, *cells)
    for percentile in ("p50", "p95"):
        rows.add_row(f"{percentile} ms", *(f"{run.latency[percentile]:.1f}" for run in runs.values()))
    screen = console()
    screen.print(rows)
    screen.print(
        f"{len(comparison.questions):,} queries. Letters name the modes that a score significantly beats.",
        style="dim",
    )
    screen.print(comparison.verdict)
