"""Other wordings of a query, with its synonyms and corrections. BM25 scores each beside the typed one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product

from gistbit.kb.enrich import Enriched, Enricher
from gistbit.text.segment import readable, word_spans


@dataclass(frozen=True)
class Choice:
    """What else the typed words from `start` to `end` may be, best first."""

    start: int
    end: int
    phrases: list[str]
    is_users: bool = False


def find_choices(
    enricher: Enricher, texts: Sequence[str], enriched: Enriched, users_only: bool
) -> list[list[Choice]]:
    """For each text: the user's synonyms, then corrections, then other synonyms."""
    reading, mentions, typed = enriched.reading, enriched.mentions, enriched.reading.typed
    choices: list[list[Choice]] = [[] for _ in range(typed.texts)]

    def add(start: int, last: int, phrases: list[str], is_users: bool = False) -> None:
        first = int(typed.rows.searchsorted(typed.rows[start]))
        choices[typed.rows[start]].append(Choice(start - first, last + 1 - first, phrases, is_users))

    def add_synonyms(is_users: bool) -> None:
        links = enricher.synonyms.users if is_users else enricher.synonyms.others
        for mention in links.sizes(mentions.nodes).nonzero()[0].tolist():
            start, end = mentions.starts[mention], mentions.ends[mention]
            names = [enricher.names[node] for node in links.at(mentions.nodes[mention])]
            add(int(reading.origins[start]), int(reading.origins[end - 1]), names, is_users)

    add_synonyms(is_users=True)
    if users_only:
        return choices
    for place, corrections in (reading.corrections | enricher.doubter.doubts(texts, reading)).items():
        add(place, place, corrections)
    add_synonyms(is_users=False)
    return choices


def wordings(text: str, choices: Sequence[Choice]) -> Iterator[str]:
    """The likeliest first: every choice at its best, then at its second best and so on, then the mixes."""
    by_span: dict[tuple[int, int], list[str]] = {}
    for choice in choices:
        by_span.setdefault((choice.start, choice.end), []).extend(choice.phrases)
    if not by_span:
        return
    places, text, phrases = word_spans(text), readable(text), list(by_span.values())
    alike = ([own[rank % len(own)] for own in phrases] for rank in range(max(map(len, phrases))))
    seen = {text}
    for picked in chain(alike, product(*(["", *own] for own in phrases))):
        wording, free_until = text, len(places)
        for (start, end), phrase in sorted(zip(by_span, picked, strict=True), reverse=True):
            if phrase and end <= free_until:
                wording = wording[: places[start][0]] + phrase + wording[places[end - 1][1] :]
                free_until = start
        if wording not in seen:
            seen.add(wording)
            yield wording
