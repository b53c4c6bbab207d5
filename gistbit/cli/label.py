"""gistbit label, gistbit wikipedia"""

import csv
from typing import TYPE_CHECKING, Annotated

import typer

from gistbit.cli import labelled
from gistbit.cli.options import (
    AsJson,
    Cluster,
    Encoding,
    FileFormat,
    Header,
    IdColumn,
    Output,
    RowsFile,
    Sheet,
    Teacher,
    TextColumns,
    open_index,
    with_cluster,
)
from gistbit.errors import InputError
from gistbit.ingest.readers import ReadOptions, check_exists
from gistbit.progress import notices
from gistbit.settings import AUTO, BEST_LABELS, WIKIPEDIA, LabelMethod, Language

if TYPE_CHECKING:
    from gistbit.analysis.topics import Labels


@with_cluster
def label(
    cluster: Cluster,
    file: RowsFile,
    names: Annotated[
        list[str] | None,
        typer.Option("--labels", metavar="NAME,NAME", help="Default: twenty macro-categories."),
    ] = None,
    names_file: Annotated[
        str | None, typer.Option("--labels-file", metavar="FILE", help="Names, perhaps with descriptions.")
    ] = None,
    language: Annotated[
        Language | None, typer.Option(help="Of the labels. Default: that of the texts.")
    ] = None,
    k: Annotated[int, typer.Option("-k", help="How many labels a row gets in --json.")] = BEST_LABELS,
    text: TextColumns = None,
    id: IdColumn = None,
    truth: Annotated[
        str | None, typer.Option("--truth", "--label", metavar="COL", help="True labels to score against.")
    ] = None,
    output: Output = None,
    as_json: AsJson = False,
    index: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use the model of this index, not the teacher.")
    ] = None,
    teacher: Teacher = None,
    method: Annotated[
        LabelMethod | None, typer.Option(help="Default: names; w2c with --wikipedia; fel with --fresh.")
    ] = None,
    wikipedia: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"For w2c, fel and wel. Default: {WIKIPEDIA}.")
    ] = None,
    fresh: Annotated[
        str | None, typer.Option(metavar="NAME", help="An index to take fresh words from.")
    ] = None,
    fresh_text: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Its text field.")] = None,
    fresh_time: Annotated[str | None, typer.Option(metavar="FIELD", help="Its date field.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COL", help="When a row was written. Default: now.")
    ] = None,
    window: Annotated[
        str | None, typer.Option(metavar="TIME", help="How far from then a fresh text may be. Default: 6h.")
    ] = None,
    format: FileFormat = None,
    encoding: Encoding = None,
    header: Header = None,
    sheet: Sheet = None,
) -> None:
    """Give each row a topic, with no training data.

    Example: gistbit label posts.csv --labels "sport,politics,cooking" --output labelled.csv
    """
    from gistbit import analysis
    from gistbit.analysis.rows import Asked, read_rows
    from gistbit.analysis.wikipedia import times

    by_names = method == LabelMethod.NAMES or not (method or wikipedia or fresh)
    if by_names and (wikipedia or fresh):
        raise InputError("--wikipedia and --fresh are for the methods w2c, fel and wel.")
    if not by_names and (index or teacher):
        raise InputError("--index and --teacher are for the method `names`.")
    if not fresh and (fresh_text or fresh_time or time or window):
        raise InputError("--time, --window, --fresh-text and --fresh-time need --fresh NAME.")
    source = (
        analysis.Fresh(fresh, fresh_text or (), fresh_time, times.window(window) if window else None)
        if fresh
        else None
    )
    labelled.check_output(output, as_json, file, *filter(None, [names_file]))
    labels, asked = _labels(names, names_file), Asked(text or (), id, truth, time, usual_text=["text"])
    with read_rows(
        file, asked, ReadOptions(format, encoding, header, sheet=sheet), keep=bool(output)
    ) as rows:
        labels = labels or _labels_among(rows.truth)
        if by_names:
            lender = open_index(index, cluster) if index else None
            found = analysis.label(
                rows.texts, labels, k=k, language=language, index=lender, teacher=teacher or AUTO
            )
        else:
            found = analysis.Wikipedia(wikipedia or WIKIPEDIA, cluster()).label(
                rows.texts,
                labels,
                k=k,
                language=language,
                method=method,
                fresh=source,
                times=rows.times or None,
            )
        lines = ({"labels": [{"name": name, "score": round(one[name], 4)} for name in one]} for one in found)
        added: labelled.Columns = {
            "predicted_label": [next(iter(one), None) for one in found],
            "score": [round(next(iter(one.values()), 0.0), 4) for one in found],
        }
        labelled.show(rows, added, lines if as_json else None, output)


def _labels(names: list[str] | None, file: str | None) -> "Labels | None":
    from gistbit.analysis.topics import as_topics, read_topics

    if names and file:
        raise InputError("Give either --labels or --labels-file.")
    if file:
        return as_topics(read_topics(file))
    lines = [line for given in names or () for line in given.splitlines()]
    cells = (cell.strip() for row in csv.reader(lines, skipinitialspace=True) for cell in row)
    return as_topics(filter(None, cells)) if names else None


def _labels_among(truth: list[str]) -> "Labels | None":
    """The true labels' own names, unless they are macro-categories."""
    from gistbit.analysis.topics import macro_categories

    names = {name.casefold(): name for name in sorted(set(truth) - {""})}
    for macro in map(macro_categories, Language):
        if names and names.keys() <= {topic.name.casefold() for topic in macro}:
            return macro
    if names:
        notices.info("Choosing among the names of the %s true labels.", f"{len(names):,}")
    return list(names.values()) or None


@with_cluster
def wikipedia(
    cluster: Cluster,
    dump: Annotated[str, typer.Argument(help="pages-articles.xml, plain, .bz2 or .gz, in any language.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The index to make.")] = WIKIPEDIA,
    replace: Annotated[bool, typer.Option("--replace", help="Swap it for the index of that name.")] = False,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="MODEL|auto", help="To search the articles by meaning too. Default: none."),
    ] = None,
    shards: Annotated[int, typer.Option(help="Primary shards.")] = 1,
) -> None:
    """Load a Wikipedia's articles and categories, for `label --method w2c`.

    Example: gistbit wikipedia itwiki-latest-pages-articles.xml.bz2
    """
    from gistbit.analysis import Wikipedia

    check_exists(dump)
    client = open_index(name, cluster).client
    graph = Wikipedia.load(
        dump, name, client=client, replace=replace, teacher=teacher, shards=shards
    ).categories
    notices.info(
        "The rows with no text are categories. Their graph has %s nodes and %s edges.",
        f"{len(graph.names):,}",
        f"{len(graph.parents):,}",
    )
