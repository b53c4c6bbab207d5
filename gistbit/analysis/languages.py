"""Whether some texts, however few, are English or Italian."""

from collections.abc import Sequence

from gistbit.kb.builtin import builtin_enricher
from gistbit.model import language
from gistbit.text.segment import split

DOUBT = 1  # less than a fit's: English survives a multilingual teacher, and nothing else an English one
FOREIGN_NAMES = 0.35  # the share of English below which names are not merely jargon
ITALIAN_ENDINGS = 0.75  # of the longer words. Italian has .9, and Spanish and Portuguese about .55.
_IBERIAN = frozenset(["el", "los", "las", "y", "que", "para", "por", "em", "os", "um", "uma", "de", "do"])


def is_foreign(texts: Sequence[str]) -> bool:
    if not texts:
        return False
    share, foreign_texts = language.measure_by(texts, builtin_enricher().speller, DOUBT)
    return share < language.MIN_ENGLISH or foreign_texts > language.MAX_FOREIGN_TEXTS


def are_foreign_names(names: Sequence[str]) -> bool:
    return language.measure_by(names, builtin_enricher().speller, DOUBT)[0] < FOREIGN_NAMES


def is_italian(texts: Sequence[str]) -> bool:
    """Nearly all of its words end in a vowel."""
    words = [word for text in texts[: language.SAMPLE] for word in split(text) if word.isalpha()]
    endings = [word[-1] in "aeiouàèìòù" for word in words if len(word) > 3]
    is_iberian = sum(word in _IBERIAN for word in words) > len(words) / 30
    return sum(endings) > ITALIAN_ENDINGS * len(endings) and not is_iberian and is_foreign(texts)
