"""gistbit dedupe"""

from typing import TYPE_CHECKING, Annotated

import typer

from gistbit.cli import labelled
from gistbit.cli.options import AsJson, Cluster, Name, Output, Truth, open_index, with_cluster
from gistbit.cli.terminal import print_columns
from gistbit.progress import notices
from gistbit.settings import DUPLICATE_THRESHOLD

if TYPE_CHECKING:
    from gistbit.analysis import Duplicates


@with_cluster
def dedupe(
    cluster: Cluster,
    name: Name,
    threshold: Annotated[
        float, typer.Option(metavar="SHARE", help="The least similarity, up to 1 for the same text.")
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
        notices.info("Documents: %s. Exact copies: %s. Near-duplicates: %s.", *map("{:,}".format, counts))
        labelled.show_groups(found, added, lines, None if output else _print_duplicates, output, as_json)


def _print_duplicates(found: "Duplicates") -> None:
    rows = [
        (number, one.id, one.similarity, one.text)
        for number, group in enumerate(found.groups, 1)
        for one in group
    ]
    if rows:
        print_columns(dict(zip(("group", "id", "similarity", "text"), zip(*rows, strict=True), strict=True)))
