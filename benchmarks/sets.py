"""A set is a folder with corpus.jsonl and queries.jsonl, and either qrels.tsv or a `label` in every row."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gistbit.evaluation import ByQrels, Question, metrics, read_qrels, read_questions
from gistbit.ingest.readers import read
from gistbit.search_templates.hits import Hit

TOPICAL = ("tagmynews", "agnews-titles", "searchsnippets", "stackoverflow", "banking77")
JUDGED = ("quora", "dbpedia-entity-names", "homedepot")


@dataclass(frozen=True)
class Dataset:
    name: str
    topical: bool
    documents: list[dict[str, str]]  # id, text and, if topical, label
    questions: list[Question]  # those with a relevant document
    judge: ByQrels

    @property
    def texts(self) -> list[str]:
        return [document["text"] for document in self.documents]

    @property
    def labels(self) -> list[str]:
        return [document["label"] for document in self.documents]

    @property
    def queries(self) -> list[str]:
        return [question.text for question in self.questions]

    @property
    def depth(self) -> int:
        """The hits that its metrics look at."""
        return metrics.DEPTH if self.topical else metrics.TOP

    @cached_property
    def _relevant(self) -> list[Counter[int]]:
        return list(map(self.judge.relevant, self.questions))

    def score(self, rankings: Iterable[Sequence[str]]) -> dict[str, float]:
        """The means, from the ids that were found for each question, best first."""
        gains = [
            self.judge.gains(question, (Hit(id, 0, None, {}, {}, None) for id in ids[: self.depth]))
            for question, ids in zip(self.questions, rankings, strict=True)
        ]
        scores = metrics.score(gains, self._relevant)
        wanted = ("precision@100", "precision@10") if self.topical else ("ndcg@10",)
        return {metric: float(scores[metric].mean()) for metric in wanted}


def names_in(data: Path) -> list[str]:
    """The headline sets come first."""
    folders = [path.parent for path in data.glob("*/corpus.jsonl")]
    found = {folder.name for folder in folders if (folder / "queries.jsonl").exists()}
    return [name for name in TOPICAL + JUDGED if name in found] + sorted(found - {*TOPICAL, *JUDGED})


def load(folder: Path, part: str = "") -> Dataset:
    """A BEIR document's title and text are joined, so that every method reads the same words.

    The `part` "-tune" has the tuning queries.
    """
    topical = not (folder / "qrels.tsv").exists()
    questions = list(read_questions(folder / f"queries{part}.jsonl", label="label" if topical else None))
    documents = [
        {
            "id": str(row.get("_id", row.get("id", number))),
            "text": f"{row.get('title') or ''} {row['text']}".strip(),
            **({"label": str(row["label"]).strip()} if topical else {}),
        }
        for number, row in enumerate(read(folder / "corpus.jsonl"))
    ]
    judge = _by_label(documents, questions) if topical else read_qrels(folder / f"qrels{part}.tsv")
    return Dataset(folder.name, topical, documents, list(filter(judge.relevant, questions)), judge)


def _by_label(documents: list[dict[str, str]], questions: list[Question]) -> ByQrels:
    """Labels as judgments, because a peer has no index to look them up in."""
    members: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for document in documents:
        members[document["label"]][document["id"]] = 1
    return ByQrels({question.id: members[question.label] for question in questions})
