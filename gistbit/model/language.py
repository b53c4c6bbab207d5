"""Suit the teacher and the graph to the language of a corpus."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gistbit.kb.packed import PackedGraph
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.settings import AUTO, ENGLISH_TEACHER, MULTILINGUAL_TEACHER, FitOptions
from gistbit.text.bags import totals
from gistbit.text.segment import segment
from gistbit.text.spelling import Speller
from gistbit.text.stem import STOP_WORDS, stem

SAMPLE = 3_000
MIN_ENGLISH = 0.65  # of the words. English names and jargon reach .87, and French, the nearest, about .5.
MAX_FOREIGN_TEXTS = 0.1
_DOUBT = 10  # English words that every corpus is credited with, so that a few odd names decide nothing


def measure(
    texts: Sequence[str], are_english: Callable[[list[str]], list[bool]], doubt: float = _DOUBT
) -> tuple[float, float]:
    """The share of words that are English, and of texts that plainly are not. Short words tell nothing."""
    words = segment(texts[:SAMPLE])
    tells = np.array(
        [word.isalpha() and (len(word) > 3 or not word.isascii()) for word in words.distinct], bool
    )
    is_known = np.array([word in STOP_WORDS for word in words.distinct], bool)
    is_known |= np.array(are_english(words.distinct), bool)
    ours, others = (
        totals((tells & one)[words.ids], words.rows, words.texts) for one in (is_known, ~is_known)
    )
    share = (ours.sum() + doubt) / (ours.sum() + others.sum() + doubt)
    return float(share), float(((others >= 3) & (others > ours)).mean())


def measure_by(texts: Sequence[str], speller: Speller, doubt: float = _DOUBT) -> tuple[float, float]:
    """By a compiled graph, whose dictionary has rare words too."""
    return measure(texts, lambda words: [offer is None for offer in speller.offers(words)], doubt)


def _measure_before_fit(texts: Sequence[str], english: PackedGraph) -> tuple[float, float]:
    """By the common words of the graph, which would take seconds to compile."""
    common = set(stem([english.names[node] for node in english.nodes.frequencies.nonzero()[0]]))
    return measure(texts, lambda words: [root in common for root in stem(words)])


def suited(texts: Sequence[str], options: FitOptions, english: PackedGraph) -> tuple[FitOptions, PackedGraph]:
    """The options with a teacher by name, and the graph to start from. Naming the English one keeps both."""
    if options.teacher == ENGLISH_TEACHER:
        return options, english
    share, foreign_texts = _measure_before_fit(texts, english)
    is_foreign = share < MIN_ENGLISH
    if options.teacher == AUTO:
        is_mixed = is_foreign or foreign_texts > MAX_FOREIGN_TEXTS
        options = replace(options, teacher=MULTILINGUAL_TEACHER if is_mixed else ENGLISH_TEACHER)
        if is_mixed:
            notices.info("Many of the texts are not English, so the teacher is a multilingual one.")
    if not is_foreign:
        return options, english
    # The graph would read the Italian `cane`, a dog, as a stick.
    notices.info("Few of the words are English, so the built-in graph is left out.")
    return options, english.nothing()


def warn_of_foreign(texts: Sequence[str], model: Model) -> None:
    """For texts that come to a model with the English teacher."""
    if measure_by(texts, model.enricher.speller)[1] > MAX_FOREIGN_TEXTS:
        notices.warning(
            "Many of these texts are not English, and this index's teacher reads only English, so their "
            "codes will be poor. Run `gistbit refit` with --teacher auto."
        )
