"""gistbit demo"""

from importlib.resources import as_file, files
from typing import Annotated

import typer

from gistbit.cli.hits import styled
from gistbit.cli.options import Cluster, open_index, with_any_cluster
from gistbit.cli.terminal import console, table
from gistbit.index import Index
from gistbit.ingest.readers import read
from gistbit.search_templates.templates import Mode
from gistbit.settings import AUTO

NAME = "gistbit-demo"
QUERIES = ("upcoming apple products", "cheap flights", "my laptop will not start", "what to cook tonight")
HITS = 3


@with_any_cluster
def demo(
    cluster: Cluster,
    teacher: Annotated[str, typer.Option(metavar="MODEL|none", help="The model to learn from.")] = AUTO,
) -> None:
    """Index a sample of model-written titles, and show the four modes side by side.

    Example: gistbit demo
    """
    index = open_index(NAME, cluster)
    if not index.exists():
        with as_file(files("gistbit.cli") / "model_written_titles.tsv") as path:
            Index.create(NAME, read(path), text="title", id="id", client=index.client, teacher=teacher)
    screen = console()
    screen.width = min(screen.width, 120)
    screen.print(
        f"{index.status().documents} titles, all invented by a language model. Query words are in bold."
    )
    for query in QUERIES:
        pages = [index.search(query, HITS, mode, highlight=True) for mode in Mode]
        rows = table(*Mode)
        rows.expand, rows.leading = True, 1
        for column in rows.columns:
            column.ratio = 1
        for rank in range(HITS):
            rows.add_row(*(styled(page[rank], ["title"]) if rank < len(page) else "-" for page in pages))
        screen.print(f"\n> {query}", style="bold cyan")
        screen.print(rows)
    screen.print(f'\nTry:  gistbit search {NAME} "a pet that is ill" --explain')
    screen.print("Then: gistbit index NAME your-file.csv")
    screen.print("The local node keeps running until `gistbit local stop`.")
