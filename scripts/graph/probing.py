"""Ask a masked language model to complete Hearst patterns, as Probase asked the web."""

from collections import Counter
from collections.abc import Callable, Sequence

from gistbit.kb.plurals import plural
from scripts.graph.models import fill_masks

CONCEPT_PATTERNS = (
    "[MASK] such as {} are common .",
    "{} and other [MASK] .",
    "various [MASK] , including {} .",
)
PEER_PATTERN = "{} such as {} and [MASK] ."


def _averaged(answers: Sequence[dict[str, float]], singular: Callable[[str], str]) -> Counter[str]:
    guesses: Counter[str] = Counter()
    for answer in answers:
        for word, p in answer.items():
            guesses[singular(word)] += p / len(answers)
    return guesses


def guess_concepts(terms: Sequence[str], singular: Callable[[str], str]) -> dict[str, Counter[str]]:
    """ "[MASK] such as otter" gives mammal and animal. It also gives fish, so the caller must filter."""
    answers = [fill_masks([pattern.format(term) for term in terms]) for pattern in CONCEPT_PATTERNS]
    return {term: _averaged(own, singular) for term, *own in zip(terms, *answers, strict=True)}


def guess_peers(senses: Sequence[tuple[str, str]], singular: Callable[[str], str]) -> list[Counter[str]]:
    """For each term and concept: "tools such as hammer and [MASK]" gives saw and axe."""
    prompts = [PEER_PATTERN.format(plural(concept), term) for term, concept in senses]
    return [_averaged([answer], singular) for answer in fill_masks(prompts)]
