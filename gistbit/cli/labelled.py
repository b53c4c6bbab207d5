"""Show what a command found for each row: as a table, as JSON Lines or in a file, with its score."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from gistbit.cli.terminal import console, print_columns, print_json_lines, printable, table
from gistbit.errors import InputError
from gistbit.files import sheets
from gistbit.files.output import STDOUT
from gistbit.progress import notices

if TYPE_CHECKING:
    from gistbit.analysis.corpus import Division
    from gistbit.analysis.rows import Rows

Columns: TypeAlias = Mapping[str, Sequence[Any]]


def check_output(output: str | None, as_json: bool, *inputs: str) -> None:
    if output == STDOUT and as_json:
        raise InputError("--json and --output - would both write to standard output. Give one.")
    if output is not None:
        sheets.check_target(output, *inputs)


def _write(rows: "Rows", added: Columns, output: str | None) -> None:
    if output:
        rows.write(output, added)
        if output != STDOUT:
            notices.info("Wrote %s rows to %s.", f"{len(rows.ids):,}", output)


def show(
    rows: "Rows",
    added: Columns,
    lines: Iterable[Mapping[str, Any]] | None,
    output: str | None,
) -> None:
    """The first of the `added` columns is the label. `lines` are given for --json."""
    _write(rows, added, output)
    if lines is not None:
        print_json_lines({"id": id, **line} for id, line in zip(rows.ids, lines, strict=True))
    elif not output:
        print_columns({"id": rows.ids, **added, "text": rows.texts})
    if any(rows.truth):
        _print_score(next(iter(added.values())), rows.truth, stderr=lines is not None or output == STDOUT)


def show_groups(
    found: "Division",
    added: Columns,
    lines: Iterable[Mapping[str, Any]],
    print_table: Callable[[Any], None] | None,
    output: str | None,
    as_json: bool,
) -> None:
    _write(found.corpus.rows, added, output)
    if as_json:
        print_json_lines(lines)
    elif print_table and output != STDOUT:
        print_table(found)
    if found.score:
        print(found.score, file=sys.stderr if as_json or output == STDOUT else sys.stdout)


def _print_score(given: Sequence[str | None], true: Sequence[str], stderr: bool) -> None:
    from gistbit.analysis import score

    result, numbers = score(given, true), ("precision", "recall", "F1", "rows")
    classes = table("class", *numbers, right=numbers)
    for name, one in result.classes.items():
        classes.add_row(
            printable(name), *(f"{n:.3f}" for n in (one.precision, one.recall, one.f1)), f"{one.rows:,}"
        )
    sys.stdout.flush()
    (screen := console(stderr)).print()
    screen.print(classes)
    screen.print(
        f"Accuracy {result.accuracy:.3f} and macro F1 {result.f1:.3f}, on {result.rows:,} labelled rows."
    )
