"""gistbit label"""

import csv
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gistbit.cli import labelled
from gistbit.cli.options import (
    AsJson,
    Cluster,
    IdColumn,
    Output,
    RowsFile,
    Teacher,
    TextColumns,
    Truth,
    grouped,
    open_index,
    with_cluster,
    with_reading,
)
from gistbit.errors import InputError
from gistbit.ingest.readers import ReadOptions
from gistbit.progress import notices
from gistbit.settings import AUTO, BEST_LABELS, WIKIPEDIA, LabelMethod, Language

if TYPE_CHECKING:
    from gistbit.analysis import Fresh
    from gistbit.analysis.topics import Labels


def _fresh(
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
) -> "tuple[Fresh | None, str | None]":
    """The index to take words from, and the column of times."""
    from gistbit.analysis.wikipedia import Fresh, times

    if fresh:
        return Fresh(fresh, fresh_text or (), fresh_time, times.window(window) if window else None), time
    if fresh_text or fresh_time or time or window:
        raise InputError("--time, --window, --fresh-text and --fresh-time need --fresh NAME.")
    return None, None


@with_cluster
@with_reading
@grouped("enriching", _fresh)
def label(
    cluster: Cluster,
    reading: ReadOptions,
    enriching: tuple[Any, str | None],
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
    k: Annotated[
        int, typer.Option("-k", metavar="N", help="How many labels a row gets in --json.")
    ] = BEST_LABELS,
    text: TextColumns = None,
    id: IdColumn = None,
    truth: Truth = None,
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
) -> None:
    """Give each row a topic, with no training data.

    Example: gistbit label posts.csv --labels "sport,politics,cooking" --output labelled.csv
    """
    from gistbit import analysis
    from gistbit.analysis.rows import Asked, read_rows

    fresh, time = enriching
    by_names = method == LabelMethod.NAMES or not (method or wikipedia or fresh)
    if by_names and (wikipedia or fresh):
        raise InputError("--wikipedia and --fresh are for the methods w2c, fel and wel.")
    if not by_names and (index or teacher):
        raise InputError("--index and --teacher are for the method `names`.")
    labelled.check_output(output, as_json, file, *filter(None, [names_file]))
    labels, asked = _labels(names, names_file), Asked(text or (), id, truth, time, usual_text=["text"])
    with read_rows(file, asked, reading, keep=bool(output)) as rows:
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
                fresh=fresh,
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
