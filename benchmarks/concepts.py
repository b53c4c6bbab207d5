"""How often an ambiguous term's leading concept is right, by the built-in graph alone.

python benchmarks/concepts.py benchmarks/ambiguous/model_labelled_test.tsv [--misses]

A concept is right if the row lists it, or its last word. A term that is not found counts as wrong.
"""

from pathlib import Path

import typer

from gistbit import knowledge
from gistbit.ingest.readers import read
from gistbit.kb.terms import Term


def leading(word: str, terms: list[Term]) -> str:
    """Of the term itself or else of the phrase that it is part of, as `apple` is of `apple tree`."""
    holding = [term for term in terms if f" {word} " in f" {term.typed} " and term.concepts]
    return next(iter(min(holding, key=lambda term: len(term.typed)).concepts)) if holding else ""


def is_right(concept: str, row: dict[str, str]) -> bool:
    return not {concept, concept.rpartition(" ")[2]}.isdisjoint(map(str.strip, row["concepts"].split(",")))


def main(labels: Path, misses: bool = False) -> None:
    rows = list(read(labels))
    for name, column in (("in its text", "text"), ("alone", "term")):
        found = knowledge.explain([row[column] for row in rows])
        answers = [leading(row["term"], terms) for row, terms in zip(rows, found, strict=True)]
        wrong = [
            (row, answer) for row, answer in zip(rows, answers, strict=True) if not is_right(answer, row)
        ]
        print(f"{name}: {len(rows) - len(wrong)} of {len(rows)} right, {1 - len(wrong) / len(rows):.1%}")
        for row, answer in wrong if misses and column == "text" else ():
            print(
                f"  {row['text']}: {row['term']} → {answer or 'nothing'}, not {row['concepts'].split(',')[0]}"
            )


if __name__ == "__main__":
    typer.run(main)
