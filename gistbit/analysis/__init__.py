"""What texts are about. A search imports none of this."""

from gistbit.analysis.classify import Classifier, Prediction
from gistbit.analysis.scores import Score, score
from gistbit.analysis.topics import Topic, macro_categories, read_topics
from gistbit.analysis.wikipedia import Fresh, Wikipedia
from gistbit.analysis.zero_shot import label

__all__ = [
    "Classifier",
    "Fresh",
    "Prediction",
    "Score",
    "Topic",
    "Wikipedia",
    "label",
    "macro_categories",
    "read_topics",
    "score",
]
