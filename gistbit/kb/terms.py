"""What is known of each term of a text, for people to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from gistbit.kb.enrich import Enricher
from gistbit.text.bags import Bags

MIN_P = 0.005  # of a concept that is shown
MIN_NOUN = 0.05  # a word that is less likely a noun than this is left out
CONCEPTS = 10
RELATED = 8


@dataclass(frozen=True)
class Term:
    """A term as read in one text. Concepts and related terms are best first."""

    name: str
    concepts: dict[str, float]  # p(concept | text)
    related: dict[str, float]
    synonyms: list[str]
    typed: str  # the words of the text that it was read from


def explain(enricher: Enricher, texts: Sequence[str]) -> list[list[Term]]:
    enriched, names = enricher.enrich(texts), enricher.names
    mentions, found, reading = enriched.mentions, enriched.found, enriched.reading

    def named(bags: Bags) -> list[dict[str, float]]:
        weights: list[dict[str, float]] = [{} for _ in range(len(mentions))]
        for row, id, weight in zip(bags.rows.tolist(), bags.ids.tolist(), bags.weights.tolist(), strict=True):
            weights[row][names[id]] = weight
        return weights

    every = found.concepts(found.senses.weights >= 0).merged()
    concepts = named(every[every.weights >= MIN_P].best(CONCEPTS))
    related = named(enriched.related.best(RELATED))
    users, others = (
        named(links.of(mentions.nodes)) for links in (enricher.synonyms.users, enricher.synonyms.others)
    )
    senses = enricher.conceptualizer.senses
    is_ambiguous = senses.of_node.sizes(mentions.nodes) > 1
    terms: list[list[Term]] = [[] for _ in texts]
    for mention, sense in zip(enriched.senses.rows.tolist(), enriched.senses.ids.tolist(), strict=True):
        node, term = mentions.nodes[mention], senses.terms[sense]
        if is_ambiguous[mention] and sum(concepts[mention].values()) < MIN_NOUN:
            continue
        synonyms = list(users[mention] | others[mention])
        start, last = reading.origins[[mentions.starts[mention], mentions.ends[mention] - 1]]
        name = names[node if names[term] in synonyms else term]
        typed = " ".join(reading.typed.at(start, last + 1))
        terms[mentions.rows[mention]].append(Term(name, concepts[mention], related[mention], synonyms, typed))
    return terms
