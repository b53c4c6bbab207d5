"""The arguments and options that several commands share."""

import inspect
import os
import shlex
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer
from opensearchpy import OpenSearch

from gistbit.errors import InputError, NotFoundError
from gistbit.index import Index
from gistbit.ingest.readers import Format, ReadOptions
from gistbit.local import node
from gistbit.settings import EncoderKind
from gistbit.store import schema
from gistbit.store.connect import connect

Name = Annotated[str, typer.Argument(metavar="NAME", help="The index.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
QueryText = Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Or --queries.")]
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
    str | None,
    typer.Option(
        metavar="MODEL|none|auto",
        help="The sentence-transformers model or folder to learn from. Default: by language.",
    ),
]
Encoder = Annotated[
    EncoderKind | None, typer.Option(help="`accurate` runs the teacher on every text. Default: fast.")
]
Bits = Annotated[int | None, typer.Option(metavar="N", help="The size of a code. Default: 256.")]
Shards = Annotated[int, typer.Option(metavar="N", help="Primary shards.")]
Truth = Annotated[
    str | None, typer.Option("--truth", "--label", metavar="COL", help="True labels to score against.")
]
RowsFile = Annotated[str, typer.Argument(metavar="FILE", help="Rows in any input format; - for stdin.")]
TextColumns = Annotated[
    list[str] | None, typer.Option("--text", metavar="COL", help="A column of text. May be repeated.")
]
IdColumn = Annotated[str | None, typer.Option("--id", metavar="COL", help="The column of ids.")]
Output = Annotated[
    str | None, typer.Option(metavar="FILE.csv", help="Write the rows, with the results in new columns.")
]

Cluster: TypeAlias = Callable[[], OpenSearch]
"""Connects when called, so that a command can check its input before a node is installed or started.

It pickles, for the gateway's workers.
"""
Command: TypeAlias = Callable[..., None]


def grouped(name: str, group: Callable[..., object]) -> Callable[[Command], Command]:
    """Typer sees the parameters of `group` in place of the command's `name`, which gets its result."""
    options = inspect.signature(group).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            made = group(**{option: arguments.pop(option) for option in options})
            command(**arguments, **{name: made})

        own = (one for one in inspect.signature(command).parameters.values() if one.name != name)
        added = (one.replace(kind=one.KEYWORD_ONLY) for one in options.values())
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return run

    return decorate


def _cluster(
    may_install: bool,
    url: Annotated[
        str | None, typer.Option(metavar="URL", help="The cluster [GISTBIT_URL]. Default: the local node.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="A user for basic auth [GISTBIT_USER].")
    ] = None,
    password: Annotated[
        str | None, typer.Option(metavar="SECRET", help="Its password. Safer in GISTBIT_PASSWORD.")
    ] = None,
    api_key: Annotated[
        str | None, typer.Option(metavar="SECRET", help="An API key. Safer in GISTBIT_API_KEY.")
    ] = None,
    ca_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A certificate authority to trust [GISTBIT_CA_FILE].")
    ] = None,
    aws_region: Annotated[
        str | None, typer.Option(metavar="REGION", help="Sign requests with SigV4 [GISTBIT_AWS_REGION].")
    ] = None,
) -> Cluster:
    secrets = {"user": user, "password": password, "api_key": api_key}
    return partial(_connect, may_install, url, **secrets, ca_file=ca_file, aws_region=aws_region)


def _connect(may_install: bool, url: str | None, **credentials: Any) -> OpenSearch:
    if not (may_install or url or os.environ.get("GISTBIT_URL") or node.has_been_used()):
        raise NotFoundError(
            "There are no indexes yet: `gistbit demo` or `gistbit index` makes one in a local node. "
            "To use a cluster, give --url or set GISTBIT_URL."
        )
    return connect(url, **credentials)


def _reading(
    format: Annotated[Format | None, typer.Option(help="Default: from the name and the content.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Default: detected.")] = None,
    header: Annotated[
        bool | None, typer.Option(help="Whether a table has a header. Default: detected.")
    ] = None,
    sheet: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A workbook's sheet. Default: the one with the columns."),
    ] = None,
) -> ReadOptions:
    return ReadOptions(format, encoding, header, sheet=sheet)


with_cluster = grouped("cluster", partial(_cluster, False))
with_any_cluster = grouped("cluster", partial(_cluster, True))  # for which a local node is worth its download
with_reading = grouped("reading", _reading)


def open_index(name: str, cluster: Cluster) -> Index:
    return Index(schema.check_name(name, pattern=True), cluster())


def one_text(words: list[str] | None, queries: str | None) -> str:
    """Empty if there is a file of them. Words are not joined, since the second may be a stray filter."""
    if bool(words) == (queries is not None):
        raise InputError("Give either a text or --queries FILE.")
    if words and len(words) > 1:
        raise InputError(f"Put quotes around a text of several words: {shlex.quote(' '.join(words)[:100])}")
    if words and not words[0].strip():
        raise InputError("The text is empty.")
    return words[0] if words else ""
