"""Bring a term's senses from WordNet and from the written lists into one list, with probabilities."""

from dataclasses import replace

from gistbit.kb.plurals import plural
from scripts.graph.senses import Sense
from scripts.graph.wordnet import WordNet

MAX_SENSES = 10
MIN_SHARE = 0.04  # of a term's uses, for a sense from WordNet
UNLISTED_SHARE = 0.03  # for all of WordNet's senses together, where the lists give a term all of its uses
SENSES_BESIDE_LISTS = 3


def merged(
    wordnet: WordNet, from_wordnet: dict[str, list[Sense]], nouns: set[str], written: dict[str, list[Sense]]
) -> dict[str, list[Sense]]:
    """A term's weights sum to less than 1 if it is also another term's plural (`bears`) or a verb (`go`)."""
    terms = sorted(nouns | written.keys())
    plurals = set(map(plural, terms))
    result = {}
    for term in terms:
        listed, found = _without_repeats(written.get(term, [])), _by_concept(from_wordnet.get(term, []))
        claimed = min(sum(sense.weight for sense in listed), 1)
        if listed:
            named = {concept for sense in listed for concept in sense.concepts}
            found = [sense for sense in found if named.isdisjoint(sense.concepts[:2])][:SENSES_BESIDE_LISTS]
            is_mostly_else = term in plurals or (term not in nouns and bool(wordnet.readings(term)))
            senses = _scaled(listed, claimed) + _scaled(found, max((1 - claimed) / 2, UNLISTED_SHARE))
            share = (
                min(claimed, 1 if term in plurals else _noun_share(wordnet, term, 0.03, 5))
                if is_mostly_else
                else 1
            )
        else:
            senses, share = found, _noun_share(wordnet, term, 0, 0) if term in plurals else 1
        if senses:
            result[term] = _scaled(sorted(senses, key=lambda sense: -sense.weight)[:MAX_SENSES], share)
    return result


def _noun_share(wordnet: WordNet, term: str, least: float, smoothing: float) -> float:
    """How often WordNet's texts use the spelling as this noun. They are old, and lack most names."""
    readings = wordnet.readings(term)
    total = sum(readings.values())
    rivals = total - readings.get((term, "n"), 0)
    return max(1 - rivals / (total + smoothing), least) if total else 1 - 2 * least


def _scaled(senses: list[Sense], total: float) -> list[Sense]:
    weights = sum(sense.weight for sense in senses)
    return [replace(sense, weight=sense.weight * total / weights) for sense in senses]


def _by_concept(senses: list[Sense]) -> list[Sense]:
    """WordNet splits finer than a short text can tell: senses with one canonical concept become one."""
    firsts: dict[str, Sense] = {}
    for sense in _scaled(senses, 1):
        first = firsts.setdefault(sense.concepts[0], replace(sense, weight=0))
        first.weight += sense.weight
    return sorted((sense for sense in firsts.values() if sense.weight >= MIN_SHARE), key=lambda s: -s.weight)


def _without_repeats(senses: list[Sense]) -> list[Sense]:
    """Two lists may hold one sense. Each that stays has a concept of its own to be named by."""
    kept: list[Sense] = []
    for sense in sorted(senses, key=lambda sense: -sense.weight):
        is_new = set(sense.concepts) - {concept for other in kept for concept in other.concepts}
        same = (len(sense.related.keys() & other.related.keys()) > 0.4 * len(sense.related) for other in kept)
        if is_new and not any(same):
            kept.append(sense)
    return kept
