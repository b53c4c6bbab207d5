"""gistbit status, gistbit delete"""

import shlex
from dataclasses import asdict
from typing import Annotated

import typer
from rich.filesize import decimal

from gistbit.cli.options import AsJson, Cluster, Name, Rate, open_index, with_cluster
from gistbit.cli.terminal import console, print_json, printable, table
from gistbit.index import Index
from gistbit.store import catalog
from gistbit.store.failures import explained


@with_cluster
def status(
    cluster: Cluster,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="An index. Default: all of them.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show indexes. Pending documents wait for `gistbit sync`, because another client wrote them.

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
        "drift",
        "size",
        "text",
        "bits",
        "encoder",
        "teacher",
        right=("documents", "pending", "drift", "size"),
    )
    for state in states:
        cells = (
            state.name,
            f"{state.documents:,}",
            f"{state.pending:,}",
            "?" if state.drift is None else f"{state.drift:.0%}",
            decimal(state.bytes),
            ", ".join(state.text),
        )
        rows.add_row(*map(printable, (*cells, str(state.bits), state.encoder, state.teacher or "none")))
    console().print(rows if states else "No indexes yet. `gistbit index` makes one.")
    for state in states:
        notes = [f"{index!r} {why}: it is not synced." for index, why in state.skipped.items()]
        notes += [f"Run `gistbit refit {shlex.quote(state.name)}`: {state.refit}."] * bool(state.refit)
        for note in notes:
            print(printable(note))


@with_cluster
def delete(cluster: Cluster, name: Name, rate: Rate = None) -> None:
    """Delete an index that gistbit made. From an attached one, take out only what gistbit put in.

    Example: gistbit delete news
    """
    open_index(name, cluster).delete(rate)
