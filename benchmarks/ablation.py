"""What concepts and co-occurring terms add to the codes: precision@100, by exact Hamming distance.

python -m benchmarks.ablation DATA [SET...] [--seeds N]

Every row has the same glosses: corrections, synonyms, and the words beside a homonym.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any
from unittest.mock import patch

import numpy as np
import typer

from benchmarks.sets import TOPICAL
from gistbit.hashing.codes import signs
from gistbit.hashing.features import Inputs
from gistbit.hashing.teacher import Teacher
from gistbit.ingest.readers import read
from gistbit.kb.builtin import builtin_graph
from gistbit.model import fit
from gistbit.settings import ENGLISH_TEACHER, FitOptions

LEFT_OUT = {"none": ("concepts", "related"), "concepts": ("related",), "concepts and co-occurring terms": ()}


class PatientTeacher(Teacher):
    """Reads a corpus once for all of its fits."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._read = cache(super().encode)

    def encode(self, texts: Sequence[str]) -> Any:
        return self._read(tuple(texts))


def precision(corpus: list[Any], queries: list[Any], options: FitOptions, left_out: Sequence[str]) -> float:
    def inputs(*parts: Any) -> Inputs:
        whole = Inputs(*parts)
        return replace(whole, **{name: getattr(whole, name)[:0] for name in left_out})

    texts = [row["text"] for row in corpus]
    with patch("gistbit.model.model.Inputs", inputs):
        model, _ = fit.fit(texts, [""] * len(texts), len(texts), options, builtin_graph())
        documents, asked = (
            signs(model.encode([row["text"] for row in rows]).codes) for rows in (corpus, queries)
        )
    nearest = np.argpartition(-asked @ documents.T, 100, axis=1)[:, :100]
    labels, wanted = (np.array([row["label"] for row in rows]) for rows in (corpus, queries))
    return float((labels[nearest] == wanted[:, None]).mean())


def main(data: Path, sets: Annotated[list[str] | None, typer.Argument()] = None, seeds: int = 1) -> None:
    names, rng = sets or TOPICAL, np.random.default_rng(0)
    loaded = [[list(read(data / name / f"{part}.jsonl")) for part in ("corpus", "queries")] for name in names]
    for corpus, _ in loaded:
        rng.shuffle(corpus)
    print("teacher", "enrichment", *names, "mean", sep=" | ")
    with patch.object(fit, "Teacher", cache(PatientTeacher)):
        for teacher in ("none", ENGLISH_TEACHER):
            for row, left_out in LEFT_OUT.items():
                options = [FitOptions(teacher=teacher, seed=seed) for seed in range(seeds)]
                scores = [fmean(precision(*both, one, left_out) for one in options) for both in loaded]
                print(
                    teacher,
                    row,
                    *(f"{score:.3f}" for score in scores),
                    f"{fmean(scores):.4f}",
                    sep=" | ",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
