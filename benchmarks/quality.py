"""Index each benchmark set with the defaults, and score every mode on its queries.

python benchmarks/quality.py DATA [SET...] [--teacher none]

A set is a folder with corpus.jsonl and queries.jsonl, and either qrels.tsv or a `label` in every row.
The queries of a set with qrels are scored again with one typo in each.
"""

import random
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from typos import with_typo

from gistbit import Index
from gistbit.evaluation import ByLabel, compare, read_qrels, read_questions
from gistbit.ingest.readers import read
from gistbit.settings import DEFAULT_TEACHER

TOPICAL = ["tagmynews", "agnews-titles", "searchsnippets", "stackoverflow", "banking77"]
JUDGED = ["quora", "dbpedia-entity-names", "homedepot"]


def main(
    data: Path, sets: Annotated[list[str] | None, typer.Argument()] = None, teacher: str = DEFAULT_TEACHER
) -> None:
    by_metric: dict[str, list[dict[str, float]]] = {}
    for name in sets or TOPICAL + JUDGED:
        folder, start = data / name, time.perf_counter()
        corpus = read(folder / "corpus.jsonl")
        index = Index.create(f"benchmark-{name}", corpus, text="text", teacher=teacher, replace=True)
        seconds = time.perf_counter() - start
        if (folder / "qrels.tsv").exists():
            metric, label, judge = "ndcg@10", None, read_qrels(folder / "qrels.tsv")
        else:
            metric, label, judge = "precision@100", "label", ByLabel(index.client, index.name, "label")
        questions = list(read_questions(folder / "queries.jsonl", label=label))
        comparison = compare(index, questions, judge)
        scores = {mode: run.means[metric] for mode, run in comparison.runs.items()}
        by_metric.setdefault(metric, []).append(scores)
        beaten = ", ".join(comparison.beats[metric]["hybrid"]) or "none"
        print(
            f"{name:22} {metric:14} {row(scores)}  indexed in {seconds:.0f} s; hybrid beats: {beaten}",
            flush=True,
        )
        if not label:
            rng = random.Random(0)
            runs = compare(
                index, [replace(one, text=with_typo(one.text, rng)) for one in questions], judge
            ).runs
            slipped = {mode: run.means[metric] for mode, run in runs.items()}
            by_metric.setdefault("with a typo", []).append(slipped)
            kept = slipped["hybrid"] / scores["hybrid"]
            print(f"{name:22} {'with a typo':14} {row(slipped)}  hybrid keeps {kept:.1%}", flush=True)
        index.delete()
    for metric, results in by_metric.items():
        print(
            f"{'mean':22} {metric:14} {row({mode: fmean(r[mode] for r in results) for mode in results[0]})}"
        )


def row(scores: dict[str, float]) -> str:
    return "  ".join(f"{mode} {score:.3f}" for mode, score in scores.items())


if __name__ == "__main__":
    typer.run(main)
