"""gistbit kb import, export, show"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from gistbit import knowledge
from gistbit.cli.options import AsJson, Cluster, GraphIndex, KbFiles, Name, open_index, with_cluster
from gistbit.cli.terminal import console, print_json, printable, table
from gistbit.errors import InputError, NotFoundError
from gistbit.kb.formats import Format, write_edges
from gistbit.kb.lexicon import spellings
from gistbit.kb.packed import RELATIONS, SOURCES, PackedGraph, Source
from gistbit.progress import notices
from gistbit.text.normalize import node_name

app = typer.Typer(
    help="Teach an index your vocabulary, and look into its graph.\n\nExample: gistbit kb show apple",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_INSTANCES = 20


@app.command("import")
@with_cluster
def import_(
    cluster: Cluster,
    name: Name,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Probase, CSV, GraphML, SKOS or Solr synonyms; - for stdin."),
    ] = None,
    format: Annotated[Format | None, typer.Option(help="Default: from the name and the content.")] = None,
    forget: Annotated[bool, typer.Option("--replace", help="Drop the edges that you gave before.")] = False,
) -> None:
    """Add your synonyms and concepts to an index. They work at once, with no refit.

    Example: gistbit kb import shop synonyms.txt
    """
    if not (files or forget):
        raise InputError("Name a file to import, after the index.")
    graphs = [knowledge.read_graph(file, format) for file in files or ()]
    done = open_index(name, cluster).teach(graphs, replace=forget)
    notices.info(
        "%r has %s edges of yours. Documents updated: %s.", name, f"{done.edges:,}", f"{done.documents:,}"
    )


@app.command()
@with_cluster
def export(
    cluster: Cluster,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Its suffix sets the format; - for stdout.")],
    index: GraphIndex = None,
    kb: KbFiles = None,
    sources: Annotated[
        list[Source] | None, typer.Option("--source", help="Only edges from here. May be repeated.")
    ] = None,
    format: Annotated[Format | None, typer.Option(help="Default: from the name, or csv.")] = None,
) -> None:
    """Write a graph's edges to a file.

    Example: gistbit kb export mine.csv --index shop --source user
    """
    graph = _graph(cluster, index, kb).only(sources or SOURCES)
    notices.info("Wrote %s edges.", f"{write_edges((edge for edge, _ in graph.listed()), file, format):,}")


@app.command()
@with_cluster
def show(
    cluster: Cluster,
    term: Annotated[
        str | None, typer.Argument(metavar="TERM", help="Default: the size of the graph.")
    ] = None,
    index: GraphIndex = None,
    kb: KbFiles = None,
    as_json: AsJson = False,
) -> None:
    """Show a term's edges, out of any context, and some of its instances.

    Example: gistbit kb show apple
    """
    graph = _graph(cluster, index, kb)
    if term is None:
        _show_size(graph, as_json)
    else:
        _show_term(graph, node_name(term), as_json)


def _graph(cluster: Cluster, index: str | None, kb: list[Path] | None) -> PackedGraph:
    return knowledge.packed_graph(kb or [], open_index(index, cluster).packed_graph() if index else None)


def _show_size(graph: PackedGraph, as_json: bool) -> None:
    counts = Counter(zip(graph.edges.sources.tolist(), graph.edges.relations.tolist(), strict=True))
    edges = {
        source: {relation: counts[row, column] for column, relation in enumerate(RELATIONS)}
        for row, source in enumerate(SOURCES)
    }
    if as_json:
        print_json({"terms": int(graph.is_term.sum()), "edges": edges})
        return
    rows = table("source", *RELATIONS, right=tuple(RELATIONS))
    for source, by_relation in edges.items():
        rows.add_row(source, *(f"{count:,}" for count in by_relation.values()))
    console().print(f"{graph.is_term.sum():,} terms, with these edges:", rows)


def _show_term(graph: PackedGraph, term: str, as_json: bool) -> None:
    if (node := spellings(graph).get(term)) is None:
        raise NotFoundError(f"The graph has no term {term!r}.")
    (own,) = (graph.edges.terms == node).nonzero()
    edges = list(graph.listed(own[np.lexsort((-graph.edges.weights[own], graph.edges.relations[own]))]))
    instances = graph.instances(node)[:_INSTANCES]
    if as_json:
        lines = [{**edge._asdict(), "source": source} for edge, source in edges]
        print_json({"term": graph.names[node], "edges": lines, "instances": instances})
        return
    lines_of: dict[tuple[str, ...], list[str]] = {}
    for edge, source in edges:
        lines_of.setdefault((edge.sense, edge.relation, source), []).append(f"{edge.target} {edge.weight:g}")
    senses = list(dict.fromkeys(sense for sense, *_ in lines_of))
    rows = table("sense", "relation", "source", "targets")
    for key in sorted(lines_of, key=lambda key: senses.index(key[0])):
        rows.add_row(*map(printable, (*key, ", ".join(lines_of[key]))))
    screen = console()
    screen.print(printable(graph.names[node]), style="bold")
    screen.print(rows if edges else "No edges of its own.")
    if instances:
        screen.print(printable(f"Instances: {', '.join(instances)}"))
