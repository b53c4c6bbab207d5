"""gistbit search, gistbit similar"""

import json
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from gistbit.cli import hits, options
from gistbit.cli.options import (
    AsJson,
    Cluster,
    Name,
    QueryColumn,
    QueryFile,
    QueryText,
    grouped,
    open_index,
    with_cluster,
)
from gistbit.errors import InputError
from gistbit.index import Index
from gistbit.ingest.queries import read_questions
from gistbit.search_templates.hits import Results
from gistbit.search_templates.templates import Mode
from gistbit.settings import Expansion, Vectors


def _page(
    mode: Annotated[Mode, typer.Option(help="How to rank.")] = Mode.HYBRID,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many hits.")] = 10,
    offset: Annotated[int, typer.Option(metavar="N", help="How many hits to skip.")] = 0,
    filters: Annotated[
        list[str] | None,
        typer.Option(
            "--filter", help="FIELD=VALUE, or with !=, >, >=, <, <=. May be repeated; all must hold."
        ),
    ] = None,
    facets: Annotated[
        list[str] | None,
        typer.Option("--facet", metavar="FIELD", help="Count a field's values over the matching set."),
    ] = None,
    highlight: Annotated[bool, typer.Option("--highlight", help="Add highlights to --json.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Say why each hit matched.")] = False,
) -> dict[str, Any]:
    page = {"mode": mode, "k": k, "offset": offset, "filters": filters or (), "facets": facets or ()}
    return page | {"highlight": highlight, "explain": explain}


with_page = grouped("how", _page)


@with_cluster
@with_page
def search(
    cluster: Cluster,
    how: dict[str, Any],
    name: Name,
    words: QueryText = None,
    queries: QueryFile = None,
    column: QueryColumn = None,
    rerank: Annotated[
        Vectors | None, typer.Option(help="Order the best 50 again, with these joint vectors.")
    ] = None,
    expand: Annotated[
        Vectors | None, typer.Option(help="Add the nearest items of these joint vectors.")
    ] = None,
    expand_by: Annotated[Expansion | None, typer.Option(help="Which items. Default: both.")] = None,
    show_query: Annotated[
        bool, typer.Option("--show-query", help="Print the request instead of sending it.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find texts by meaning and by their words.

    Example: gistbit search news "upcoming apple products" --filter 'year>=2020' --explain
    """
    text = options.one_text(words, queries)
    if rerank and expand and rerank != expand:
        raise InputError("--rerank and --expand must name the same vectors.")
    if expand_by and not expand:
        raise InputError("--expand-by needs --expand.")
    index = open_index(name, cluster)
    fields = index.meta.text
    texts: Iterable[str] = [text]
    if queries:
        texts = (question.text for question in read_questions(queries, column, likely=fields))
    how["highlight"] |= not (as_json or show_query)
    by, joint = expand and (expand_by or Expansion.BOTH), None
    if vectors := rerank or expand:
        from gistbit.analysis import JointSearch

        joint = JointSearch(index, vectors)
    if show_query:
        for query in texts:
            own = joint.expanded(query, how["mode"], by, how) if joint else how
            _print_request(index, index.request(query, **own), as_json)
        return
    if joint:
        pages: Iterable[Results] = (
            joint.search(query, rerank=bool(rerank), expand=by, **how) for query in texts
        )
    else:
        pages = index.search_many(texts, **how)
    for results in pages:
        hits.show(results, fields, as_json, bool(queries), how["filters"])


@with_cluster
@with_page
def similar(
    cluster: Cluster,
    how: dict[str, Any],
    name: Name,
    id: Annotated[str, typer.Argument(metavar="ID", help="A document's id.")],
    as_json: AsJson = False,
) -> None:
    """Find the texts that are most like a stored one.

    Example: gistbit similar news 42 --mode hash
    """
    index = open_index(name, cluster)
    how["highlight"] |= not as_json
    hits.show(index.similar(id, **how), index.meta.text, as_json, heading=True, filters=how["filters"])


def _print_request(index: Index, body: dict[str, Any], as_json: bool) -> None:
    """As Dashboards' Dev Tools take it, or with --json the body alone."""
    if not as_json:
        print(f"POST /{index.name}/_search/template")
    print(json.dumps(body))
