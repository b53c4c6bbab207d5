"""The labels that a text may get: the user's own, or the macro-categories of Mizzaro and others."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gistbit.analysis.features import Matrix
from gistbit.errors import InputError
from gistbit.files.rows import TEXT_COLUMN
from gistbit.ingest import columns, readers
from gistbit.ingest.records import scalar
from gistbit.model.language import is_italian
from gistbit.settings import Language, chosen

MAX_TOPICS = 1_000
MAX_NAME = 200
_SEAMS = re.compile(r"[\s_/&|,-]+|(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_NAME_COLUMNS = "name", "label", TEXT_COLUMN, "1"


@dataclass(frozen=True)
class Topic:
    name: str
    description: str = ""
    categories: tuple[str, ...] = ()  # Wikipedia's. With none, they are looked up by the name.

    @property
    def words(self) -> str:
        """`card arrival` for `card_arrival` or `CardArrival`, and nothing for a mere number."""
        return _SEAMS.sub(" ", self.name).strip().lower() if any(map(str.isalpha, self.name)) else ""

    @property
    def phrases(self) -> list[str]:
        return list(filter(None, (self.words, self.description))) or [", ".join(self.categories)]


Labels: TypeAlias = Iterable[str | Topic] | Mapping[str, str]
"""Names, or names with their descriptions."""


def macro_categories(language: str = Language.ENGLISH) -> list[Topic]:
    language = chosen(Language, language, "language")
    with Path(__file__).with_name("macro_categories.tsv").open(encoding="utf-8", newline="") as file:
        return [
            _topic(row, "name") for row in csv.DictReader(file, delimiter="\t") if row["language"] == language
        ]


def read_topics(path: str | Path) -> list[Topic]:
    """A name on each line, or a table with the columns `name`, `description` and `categories`."""
    head, source = readers.source_of(path, readers.ReadOptions(likely=_NAME_COLUMNS[:2])).peek()
    names = columns.names_in({key.lower(): value for key, value in row.items()} for row in head)
    if not (column := next((name for name in _NAME_COLUMNS if name in names), None)):
        raise (
            columns.missing(source.name, "name", names)
            if head
            else InputError(f"{source.name} has no labels.")
        )
    return [_topic({key.lower(): value for key, value in row.items()}, column) for row in source.checked()]


def _topic(row: dict[str, str], column: str) -> Topic:
    categories = filter(None, map(str.strip, scalar(row, "categories").split("|")))
    return Topic(
        scalar(row, column).strip(), scalar(row, "description") or scalar(row, "2"), tuple(categories)
    )


def as_topics(labels: Labels) -> list[Topic]:
    if isinstance(labels, str):
        raise InputError("Labels are a list, as in ['sport', 'business'].")
    if isinstance(labels, Mapping):
        labels = [Topic(str(name), description) for name, description in labels.items()]
    topics = [label if isinstance(label, Topic) else Topic(str(label).strip()) for label in labels]
    if not 2 <= len(topics) <= MAX_TOPICS:
        raise InputError(f"Give 2 to {MAX_TOPICS:,} labels to choose from, not {len(topics):,}.")
    for topic in topics:
        if not 0 < len(topic.name) <= MAX_NAME:
            raise InputError(f"A label's name has 1 to {MAX_NAME} characters, not {len(topic.name):,}.")
        if not (topic.words or topic.description or topic.categories):
            raise InputError(f"The label {topic.name!r} has no word that says what it means. Describe it.")
    if (most := Counter(topic.name.casefold() for topic in topics).most_common(1)[0])[1] > 1:
        raise InputError(f"The label {most[0]!r} is given twice.")
    return topics


def topics_for(labels: Labels | None, language: str | None, texts: Sequence[str]) -> list[Topic]:
    """With no labels, the macro-categories in `language` or in that of the texts."""
    language = chosen(
        Language, language or (Language.ITALIAN if is_italian(texts) else Language.ENGLISH), "language"
    )
    return macro_categories(language) if labels is None else as_topics(labels)


def check_count(k: int) -> None:
    if k < 1:
        raise InputError(f"A text gets at least one label, not {k}.")


def best(shares: Matrix, topics: list[Topic], k: int) -> list[dict[str, float]]:
    """For each row, its `k` best labels. One with no share is left out."""
    order = np.argsort(-shares, axis=1, kind="stable")[:, :k]
    names = np.array([topic.name for topic in topics], object)[order].tolist()
    return [
        {name: share for name, share in zip(*row, strict=True) if share}
        for row in zip(names, np.take_along_axis(shares, order, axis=1).tolist(), strict=True)
    ]
