"""Print a page of hits."""

from collections.abc import Sequence
from dataclasses import asdict

from rich.text import Text

from gistbit.cli.terminal import console, print_json, printable, table
from gistbit.search_templates.filters import compared
from gistbit.search_templates.hits import Hit, Results
from gistbit.store.schema import Json, values_at

SHOWN_CHARACTERS = 300


def show(
    results: Results, fields: Sequence[str], as_json: bool, heading: bool, filters: Sequence[str]
) -> None:
    """A table has a column for each of the user's fields that was filtered on."""
    if as_json:
        counts = {"total": results.total, "facets": results.facets} if results.facets else {}
        print_json({"query": results.query, "hits": [_as_json(hit) for hit in results], **counts})
        return
    screen = console()
    if heading:
        screen.print(printable(results.query[:SHOWN_CHARACTERS]), style="bold")
    shown = [
        path
        for path in compared(filters)
        if path not in fields and any(values_at(hit.source, path) for hit in results)
    ]
    rows = table("id", "score", "distance", *map(printable, shown), "text", right=("score", "distance"))
    for hit in results:
        text = styled(hit, fields)
        if hit.reasons:
            text.append(f"\n  {printable(str(hit.reasons))}", "dim")
        cells = (", ".join(map(str, values_at(hit.source, path)))[:SHOWN_CHARACTERS] for path in shown)
        distance = "" if hit.distance is None else str(hit.distance)
        rows.add_row(printable(hit.id), f"{hit.score:.3f}", distance, *map(printable, cells), text)
    screen.print(
        rows if results else "No hits." + " A filter compares whole values, with their case." * bool(filters)
    )
    if results.facets:
        screen.print(f"\n{results.total:,} documents match.")
    for field, values in results.facets.items():
        screen.print(
            printable(f"{field}: " + ", ".join(f"{value} ({count:,})" for value, count in values.items()))
        )
    if heading:
        screen.print()


def styled(hit: Hit, fields: Sequence[str]) -> Text:
    """The hit's text, with the query's words in bold."""
    text = Text.assemble(*((printable(piece), "bold" * is_match) for piece, is_match in hit.pieces(fields)))
    text.truncate(SHOWN_CHARACTERS, overflow="ellipsis")
    return text


def _as_json(hit: Hit) -> Json:
    line = {"id": hit.id, "score": hit.score, "distance": hit.distance, "source": hit.source}
    if hit.highlights:
        line["highlights"] = hit.highlights
    if hit.reasons:
        line["reasons"] = {**asdict(hit.reasons), "text": str(hit.reasons)}
    return line
