"""gistbit cluster"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gistbit.cli import labelled
from gistbit.cli.options import AsJson, Cluster, Name, Output, Truth, open_index, with_cluster
from gistbit.cli.terminal import console, save, shortened, table
from gistbit.settings import Representation
from gistbit.store import catalog
from gistbit.store.failures import explained

if TYPE_CHECKING:
    from gistbit.analysis import Clustering


@with_cluster
def cluster(
    cluster: Cluster,
    name: Name,
    k: Annotated[
        int | None, typer.Option("-k", metavar="N", help="How many. Default: as many as stand apart best.")
    ] = None,
    representation: Annotated[
        Representation, typer.Option(help="`lssm` and `gssm` are the words' local and global senses.")
    ] = Representation.CODES,
    truth: Truth = None,
    write: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Store each document's cluster in this new field.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a page with a map.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For k-means.")] = 0,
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
        name_of = {None: None} | {one.number: one.name for one in found.clusters}
        names = [name_of[number] for number in found.numbers]
        lines = (
            {"id": id, "cluster": n, "name": one}
            for id, n, one in zip(found.ids, found.numbers, names, strict=True)
        )
        labelled.show_groups(
            found, {"cluster": found.numbers, "cluster_name": names}, lines, _print_clusters, output, as_json
        )
    if report:
        save(report, found.report())
    if write:
        found.write(write)


def _print_clusters(found: "Clustering") -> None:
    rows = table("cluster", "size", "name and words", "typical texts", right=("cluster", "size"))
    for one in found.clusters:
        rows.add_row(
            str(one.number),
            f"{one.size:,}",
            shortened([one.name, f"({', '.join(one.words)})"]),
            shortened(one.typical),
        )
    console().print(rows)
