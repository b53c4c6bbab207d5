"""gistbit senses"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from gistbit.cli import labelled
from gistbit.cli.options import AsJson, Cluster, Name, Output, Truth, open_index, with_cluster
from gistbit.cli.terminal import console, printable, shortened, table

if TYPE_CHECKING:
    from gistbit.analysis import Senses


@with_cluster
def senses(
    cluster: Cluster,
    name: Name,
    word: Annotated[str, typer.Argument(metavar="WORD", help="One word.")],
    k: Annotated[
        int | None, typer.Option("-k", metavar="N", help="How many. Default: as many as stand apart.")
    ] = None,
    truth: Truth = None,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Show the senses that a word has in these documents.

    Example: gistbit senses news apple
    """
    from gistbit.analysis import word_senses

    phrase = word_senses.checked_word(word, k)
    labelled.check_output(output, as_json)
    with word_senses.read_uses(open_index(name, cluster), phrase, truth, bool(output)) as corpus:
        found = word_senses.senses_in(corpus, word, k)
        lines = ({"word": phrase, "sense": own.pop("number"), **own} for own in map(asdict, found.senses))
        labelled.show_groups(found, {"sense": found.numbers}, lines, _print_senses, output, as_json)


def _print_senses(found: "Senses") -> None:
    rows = table("sense", "share", "concept", "context words", "examples", right=("sense", "share"))
    for one in found.senses:
        about = one.concept or "", ", ".join(one.words)
        rows.add_row(str(one.number), f"{one.share:.0%}", *map(printable, about), shortened(one.examples))
    console().print(rows)
