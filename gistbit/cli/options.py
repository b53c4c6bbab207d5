"""The arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer
from opensearchpy import OpenSearch

from gistbit.errors import InputError
from gistbit.index import Index
from gistbit.ingest.readers import Format
from gistbit.settings import EncoderKind
from gistbit.store import schema
from gistbit.store.connect import connect

Name = Annotated[str, typer.Argument(help="The index.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
QueryText = Annotated[str | None, typer.Argument(metavar="[TEXT]", show_default=False)]
QueryFile = Annotated[
    str | None, typer.Option("--queries", metavar="FILE", help="A file of texts; - for stdin.")
]
QueryColumn = Annotated[
    str | None, typer.Option("--text", metavar="COL", help="The column of --queries to read.")
]
KbFiles = Annotated[
    list[Path] | None,
    typer.Option("--kb", metavar="FILE", help="Your own synonyms and concepts. May be repeated."),
]
GraphIndex = Annotated[
    str | None, typer.Option("--index", metavar="NAME", help="Use this index's graph, not the built-in one.")
]
Rate = Annotated[
    float | None, typer.Option(metavar="N", help="Write at most N documents a second. Default: no limit.")
]
Teacher = Annotated[
    str | None, typer.Option(metavar="MODEL|none|auto", help="A sentence-transformers model or folder.")
]
Encoder = Annotated[EncoderKind | None, typer.Option(help="`accurate` runs the teacher on every text.")]
Bits = Annotated[int | None, typer.Option(help="The size of a code.")]
RowsFile = Annotated[str, typer.Argument(help="Rows in any input format; - for stdin.", show_default=False)]
TextColumns = Annotated[
    list[str] | None, typer.Option("--text", metavar="COL", help="A column of text. May be repeated.")
]
IdColumn = Annotated[str | None, typer.Option("--id", metavar="COL", help="The column of ids.")]
FileFormat = Annotated[
    Format | None, typer.Option("--format", help="Default: from the name and the content.")
]
Encoding = Annotated[str | None, typer.Option(help="Default: detected.")]
Header = Annotated[bool | None, typer.Option(help="Whether a table has a header. Default: detected.")]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="A workbook's sheet. Default: the one with the columns.")
]
Output = Annotated[
    str | None, typer.Option(metavar="FILE.csv", help="Write the rows, with the results in new columns.")
]

Cluster: TypeAlias = Callable[[], OpenSearch]
"""Connects when called, so that a command can check its input before a node is installed or started."""

_CLUSTER_OPTIONS = {
    "url": (str, "The cluster [GISTBIT_URL]. Default: the local node."),
    "user": (str, "A user for basic auth [GISTBIT_USER]."),
    "password": (str, "Its password. Safer in GISTBIT_PASSWORD."),
    "api_key": (str, "An API key. Safer in GISTBIT_API_KEY."),
    "ca_file": (Path, "A certificate authority to trust [GISTBIT_CA_FILE]."),
    "aws_region": (str, "Sign requests with SigV4 [GISTBIT_AWS_REGION]."),
}


def with_cluster(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `cluster` parameter to typer as the options that choose a cluster."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        chosen = {name: arguments.pop(name) for name in _CLUSTER_OPTIONS}
        command(cluster=partial(connect, **chosen), **arguments)

    own = [
        parameter
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name != "cluster"
    ]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, typer.Option(help=help)],
        )
        for name, (kind, help) in _CLUSTER_OPTIONS.items()
    ]
    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    return run


def open_index(name: str, cluster: Cluster) -> Index:
    return Index(schema.check_name(name, pattern=True), cluster())


def check_one_input(text: str | None, queries: str | None) -> None:
    if (text is None) == (queries is None):
        raise InputError("Give either a text or --queries FILE.")
    if text is not None and not text.strip():
        raise InputError("The text is empty.")
