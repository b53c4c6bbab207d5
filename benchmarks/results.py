"""The figures as JSON, which runs add to, and the names of the methods in it."""

import json
import platform
from functools import reduce
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

from benchmarks.sets import JUDGED, TOPICAL
from gistbit import settings
from gistbit.files.output import replacing

Figures: TypeAlias = dict[str, Any]

BM25 = "BM25"
MINILM = "MiniLM"
INT8 = "MiniLM int8"
BINARY = "MiniLM, 256 bits"
FUSION = "BM25 + MiniLM"
STATIC = "model2vec"
GISTBIT = "gistbit"
ONE_CORE = "gistbit, one core"

P100, P10, NDCG, TYPO = "precision@100", "precision@10", "ndcg@10", "ndcg@10 with a typo"
HELD, PURE = "relevant hits in the matching set", "precision of the matching set"
HEADLINE = {P100: TOPICAL, P10: TOPICAL, NDCG: JUDGED, TYPO: JUDGED, HELD: JUDGED, PURE: TOPICAL}


def merged(old: Figures, new: Figures) -> Figures:
    return old | {
        key: merged(old.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in new.items()
    }


def read(*paths: Path) -> Figures:
    """Where files have the same figure, the last one counts."""
    return reduce(merged, (json.loads(path.read_bytes()) for path in paths), {})


def add(path: Path, figures: Figures) -> None:
    whole = merged(read(path) if path.exists() else {}, figures)
    with replacing(path) as file:
        file.write(json.dumps(whole, indent=1).encode() + b"\n")


def mean(figures: Figures, method: str, metric: str) -> float:
    """Over the headline sets. A KeyError if one is missing: a mean of fewer would pass for the headline."""
    return fmean(figures["quality"][name][method][metric] for name in HEADLINE[metric])


def machine() -> Figures:
    return {"cores": settings.cores(), "system": platform.platform(), "python": platform.python_version()}
