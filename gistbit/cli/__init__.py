"""The `gistbit` command. It only wraps the library."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from gistbit import progress
from gistbit.cli import (
    classify,
    cluster,
    compare,
    dashboards,
    dedupe,
    demo,
    explain,
    indexing,
    kb,
    label,
    live,
    local,
    manage,
    search,
    senses,
    serve,
    terminal,
    wikipedia,
)
from gistbit.errors import GistbitError


def _summary(help: str | None) -> str:
    """Its first sentence, which typer would cut to fit one line."""
    return (help or "").partition("\n")[0].partition(". ")[0].rstrip(".")


app = typer.Typer(
    help="Search by meaning for short texts, on stock OpenSearch.\n\nExample: gistbit demo",
    epilog="`gistbit COMMAND --help` has each one's options, and an example.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    indexing.index,
    search.search,
    search.similar,
    explain.explain,
    compare.compare,
    classify.classify,
    label.label,
    wikipedia.wikipedia,
    cluster.cluster,
    dedupe.dedupe,
    senses.senses,
    serve.serve,
    dashboards.dashboards,
    live.attach,
    live.sync,
    live.refit,
    manage.status,
    manage.delete,
):
    app.command(short_help=_summary(command.__doc__))(command)
for name, group in {"kb": kb.app, "local": local.app}.items():
    app.add_typer(group, name=name, short_help=_summary(group.info.help))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("gistbit", version("gistbit"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    context.with_resource(progress.listening(terminal.progress_bar))
    context.with_resource(terminal.showing_notices())


def main(arguments: list[str] | None = None) -> None:
    atexit.register(gc.freeze)  # or the exit would spend longer on collecting than a search takes
    try:
        app(arguments, prog_name="gistbit")
    except (GistbitError, OSError) as error:
        print(f"error: {terminal.printable(str(error))}", file=sys.stderr)
        sys.exit(1)
