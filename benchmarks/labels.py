"""python -m benchmarks.labels DATA: `classify` and `label`, beside their peers."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks import peers, sets, speed, tables, vital
from benchmarks.builds import forget_classifiers, lines
from benchmarks.phases import GISTBIT
from benchmarks.quality import indexed
from benchmarks.results import INT8
from benchmarks.sets import TOPICAL, Dataset
from gistbit import analysis
from gistbit.analysis import Classifier, Fresh, Prediction, Topic, Wikipedia
from gistbit.settings import MULTILINGUAL_TEACHER, ClassifyMethod

NAMED = "tagmynews", "agnews-titles", "searchsnippets"
ITALIAN = "sib200-it"
SIZES = 1_000, 100_000, 1_000_000
SHOTS = 5


class Part(StrEnum):
    CLASSIFY = "classify"
    LABEL = "label"
    SPEED = "speed"


def accuracy(dataset: Dataset, given: Iterable[str | None]) -> float:
    return analysis.score(given, (question.label for question in dataset.questions)).accuracy


def calibration_error(dataset: Dataset, predictions: Sequence[Prediction]) -> float:
    """The mean gap between confidence and accuracy, in ten bins."""
    confidences = np.array([one.confidence for one in predictions])
    is_right = [
        one.label == question.label for one, question in zip(predictions, dataset.questions, strict=True)
    ]
    gaps = np.bincount((10 * confidences).astype(int).clip(max=9), confidences - is_right)
    return float(np.abs(gaps).sum() / len(predictions))


def first_few(labels: Sequence[str]) -> list[int]:
    return sorted(
        place for name in set(labels) for place in np.flatnonzero(np.equal(labels, name))[:SHOTS].tolist()
    )


def classify(dataset: Dataset) -> dict[str, float]:
    labels, few = np.array(dataset.labels), first_few(dataset.labels)
    vectors, asked = peers.cached_minilm(dataset.texts), peers.cached_minilm(dataset.queries)
    bayes = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), MultinomialNB(alpha=0.1, fit_prior=False)
    )
    logistic = LogisticRegression(C=10, max_iter=500)
    figures = {
        "Naive Bayes": accuracy(dataset, bayes.fit(dataset.texts, labels).predict(dataset.queries)),
        "MiniLM + logistic regression": accuracy(dataset, logistic.fit(vectors, labels).predict(asked)),
    }
    with indexed(dataset) as index:
        found = {
            method: Classifier.learn(index, "label", method).classify(dataset.queries)
            for method in ClassifyMethod
        }
        examples = [dataset.texts[place] for place in few], labels[few].tolist()
        from_few = Classifier.of(index, *examples).classify(dataset.queries)
    figures |= {f"`{method}`": accuracy(dataset, (one.label for one in own)) for method, own in found.items()}
    return figures | {
        "`blend`, calibration error": calibration_error(dataset, found[ClassifyMethod.BLEND]),
        "Five a class: MiniLM + logistic regression": accuracy(
            dataset, logistic.fit(vectors[few], labels[few]).predict(asked)
        ),
        "Five a class: `blend`": accuracy(dataset, (one.label for one in from_few)),
        "Five a class: calibration error": calibration_error(dataset, from_few),
    }


def label(dataset: Dataset, wikipedia: Wikipedia | None) -> dict[str, float]:
    """The file is the queries alone."""
    names, texts = sorted(set(dataset.labels)), dataset.queries
    peer = peers.minilm(MULTILINGUAL_TEACHER if dataset.name == ITALIAN else peers.MINILM)
    cosines = peer(texts) @ peer([Topic(name).words for name in names]).T
    with indexed(dataset) as index:
        found = {
            "`label`": analysis.label(texts, names),
            "`label`, in files of 50": [
                one
                for start in range(0, len(texts), 50)
                for one in analysis.label(texts[start : start + 50], names)
            ],
            "`label --index`": analysis.label(texts, names, index=index),
        }
        for method in ("w2c", "fel", "wel") if wikipedia and dataset.name in NAMED else ():
            fresh = None if method == "w2c" else Fresh(index.name)
            found[f"`{method}`"] = wikipedia.label(texts, names, method=method, fresh=fresh)
    scores = {name: accuracy(dataset, (next(iter(one), None) for one in own)) for name, own in found.items()}
    return {"MiniLM's nearest name": accuracy(dataset, np.take(names, cosines.argmax(axis=1))), **scores}


def rates(dataset: Dataset, titles: list[str], folder: Path) -> dict[str, dict[str, str]]:
    """Rows a second, and over the peer's. A command's time has its start, reading, learning and output."""
    peer = speed.rates({INT8: speed.transformers()[INT8]}, titles)[INT8]
    names, columns = sorted(set(dataset.labels)), {}
    with indexed(dataset) as index, Path(os.devnull).open("w") as nowhere:
        run = partial(subprocess.run, check=True, stdout=nowhere, stderr=subprocess.PIPE)
        classifier = Classifier.learn(index, "label")
        for size in sorted({min(size, len(titles)) for size in SIZES}):
            (file := folder / "titles.txt").write_text("\n".join(texts := titles[-size:]), "utf-8")
            ways = {
                "`classifier.classify`": partial(classifier.classify, texts),
                "`gistbit classify --json`": partial(
                    run, [*GISTBIT, "classify", index.name, file, "--label", "label", "--json"]
                ),
                "`analysis.label`": partial(analysis.label, texts, names),
                "`gistbit label --json`": partial(
                    run, [*GISTBIT, "label", file, "--labels", ",".join(names), "--json"]
                ),
            }
            forget_classifiers(index)
            measured = {INT8: peer} | {name: size / speed.seconds(way) for name, way in ways.items()}
            columns[f"{size:,}"] = {
                name: f"{rate:,.0f} ({rate / peer:.1f}×)" for name, rate in measured.items()
            }
    return columns


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    parts: Annotated[list[Part] | None, typer.Option("--part")] = None,
    articles: Annotated[Path | None, typer.Option("--vital", help="The vital articles, for W2C.")] = None,
) -> None:
    parts, found = parts or list(Part), sets.names_in(data)
    topical = {name: sets.load(data / name) for name in (*TOPICAL, ITALIAN) if name in found}
    with TemporaryDirectory() as folder:
        if Part.CLASSIFY in parts:
            print(tables.by_set({name: classify(topical[name]) for name in TOPICAL}, TOPICAL), flush=True)
        if Part.LABEL in parts:
            with vital.loaded(articles, Path(folder)) as wikipedia:
                print(
                    tables.by_set({name: label(one, wikipedia) for name, one in topical.items()}, NAMED),
                    flush=True,
                )
        if Part.SPEED in parts:
            titles = list(lines(data / "scale" / "titles.txt.gz"))
            print(tables.of_columns("Rows", rates(topical["agnews-titles"], titles, Path(folder))))


if __name__ == "__main__":
    typer.run(main)
