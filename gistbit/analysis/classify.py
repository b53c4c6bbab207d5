"""Learn the labels of an index's documents, and give them to new texts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gistbit import progress
from gistbit.analysis.arguments import checked, opened
from gistbit.analysis.examples import examples_of, usable
from gistbit.analysis.features import Features, Linear, Matrix, encoded, softmax
from gistbit.analysis.learned import remembered
from gistbit.analysis.neighbours import Neighbours
from gistbit.index import Index
from gistbit.model.language import warn_of_foreign
from gistbit.model.model import Model, codes_of
from gistbit.model.parallel import map_texts
from gistbit.settings import ENGLISH_TEACHER, ClassifyMethod, chosen

Scorer: TypeAlias = Callable[[Sequence[str], Model], Matrix]
Describe: TypeAlias = Callable[[Sequence[str], Model], Features]


class Prediction(NamedTuple):
    label: str | None  # None for a blank text
    confidence: float


@dataclass(frozen=True, repr=False)
class Classifier:
    """Threads may share one. It holds what it has learned, and asks the cluster nothing more."""

    labels: list[str]
    accuracy: float
    """On examples that were held out."""
    _examples: frozenset[str]
    _model: Model
    _scorer: Scorer
    _is_english: bool

    @classmethod
    def learn(cls, index: Index | str, label: str, method: str = ClassifyMethod.BLEND) -> Self:
        """From the documents that have one value in the field `label`."""
        method = chosen(ClassifyMethod, method, "method")
        return cls.of(index := opened(index), *examples_of(index, label), method)

    @classmethod
    def of(
        cls, index: Index, texts: Iterable[str], given: Iterable[str], method: str = ClassifyMethod.BLEND
    ) -> Self:
        """From these texts and their labels, with the index's model."""
        method, (texts, given) = chosen(ClassifyMethod, method, "method"), usable(checked(texts), list(given))
        labels, state = sorted(set(given)), index.opened
        meta, model, numbers = state.entry.meta, state.model, {name: n for n, name in enumerate(labels)}
        classes = np.array([numbers[name] for name in given])
        with progress.step(f"Learning {len(labels):,} classes from {len(texts):,} examples"):
            if method == ClassifyMethod.CODES:
                scorer, accuracy = _nearest(texts, classes, model, bool(meta.label))
            else:
                # A fit that saw labels has the examples' answers in its layers, which would win every test.
                describe = partial(encoded, layers=method == ClassifyMethod.BLEND and not meta.label)
                learn = partial(_linear, texts, classes, model, describe, method)
                linear, accuracy = remembered(learn, meta.model, method, texts, given)
                scorer = partial(_linear_scores, linear, describe)
        return cls(labels, accuracy, frozenset(texts), model, scorer, meta.teacher == ENGLISH_TEACHER)

    def __repr__(self) -> str:
        return f"<Classifier of {len(self.labels):,} labels>"

    def classify(self, texts: Iterable[str]) -> list[Prediction]:
        texts, predictions = checked(texts), list[Prediction]()
        if self._is_english and texts:
            warn_of_foreign(texts, self._model)
        with progress.step("Classifying", len(texts)) as advance:
            for classes, confidences in map_texts(partial(_best, self._scorer), texts, self._model):
                predictions += map(Prediction, map(self.labels.__getitem__, classes), confidences)
                advance(len(classes))
        return [one if text else Prediction(None, 0.0) for text, one in zip(texts, predictions, strict=True)]

    def has_learned(self, text: str) -> bool:
        """Whether the text was an example, so that a score on it would flatter."""
        return text in self._examples


def _linear(
    texts: list[str], classes: NDArray[np.intp], model: Model, describe: Describe, method: ClassifyMethod
) -> tuple[Linear, float]:
    from gistbit.analysis import experts  # scikit-learn, which the workers need not import

    more = [experts.margins, experts.regression] if method == ClassifyMethod.BLEND else []
    features = Features.joined(map_texts(describe, texts, model))
    linear, calibration = experts.blend(features, classes, [experts.prior, experts.bayes, *more])
    return linear, calibration.accuracy


def _nearest(
    texts: list[str], classes: NDArray[np.intp], model: Model, has_seen_labels: bool
) -> tuple[Scorer, float]:
    """Where the codes have the examples' answers in them, the words tell how many errors to expect."""
    from gistbit.analysis.calibration import calibrate, folds

    codes, held = np.concatenate(list(map_texts(codes_of, texts, model))), list(folds(classes))
    votes = [Neighbours(codes[~is_held], classes[~is_held]).votes(codes[is_held]) for is_held in held]
    words = partial(encoded, layers=False)
    most = _linear(texts, classes, model, words, ClassifyMethod.BLEND)[1] if has_seen_labels else 1
    truth = np.concatenate([classes[is_held] for is_held in held])
    calibration = calibrate(np.concatenate(votes), truth, doubt=1 - most)
    return partial(_votes, Neighbours(codes, classes), calibration.weights), min(calibration.accuracy, most)


def _linear_scores(linear: Linear, describe: Describe, texts: Sequence[str], model: Model) -> Matrix:
    return linear.scores(describe(texts, model))


def _votes(neighbours: Neighbours, weights: Matrix, texts: Sequence[str], model: Model) -> Matrix:
    return neighbours.votes(codes_of(texts, model)) @ weights


def _best(scorer: Scorer, texts: Sequence[str], model: Model) -> tuple[list[int], list[float]]:
    chances = softmax(scorer(texts, model))
    return chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist()
