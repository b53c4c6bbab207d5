"""What counts as relevant: judgments, or sharing the query's label."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from opensearchpy import OpenSearch

from gistbit.errors import InputError
from gistbit.ingest.queries import Question
from gistbit.ingest.readers import Format, ReadOptions, read
from gistbit.ingest.records import scalar
from gistbit.search_templates.hits import Hit
from gistbit.store.failures import explained
from gistbit.store.scan import scan

# query, TREC's unused column if it is there, document, grade
_JUDGMENT = re.compile(r'"?(.+?)"?([\t,; ])\2*(?:(?:Q0|0)\2+)?"?(.+?)"?\2+"?(-?\d+)(?:\.0*)?"?')


@dataclass(frozen=True)
class ByQrels:
    grades: Mapping[str, Mapping[str, int]]  # by query id, then by document id

    def gains(self, question: Question, hits: Iterable[Hit]) -> list[int]:
        """An id counts once, though several indexes of a pattern may have it."""
        unseen = dict(self.grades[question.id])
        return [max(unseen.pop(hit.id, 0), 0) for hit in hits]

    def relevant(self, question: Question) -> Counter[int]:
        """How many relevant documents there are of each gain."""
        return Counter(grade for grade in self.grades.get(question.id, {}).values() if grade > 0)


@dataclass(frozen=True)
class ByLabel:
    client: OpenSearch
    index: str
    field: str

    def gains(self, question: Question, hits: Iterable[Hit]) -> list[int]:
        return [int(scalar(hit.source, self.field).strip() == question.label) for hit in hits]

    def relevant(self, question: Question) -> Counter[int]:
        return +Counter({1: self._sizes[question.label] if question.label else 0})

    @cached_property
    def _sizes(self) -> Counter[str]:
        """From the sources, as `gains` reads them: an aggregation spells numbers and dates its own way."""
        with explained(self.client):
            _, found = scan(self.client, self.index, {"match_all": {}}, [self.field])
            sizes = Counter(scalar(document.get("_source", {}), self.field).strip() for document in found)
        if not sizes.keys() - {""}:
            raise InputError(f"No document of {self.index!r} has a label in {self.field!r}.")
        return sizes


Judge: TypeAlias = ByQrels | ByLabel


def read_qrels(path: str | Path) -> ByQrels:
    """BEIR's `query document grade`, with or without a header, or TREC's `query 0 document grade`."""
    grades: dict[str, dict[str, int]] = {}
    for number, row in enumerate(read(path, ReadOptions(Format.TEXT)), 1):
        if judgment := _JUDGMENT.fullmatch(line := row["text"].strip()):
            query, _, document, grade = judgment.groups()
            grades.setdefault(query, {})[document] = int(grade)
        elif number > 1:
            raise InputError(f"{path}: {line[:80]!r} is not a query id, a document id and a whole grade.")
    return ByQrels(grades)
