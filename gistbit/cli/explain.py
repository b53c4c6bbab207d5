"""gistbit explain"""

import sys
from collections.abc import Sequence
from itertools import islice

from gistbit import knowledge
from gistbit.cli import options
from gistbit.cli.options import (
    AsJson,
    Cluster,
    GraphIndex,
    KbFiles,
    QueryColumn,
    QueryFile,
    QueryText,
    open_index,
    with_cluster,
)
from gistbit.cli.terminal import console, json_line, printable, table
from gistbit.errors import InputError
from gistbit.files.rows import MAX_QUERY
from gistbit.ingest.queries import read_questions
from gistbit.kb import terms
from gistbit.kb.enrich import Enricher
from gistbit.kb.plurals import plural
from gistbit.kb.terms import Term
from gistbit.model.parallel import in_batches, map_texts

_SHOWN = 4


@with_cluster
def explain(
    cluster: Cluster,
    words: QueryText = None,
    queries: QueryFile = None,
    column: QueryColumn = None,
    index: GraphIndex = None,
    kb: KbFiles = None,
    as_json: AsJson = False,
) -> None:
    """Show the terms of a text, with their concepts and related terms.

    Example: gistbit explain "apple and pear"
    """
    text = options.one_text(words, queries)
    if len(text) > MAX_QUERY:
        raise InputError(f"The text is longer than {MAX_QUERY:,} characters.")
    texts = [one.text for one in read_questions(queries, column)] if queries else [text]
    if index and not kb:
        enricher = open_index(index, cluster).model.enricher
    else:
        enricher = knowledge.enricher(kb or [], open_index(index, cluster).packed_graph() if index else None)
    if as_json:
        sys.stdout.writelines(map_texts(_json_lines, texts, enricher))
        return
    for batch in in_batches(texts):
        for one, found in zip(batch, terms.explain(enricher, batch), strict=True):
            _print_table(one, found)


def _json_lines(texts: Sequence[str], enricher: Enricher) -> str:
    """Writing them takes as long as finding the terms, so the workers do both."""
    pairs = zip(texts, terms.explain(enricher, texts), strict=True)
    return "".join(json_line({"text": text, "terms": list(map(_as_json, own))}) for text, own in pairs)


def _as_json(term: Term) -> dict[str, object]:
    return {
        "term": term.name,
        "concepts": [{"name": name, "p": round(p, 4)} for name, p in term.concepts.items()],
        "related": [{"name": name, "score": round(score, 4)} for name, score in term.related.items()],
        "synonyms": term.synonyms,
        "typed": term.typed,
    }


def _print_table(text: str, terms: list[Term]) -> None:
    rows = table("term", "concepts", "related", "synonyms")
    for term in terms:
        cells = (
            ", ".join(f"{name} {weight:.2f}" for name, weight in islice(part.items(), _SHOWN))
            for part in (term.concepts, term.related)
        )
        is_as_typed = term.typed.replace(" ", "") in (name := term.name.replace(" ", ""), plural(name))
        read = term.name if is_as_typed else f"{term.name} ({term.typed})"
        rows.add_row(*map(printable, (read, *cells, ", ".join(term.synonyms[:_SHOWN]))))
    screen = console()
    screen.print(printable(text), style="bold")
    screen.print(rows if terms else "No known term.")
    screen.print()
