"""gistbit status, gistbit delete"""

from dataclasses import asdict
from typing import Annotated

import typer
from rich.filesize import decimal

from gistbit.cli.options import AsJson, Cluster, Name, open_index, with_cluster
from gistbit.cli.terminal import console, print_json, printable, table
from gistbit.index import Index
from gistbit.progress import notices
from gistbit.store import catalog
from gistbit.store.failures import explained


@with_cluster
def status(
    cluster: Cluster,
    name: Annotated[str | None, typer.Argument(help="An index. Default: all of them.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show indexes. Pending documents have a text and no code, because another client wrote them.

    Example: gistbit status news
    """
    if name is None:
        with explained(client := cluster()):
            states = [Index(one, client).status() for one in catalog.names(client)]
    else:
        states = [open_index(name, cluster).status()]
    if as_json:
        for state in states:
            print_json(asdict(state))
        return
    rows = table(
        "name",
        "documents",
        "pending",
        "size",
        "text",
        "bits",
        "encoder",
        "teacher",
        right=("documents", "pending", "size"),
    )
    for state in states:
        cells = (
            state.name,
            f"{state.documents:,}",
            f"{state.pending:,}",
            decimal(state.bytes),
            ", ".join(state.text),
        )
        rows.add_row(*map(printable, (*cells, str(state.bits), state.encoder, state.teacher or "none")))
    console().print(rows if states else "No indexes yet. `gistbit index` makes one.")


@with_cluster
def delete(cluster: Cluster, name: Name) -> None:
    """Delete an index that gistbit made, with its documents and its model.

    Example: gistbit delete news
    """
    open_index(name, cluster).delete()
    notices.info("Deleted %r.", name)
