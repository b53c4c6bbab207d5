"""Topics with no training data, from the labels' names alone."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from gistbit import progress
from gistbit.analysis import company
from gistbit.analysis.features import Matrix, checked, softmax
from gistbit.analysis.meaning import Meaning
from gistbit.analysis.topics import Labels, Topic, best, check_count, macro_categories, topics_for
from gistbit.errors import InputError
from gistbit.hashing.transformer import load_teacher
from gistbit.index import Index
from gistbit.kb.builtin import builtin_enricher
from gistbit.model import language as languages
from gistbit.progress import notices
from gistbit.settings import AUTO, BEST_LABELS, ENGLISH_TEACHER, MULTILINGUAL_TEACHER, FitOptions, Language

SAMPLE = 2_000  # texts for the teacher, whose time is most of the whole
SAMPLE_PER_LABEL = 50
MAX_SAMPLE = 5_000
CONTRAST = 12.0  # from a score to the share that is shown
WORTH_A_STUDENT = 1.5  # times the sample


def label(
    texts: Iterable[str],
    labels: Labels | None = None,
    *,
    k: int = BEST_LABELS,
    language: str | None = None,
    index: Index | None = None,
    teacher: str | None = AUTO,
) -> list[dict[str, float]]:
    """For each text its best `k` labels, with their shares. Give the texts together: they inform each other.

    With no `labels`, the twenty macro-categories in `language`, which by default is that of the texts.
    `index` lends its model in place of the teacher.
    """
    texts, teacher = checked(texts), FitOptions(teacher=teacher).teacher
    check_count(k)
    if index and teacher != AUTO:
        raise InputError("An index's model takes the place of the teacher. Give one of the two.")
    distinct = sorted(set(texts) - {""})  # so that neither their order nor their repeats change a label
    random.Random(0).shuffle(distinct)
    topics = topics_for(labels, language, distinct)
    if not distinct:
        return [{} for _ in texts]
    is_italian = language == Language.ITALIAN or topics == macro_categories(Language.ITALIAN)
    meaning = Meaning(index.model) if index else _meaning(distinct, teacher, is_italian)
    found: list[dict[str, float]] = []
    with progress.step("Labelling", len(distinct)) as advance:
        for scores in _scores(distinct, topics, meaning):
            found += best(softmax(CONTRAST * scores), topics, k)
            advance(len(scores))
    labelled = dict(zip(distinct, found, strict=True))
    return [labelled.get(text, {}).copy() for text in texts]


def _meaning(texts: Sequence[str], teacher: str | None, is_italian: bool) -> Meaning:
    enricher = builtin_enricher()
    share, foreign_texts = languages.measure_by(texts, enricher.speller)
    is_foreign = share < languages.MIN_ENGLISH or foreign_texts > languages.MAX_FOREIGN_TEXTS or is_italian
    if not teacher and is_foreign:
        raise InputError("The built-in graph reads only English. Leave out --teacher none.")
    if not teacher:
        return Meaning(enricher)
    if teacher == AUTO:
        teacher = MULTILINGUAL_TEACHER if is_foreign else ENGLISH_TEACHER
    if not is_foreign or teacher == ENGLISH_TEACHER:
        return Meaning(enricher, load_teacher(teacher))
    notices.info("This is not all English, so the teacher reads every text. --index is faster for many.")
    return Meaning(None, load_teacher(teacher))


def _scores(texts: Sequence[str], topics: list[Topic], meaning: Meaning) -> Iterable[Matrix]:
    """In batches. Where the texts are many, a student learns from the first to score them all."""
    named = meaning.of_topics(topics)
    for topic, vector in zip(topics, named, strict=True):
        if not vector.any():
            raise InputError(
                f"The graph knows no word of the label {topic.name!r}. Describe it, or use a teacher."
            )
    size = int(np.clip(SAMPLE_PER_LABEL * len(topics), SAMPLE, MAX_SAMPLE))
    sample = texts[:size] if len(texts) > WORTH_A_STUDENT * size else texts
    vectors = meaning.of_texts(sample)
    scores = company.refined(vectors, vectors @ named.T)
    if len(sample) == len(texts):
        return [scores]
    return meaning.scores(company.student(meaning.features(sample), scores), texts)
