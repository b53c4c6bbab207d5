"""python -m benchmarks.features DATA: every feature, as a command, from Python and through the gateway."""

import csv
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypeAlias
from zlib import crc32

import typer
from opensearchpy import OpenSearch, helpers

from benchmarks import gateway, phases, tables, vital
from benchmarks.builds import forget_classifiers, lines
from benchmarks.speed import seconds
from gistbit import Index, analysis, connect, evaluation, knowledge
from gistbit.store import catalog

SIZES = 100, 10_000, 1_000_000
LARGE = 100_000  # beyond it, a job of minutes runs once, as a command
QUERIES = 1_000
FEW = 100
LABELS = ["sport", "politics", "science", "music", "food", "travel", "games", "health", "money", "art"]
INTERFACES = "CLI", "Python", "Gateway"
OURS, PLAIN, WIKIPEDIA = (f"benchmark-features-{name}" for name in ("ours", "plain", "wikipedia"))

Call: TypeAlias = Callable[[], object]
Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Feature:
    name: str
    command: Sequence[object] = ()
    call: Call | None = None
    request: Call | None = None
    rounds: int = 1  # of a call or a request. A command with several runs three times.
    is_long: bool = False
    before: Call = lambda: None


def as_row(text: str) -> Row:
    """With a label that can be learned from its words, and a number to filter on."""
    longest = max(text.lower().split(), key=len)
    return {"text": text, "label": LABELS[crc32(longest.encode()) % len(LABELS)], "length": len(text)}


