"""python -m benchmarks DATA"""

import random
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import gateway, quality, results, scale, sets, speed, tables, targets
from benchmarks.builds import Builds, Size
from benchmarks.quality import Variant
from benchmarks.results import Figures

SIZES = ("100000x1", "1000000x1", "1000000x3")


class Part(StrEnum):
    QUALITY = "quality"
    SPEED = "speed"
    SCALE = "scale"
    GATEWAY = "gateway"


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A folder for each set.")],
    parts: Annotated[list[Part] | None, typer.Option("--part")] = None,
    names: Annotated[list[str] | None, typer.Option("--set", help="For quality.")] = None,
    variants: Annotated[list[Variant] | None, typer.Option("--variant", help="For quality.")] = None,
    sizes: Annotated[
        list[Size] | None,
        typer.Option("--build", parser=Size.parse, metavar="TITLESxSHARDS", help="For scale."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The figures are merged into this file.")] = Path("results.json"),
    keep: Annotated[bool, typer.Option("--keep", help="Leave the indexes in the cluster.")] = False,
) -> None:
    """Measure gistbit beside its peers. With no --part: the parts that the other options are for, or all.

    Example: python -m benchmarks data --set quora --variant default --variant peers
    """
    found, has_titles = sets.names_in(data), (data / "scale" / "titles.txt.gz").exists()
    implied = [Part.QUALITY] * bool(names or variants) + [Part.SCALE] * bool(sizes)
    parts = parts or implied or (list(Part) if has_titles else [Part.QUALITY])
    if unknown := set(names or ()) - set(found):
        raise typer.BadParameter(f"{data} has no set {min(unknown)!r}. It has: {', '.join(found) or 'none'}.")
    if Part.QUALITY in parts and not found:
        raise typer.BadParameter(f"No folder in {data} has corpus.jsonl and queries.jsonl.")
    if set(parts) - {Part.QUALITY} and not has_titles:
        raise typer.BadParameter(f"Speed, scale and the gateway need {data / 'scale' / 'titles.txt.gz'}.")

    def record(figures: Figures) -> None:
        results.add(out, figures)
        print(tables.render(figures), end="\n\n", flush=True)

    results.add(out, {"machine": results.machine()})  # a path that cannot be written fails now
    for name in names or found if Part.QUALITY in parts else ():
        dataset = sets.load(data / name)
        for variant in variants or Variant:
            if scores := quality.measure(dataset, variant, keep):
                record({"quality": {name: scores}})
    if set(parts) - {Part.QUALITY}:
        with ExitStack() as cleanup:
            builds, rates = Builds(data / "scale", cleanup, keep), None
            if Part.SPEED in parts:
                record({"speed": (figures := speed.measure(builds))})
                rates = figures["titles_per_second"]
            if Part.GATEWAY in parts:
                index, _ = builds.ours(Size.parse(SIZES[1]))
                record(
                    {
                        "gateway": gateway.measure(
                            index, random.Random(0).sample(builds.titles, len(builds.titles))
                        )
                    }
                )
            for size in sizes or map(Size.parse, SIZES) if Part.SCALE in parts else ():
                rates = rates or speed.rates(speed.transformers(), builds.titles)
                record({"scale": {str(builds.capped(size)): scale.measure(builds, size, rates)}})
    figures = results.read(out)
    print(f"# All of {out}", tables.render(figures), targets.table(figures), sep="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
