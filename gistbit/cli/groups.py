"""gistbit cluster, gistbit dedupe, gistbit senses"""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gistbit.cli import labelled
from gistbit.cli.options import AsJson, Cluster, Name, Output, open_index, with_cluster
from gistbit.cli.terminal import console, print_columns, print_json_lines, printable, table
from gistbit.files.output import STDOUT, created
from gistbit.progress import notices
from gistbit.settings import DUPLICATE_THRESHOLD, Representation
from gistbit.store import catalog
from gistbit.store.failures import explained

if TYPE_CHECKING:
    from gistbit.analysis import Clustering, Duplicates, Senses
    from gistbit.analysis.corpus import Division

Truth = Annotated[
    str | None, typer.Option("--truth", "--label", metavar="FIELD", help="True labels to score against.")
]
_SHOWN = 160  # characters of a text


@with_cluster
def cluster(
    cluster: Cluster,
    name: Name,
    k: Annotated[
        int | None, typer.Option("-k", help="How many. Default: as many as stand apart best.")
    ] = None,
    representation: Annotated[
        Representation, typer.Option(help="`lssm` and `gssm` are the words' local and global senses.")
    ] = Representation.CODES,
    truth: Truth = None,
    write: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Store each document's cluster in this new field.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a page with a map.")] = None,
    seed: Annotated[int, typer.Option(help="For k-means.")] = 0,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Divide the documents into clusters, and name each.

    Example: gistbit cluster tickets -k 20 --report tickets.html
    """
    from gistbit.analysis import clusters
    from gistbit.analysis.clusters.write_back import check_field
    from gistbit.analysis.corpus import read_corpus
    from gistbit.evaluation import pages

    clusters.check_options(k, representation)
    labelled.check_output(output, as_json)
    if report:
        pages.check_target(report)
    index = open_index(name, cluster)
    if write is not None:
        with explained(index.client):
            check_field(index.client, catalog.require(index.client, name), write)
    with read_corpus(index, truth, keep=bool(output)) as corpus:
        found = clusters.cluster_corpus(corpus, k, representation, seed)
        names = [number and found.clusters[number - 1].name for number in found.numbers]
        lines = (
            {"id": id, "cluster": n, "name": one}
            for id, n, one in zip(found.ids, found.numbers, names, strict=True)
        )
        _show(
            found, {"cluster": found.numbers, "cluster_name": names}, lines, _print_clusters, output, as_json
        )
    if report:
        with created(report) as file:
            file.write(found.report())
        notices.info("Wrote %s.", report)
    if write:
        found.write(write)


@with_cluster
def dedupe(
    cluster: Cluster,
    name: Name,
    threshold: Annotated[
        float, typer.Option(help="The least similarity, up to 1 for the same text.")
    ] = DUPLICATE_THRESHOLD,
    truth: Truth = None,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Find groups of near-duplicates. Nothing is deleted.

    Example: gistbit dedupe tickets --threshold 0.8 --output duplicates.csv
    """
    from gistbit.analysis import duplicates
    from gistbit.analysis.corpus import read_corpus

    duplicates.check_threshold(threshold)
    labelled.check_output(output, as_json)
    with read_corpus(open_index(name, cluster), truth, keep=bool(output)) as corpus:
        found = duplicates.dedupe_corpus(corpus, threshold)
        copies = {
            one.id: (group[0].id, round(one.similarity, 4)) for group in found.groups for one in group[1:]
        }
        added: labelled.Columns = {
            "duplicate_group": found.numbers,
            "duplicate_of": [copies.get(id, (None, None))[0] for id in found.ids],
            "similarity": [copies.get(id, (None, None))[1] for id in found.ids],
        }
        lines = (
            {
                "group": number,
                "documents": [vars(one) | {"similarity": round(one.similarity, 4)} for one in group],
            }
            for number, group in enumerate(found.groups, 1)
        )
        counts = len(found.ids), (same := sum(one == 1 for _, one in copies.values())), len(copies) - same
        notices.info(
            "Documents: %s. Copies of another: %s. Only like another: %s.", *map("{:,}".format, counts)
        )
        _show(found, added, lines, None if output else _print_duplicates, output, as_json)


@with_cluster
def senses(
    cluster: Cluster,
    name: Name,
    word: Annotated[str, typer.Argument(help="One word.", show_default=False)],
    k: Annotated[int | None, typer.Option("-k", help="How many. Default: as many as stand apart.")] = None,
    truth: Truth = None,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Show the senses that a word has in these documents.

    Example: gistbit senses news apple
    """
    from gistbit.analysis import word_senses

    phrase = word_senses.checked_word(word, k)
    labelled.check_output(output, as_json)
    with word_senses.read_uses(open_index(name, cluster), phrase, truth, bool(output)) as corpus:
        found = word_senses.senses_in(corpus, word, k)
        lines = ({"word": phrase, "sense": own.pop("number"), **own} for own in map(asdict, found.senses))
        _show(found, {"sense": found.numbers}, lines, _print_senses, output, as_json)


def _show(
    found: "Division",
    added: labelled.Columns,
    lines: Iterable[Mapping[str, Any]],
    print_table: Callable[[Any], None] | None,
    output: str | None,
    as_json: bool,
) -> None:
    labelled.write(found.corpus.rows, added, output)
    if as_json:
        print_json_lines(lines)
    elif print_table and output != STDOUT:
        print_table(found)
    if found.score:
        print(found.score, file=sys.stderr if as_json or output == STDOUT else sys.stdout)


def _texts(texts: list[str]) -> str:
    return "\n".join(printable(text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…") for text in texts)


def _print_clusters(found: "Clustering") -> None:
    rows = table("cluster", "size", "name and words", "typical texts", right=("cluster", "size"))
    for one in found.clusters:
        rows.add_row(
            str(one.number),
            f"{one.size:,}",
            _texts([one.name, f"({', '.join(one.words)})"]),
            _texts(one.typical),
        )
    console().print(rows)


def _print_senses(found: "Senses") -> None:
    rows = table("sense", "share", "concept", "context words", "examples", right=("sense", "share"))
    for one in found.senses:
        about = one.concept or "", ", ".join(one.words)
        rows.add_row(str(one.number), f"{one.share:.0%}", *map(printable, about), _texts(one.examples))
    console().print(rows)


def _print_duplicates(found: "Duplicates") -> None:
    rows = [
        (number, one.id, one.similarity, one.text)
        for number, group in enumerate(found.groups, 1)
        for one in group
    ]
    if rows:
        print_columns(dict(zip(("group", "id", "similarity", "text"), zip(*rows, strict=True), strict=True)))