@dataclass(frozen=True)
class Job:
    rows: list[Row]
    queries: list[str]
    folder: Path
    index: Index
    proxy: OpenSearch

    def file(self, name: str, rows: Sequence[Row]) -> Path:
        with (path := self.folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            (writer := csv.DictWriter(file, list(rows[0]))).writeheader()
            writer.writerows(rows)
        return path

    @cached_property
    def few(self) -> Path:
        return self.file("few", list(map(as_row, self.queries[:FEW])))

    def searching(self) -> Iterator[Feature]:
        index, texts = self.index, cycle(self.queries)
        ids = cycle([row["_id"] for row in islice(index.rows(), QUERIES)])

        def ask(more: Row | None = None, **clause: str) -> object:
            return self.proxy.search(index=OURS, body={"query": {"gistbit": clause}} | (more or {}))

        yield Feature(
            "`search`",
            ["search", OURS, next(texts)],
            lambda: index.search(next(texts)),
            lambda: ask(query=next(texts)),
            rounds=200,
        )
        short, counts = {"range": {"length": {"lte": 40}}}, {"label": {"terms": {"field": "label"}}}
        yield Feature(
            "with a filter and a facet",
            ["search", OURS, next(texts), "--filter", "length<=40", "--facet", "label"],
            lambda: index.search(next(texts), filters=[short], facets=["label"]),
            lambda: ask(
                {
                    "query": {"bool": {"must": {"gistbit": {"query": next(texts)}}, "filter": short}},
                    "aggs": counts,
                }
            ),
            rounds=200,
        )
        body = [line for text in self.queries for line in ({}, {"query": {"gistbit": {"query": text}}})]
        yield Feature(
            f"{QUERIES:,} queries",
            ["search", OURS, "--queries", self.file("queries", list(map(as_row, self.queries))), "--json"],
            lambda: list(index.search_many(self.queries)),
            lambda: _whole(self.proxy.msearch(index=OURS, body=body)["responses"]),
        )
        yield Feature(
            "`similar`",
            ["similar", OURS, next(ids)],
            lambda: index.similar(next(ids)),
            lambda: ask(like=next(ids)),
            rounds=200,
        )
        yield Feature(
            f"`compare`, {FEW} queries",
            ["compare", OURS, "--queries", self.few, "--label", "label"],
            lambda: evaluation.compare(
                index,
                list(evaluation.read_questions(self.few, label="label")),
                evaluation.ByLabel(index.client, OURS, "label"),
            ),
        )
        command, joint = ["search", OURS, next(texts), "--rerank", "sd2v"], analysis.JointSearch(index)
        yield Feature("`--rerank sd2v`, at first use", command)
        yield Feature("`--rerank sd2v`", command, lambda: joint.search(next(texts)), rounds=50)

    def analysing(self, file: Path) -> Iterator[Feature]:
        index, texts = self.index, [row["text"] for row in self.rows]
        yield Feature(
            "`explain` all texts",
            ["explain", "--queries", file, "--json"],
            lambda: knowledge.explain(texts),
            is_long=True,
        )
        yield Feature(
            "`classify` all texts",
            ["classify", OURS, file, "--label", "label", "--json"],
            lambda: analysis.Classifier.learn(index, "label").classify(texts),
            before=lambda: forget_classifiers(index),
        )
        yield Feature(
            f"`classify` {FEW} more",
            ["classify", OURS, self.few, "--label", "label", "--json"],
            lambda: analysis.Classifier.learn(index, "label").classify(self.queries[:FEW]),
        )
        yield Feature(
            "`label` all texts",
            ["label", file, "--labels", ",".join(LABELS), "--json"],
            lambda: analysis.label(texts, LABELS),
        )
        yield Feature("`cluster`", ["cluster", OURS, "--json"], lambda: analysis.cluster(index))
        yield Feature("`dedupe`", ["dedupe", OURS, "--json"], lambda: analysis.dedupe(index))
        yield Feature("`senses`", ["senses", OURS, "my"], lambda: analysis.senses(index, "my"))

    def writing(self) -> Iterator[Feature]:
        index, serial = self.index, count()

        def more() -> list[Row]:
            number = next(serial)
            return [as_row(f"{row['text']} {number}") for row in self.rows[::100]]

        yield Feature(
            "Add 1% more",
            ["index", OURS, self.file("more", more())],
            lambda: index.add(more()),
            lambda: helpers.bulk(self.proxy, more(), index=OURS, refresh=True),
        )
        index.sync()
        yield Feature(
            "`sync` 1% more",
            ["sync", OURS],
            index.sync,
            before=lambda: helpers.bulk(index.client, more(), index=OURS),
        )
        yield Feature("`status`", ["status", OURS], index.status, rounds=3)
        yield Feature("`dashboards`", ["dashboards", OURS], rounds=3)
        for name in ("one", "other"):
            (self.folder / f"{name}.txt").write_text(f"{name} telly, television\nkitty, cat\n")
        yield Feature(
            "`kb import`",
            ["kb", "import", OURS, self.folder / "one.txt"],
            lambda: index.teach(self.folder / "other.txt"),
            is_long=True,
        )
        yield Feature("`refit`", ["refit", OURS], index.refit, is_long=True)

    def attaching(self) -> Iterator[Feature]:
        plain = Index(PLAIN, client := self.index.client)
        helpers.bulk(client, self.rows, index=PLAIN, chunk_size=5_000)
        client.indices.refresh(index=PLAIN)
        attach = partial(Index.attach, PLAIN, "text", client=client)
        yield Feature("Peer: `_update_by_query`", call=partial(_update_by_query, client, PLAIN))
        yield Feature(
            "`attach`",
            ["attach", PLAIN, "--text", "text"],
            attach,
            is_long=True,
            before=lambda: PLAIN in catalog.names(client) and plain.delete(),
        )
        yield Feature(
            "`delete` it again",
            ["delete", PLAIN],
            plain.delete,
            is_long=True,
            before=lambda: PLAIN in catalog.names(client) or attach(teacher=None),
        )

    def wikipedia(self) -> Iterator[Feature]:
        """Each text is an article in the category of its label."""
        articles = ((0, f"Page {n}", row["text"], [row["label"]]) for n, row in enumerate(self.rows))
        categories = ((14, f"Category:{name}", "", ["Topics"]) for name in LABELS)
        vital.write_pages([*articles, *categories], dump := self.folder / "dump.xml")
        yield Feature(
            "`wikipedia`",
            ["wikipedia", dump, "--name", WIKIPEDIA, "--replace"],
            lambda: analysis.Wikipedia.load(dump, WIKIPEDIA, replace=True),
            is_long=True,
        )
        texts = self.queries[:FEW]
        yield Feature(
            f"`label --method w2c`, {FEW} texts",
            ["label", self.few, "--labels", ",".join(LABELS), "--wikipedia", WIKIPEDIA],
            lambda: analysis.Wikipedia(WIKIPEDIA).label(texts, LABELS),
        )

    def features(self) -> Iterator[Feature]:
        yield Feature(
            "`index`",
            ["index", OURS, file := self.file("titles", self.rows), "--text", "text", "--replace"],
            lambda: Index.create(OURS, self.rows, text="text", replace=True),
            is_long=True,
        )
        for part in (
            self.searching(),
            self.analysing(file),
            self.writing(),
            self.attaching(),
            self.wikipedia(),
        ):
            yield from part


def _whole(responses: list[Row]) -> None:
    if failed := [one["error"] for one in responses if "error" in one]:
        raise RuntimeError(f"A search failed: {failed[0]}")


def _update_by_query(client: OpenSearch, name: str) -> None:
    """As a task: a long one's own reply has more headers than Python takes."""
    task = client.update_by_query(index=name, refresh=True, wait_for_completion=False)["task"]
    while not client.tasks.get(task_id=task)["completed"]:
        time.sleep(0.02)


def duration(seconds: float) -> str:
    return f"{1_000 * seconds:.0f} ms" if seconds < 0.1 else f"{seconds:.{seconds < 10:d}f} s"


def timed(feature: Feature, is_large: bool) -> Iterator[tuple[str, str]]:
    """By interface. On a large input, a command that takes long has its peak memory too."""
    if feature.command:
        feature.before()
        runs = [phases.watch(*map(str, feature.command)) for _ in range(min(feature.rounds, 3))]
        taken, peak = median(run[2] for run in runs), max(size for run in runs for _, size in run[1])
        yield INTERFACES[0], duration(taken) + f", {peak / 1e9:.1f} GB" * (is_large and taken > 20)
    for interface, work in zip(INTERFACES[1:], (feature.call, feature.request), strict=True):
        if work and not (feature.is_long and is_large):
            feature.before()
            yield interface, duration(median(seconds(work) for _ in range(feature.rounds)))


@contextmanager
def _removing(client: OpenSearch) -> Iterator[None]:
    try:
        yield
    finally:
        for name in {OURS, PLAIN, WIKIPEDIA} & set(catalog.names(client)):
            Index(name, client).delete()
        client.indices.delete(index=PLAIN, ignore=404)


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    sizes: Annotated[list[int] | None, typer.Option("--texts")] = None,
) -> None:
    titles = list(lines(data / "scale" / "titles.txt.gz"))
    queries, client = list(lines(data / "scale" / "queries.txt"))[:QUERIES], connect()
    columns: dict[str, dict[str, str]] = {
        f"{one}, {size:,}": {} for one in INTERFACES for size in sizes or SIZES
    }
    for size in sizes or SIZES:
        with ExitStack() as stack:
            stack.enter_context(_removing(client))
            url, _ = stack.enter_context(gateway.serving(client.transport.get_connection().host))
            folder, rows = Path(stack.enter_context(TemporaryDirectory())), list(map(as_row, titles[-size:]))
            for feature in Job(rows, queries, folder, Index(OURS, client), connect(url)).features():
                for interface, figure in timed(feature, size > LARGE):
                    columns[column := f"{interface}, {size:,}"][feature.name] = figure
                    typer.echo(json.dumps([column, feature.name, figure]), err=True)
    print(tables.of_columns("", columns))


if __name__ == "__main__":
    typer.run(main)
