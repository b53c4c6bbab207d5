"""Topics with no training data, from the labels' names alone."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from gistbit import progress
from gistbit.analysis import company, languages
from gistbit.analysis.arguments import checked, opened
from gistbit.analysis.features import Matrix, softmax
from gistbit.analysis.meaning import Meaning
from gistbit.analysis.topics import Labels, Topic, best, check_count, topics_for
from gistbit.errors import InputError
from gistbit.hashing.transformer import load_teacher
from gistbit.index import Index
from gistbit.kb.builtin import builtin_enricher
from gistbit.model.language import warn_of_foreign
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
    index: Index | str | None = None,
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
    meaning = _lent(opened(index), distinct) if index else _taught(distinct, topics, teacher, language)
    found: list[dict[str, float]] = []
    with progress.step("Labelling", len(distinct)) as advance:
        for scores in _scores(distinct, topics, meaning):
            found += best(softmax(CONTRAST * scores), topics, k)
            advance(len(scores))
    labelled = dict(zip(distinct, found, strict=True))
    return [labelled.get(text, {}).copy() for text in texts]


def _lent(index: Index, texts: Sequence[str]) -> Meaning:
    if index.meta.teacher == ENGLISH_TEACHER:
        warn_of_foreign(texts, index.model)
    return Meaning(index.model)


def _taught(texts: Sequence[str], topics: list[Topic], teacher: str | None, language: str | None) -> Meaning:
    enricher, names = builtin_enricher(), [phrase for topic in topics for phrase in topic.phrases]
    is_foreign = language == Language.ITALIAN or languages.is_foreign(texts)
    is_foreign |= not language and languages.are_foreign_names(names)
    if not teacher and is_foreign:
        raise InputError(
            "These texts or labels seem foreign, and the graph reads only English. Leave out --teacher none."
        )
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
