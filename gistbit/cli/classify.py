"""gistbit classify"""

from typing import Annotated

import typer

from gistbit.cli import labelled
from gistbit.cli.options import (
    AsJson,
    Cluster,
    IdColumn,
    Name,
    Output,
    RowsFile,
    TextColumns,
    open_index,
    with_cluster,
    with_reading,
)
from gistbit.ingest.readers import ReadOptions, check_exists
from gistbit.progress import notices
from gistbit.settings import ClassifyMethod


@with_cluster
@with_reading
def classify(
    cluster: Cluster,
    reading: ReadOptions,
    name: Name,
    file: RowsFile,
    label: Annotated[str, typer.Option(metavar="FIELD", help="The index's field of classes to learn.")],
    method: Annotated[
        ClassifyMethod, typer.Option(help="`bayes` is naive Bayes, and `codes` asks the nearest codes.")
    ] = ClassifyMethod.BLEND,
    text: TextColumns = None,
    id: IdColumn = None,
    truth: Annotated[
        str | None,
        typer.Option(metavar="COL", help="True labels to score against. Default: named as --label."),
    ] = None,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Learn the labels of an index's documents, and label a file's rows.

    Example: gistbit classify tickets new.csv --label queue --output routed.csv
    """
    from gistbit.analysis import Classifier
    from gistbit.analysis.rows import Asked, read_rows

    check_exists(file)
    labelled.check_output(output, as_json, file)
    index = open_index(name, cluster)
    asked = Asked(text or (), id, truth, usual_text=index.meta.text, usual_truth=label)
    with read_rows(file, asked, reading, keep=bool(output)) as rows:
        classifier = Classifier.learn(index, label, method)
        notices.info("On examples that were held out, the accuracy is %.3f.", classifier.accuracy)
        predictions = classifier.classify(rows.texts)
        labels = [one.label for one in predictions]
        confidences = [round(one.confidence, 4) for one in predictions]
        lines = ({"label": one, "confidence": p} for one, p in zip(labels, confidences, strict=True))
        added: labelled.Columns = {"predicted_label": labels, "confidence": confidences}
        labelled.show(rows, added, lines if as_json else None, output)
        known = sum(
            classifier.has_learned(text) for text, true in zip(rows.texts, rows.truth, strict=False) if true
        )
        if known:
            notices.info(
                "%s of the scored rows have the text of an example, which flatters the score.", f"{known:,}"
            )
