"""The labels that a text may get: the user's own, or the macro-categories of Mizzaro and others."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gistbit.analysis.features import Matrix
from gistbit.analysis.languages import is_italian
from gistbit.analysis.scores import label_name
from gistbit.errors import InputError
from gistbit.files.rows import TEXT_COLUMN
from gistbit.ingest import readers
from gistbit.ingest.readers import ReadOptions
from gistbit.ingest.records import scalar
from gistbit.settings import Language, chosen
from gistbit.store.schema import Json

MAX_TOPICS = 1_000
MAX_NAME = 200
_SEAMS = re.compile(r"[\s_/&|,-]+|(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_COLUMNS = ("name", "label", TEXT_COLUMN, "1"), ("description", "2"), ("categories", "3")
_HEADER = re.compile(r'"?(name|label)"?(?:([,;]).*)?$', re.IGNORECASE)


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
        return [_topic(row) for row in csv.DictReader(file, delimiter="\t") if row["language"] == language]


def read_topics(path: str | Path) -> list[Topic]:
    """A name on each line, or a table of `name`, `description` and `categories`, with or without a header."""
    rows = list(islice(readers.read(path, ReadOptions(header=False)), MAX_TOPICS + 2))
    first = scalar(rows[0], next(iter(rows[0]), "")) if rows else ""
    if header := _HEADER.match(first):
        lines = [list(row.values()) for row in rows]
        if header[2]:  # a table that was read as plain text
            lines = list(csv.reader((line for line, *_ in lines), delimiter=header[2]))
        rows = [dict(zip(lines[0], line, strict=False)) for line in lines[1:]]
    return [_topic({str(key).strip().lower(): value for key, value in row.items()}) for row in rows]


def _topic(row: Json) -> Topic:
    name, description, categories = (
        next(filter(None, (scalar(row, column).strip() for column in choices)), "") for choices in _COLUMNS
    )
    return Topic(name, description, tuple(filter(None, map(str.strip, categories.split("|")))))


def as_topics(labels: Labels) -> list[Topic]:
    if isinstance(labels, str):
        raise InputError("Labels are a list, as in ['sport', 'business'].")
    if isinstance(labels, Mapping):
        labels = [Topic(str(name), description) for name, description in labels.items()]
    topics = [label if isinstance(label, Topic) else Topic(label_name(label)) for label in labels]
    topics = [topic for topic in topics if topic != Topic("")]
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
    language = language and chosen(Language, language, "language")
    if labels is not None:
        return as_topics(labels)
    return macro_categories(language or (Language.ITALIAN if is_italian(texts) else Language.ENGLISH))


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
