"""gistbit wikipedia"""

from typing import Annotated

import typer

from gistbit.cli.options import Cluster, Shards, open_index, with_any_cluster
from gistbit.ingest.readers import check_exists
from gistbit.progress import notices
from gistbit.settings import WIKIPEDIA


@with_any_cluster
def wikipedia(
    cluster: Cluster,
    dump: Annotated[
        str, typer.Argument(metavar="DUMP", help="pages-articles.xml, plain, .bz2 or .gz, in any language.")
    ],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The index to make.")] = WIKIPEDIA,
    replace: Annotated[bool, typer.Option("--replace", help="Swap it for the index of that name.")] = False,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="MODEL|auto", help="To search the articles by meaning too. Default: none."),
    ] = None,
    shards: Shards = 1,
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
