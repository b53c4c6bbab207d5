"""python -m benchmarks.report RESULTS.json... [--chart FILE.svg]"""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks import chart, results, tables, targets


def main(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    image: Annotated[Path | None, typer.Option("--chart", help="Draw quality against speed here.")] = None,
) -> None:
    """Print the tables and targets of one run or several. Where two have the same figure, the last counts.

    Example: python -m benchmarks.report quality.json speed.json --chart chart.svg
    """
    figures = results.read(*files)
    print(tables.render(figures), tables.LEGEND, targets.table(figures), sep="\n\n")
    if image:
        try:
            chart.draw(figures, image)
        except KeyError as missing:
            raise typer.BadParameter(
                f"The chart needs the speed part and every headline set, and {missing} is not there."
            ) from None


if __name__ == "__main__":
    typer.run(main)
