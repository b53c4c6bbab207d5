"""What texts are about, and which belong together. A plain search imports none of this."""

from gistbit.analysis.classify import Classifier, Prediction
from gistbit.analysis.clusters import Clustering, cluster
from gistbit.analysis.duplicates import Duplicates, dedupe
from gistbit.analysis.scores import Score, score
from gistbit.analysis.sd2v import JointSearch
from gistbit.analysis.topics import Topic, macro_categories, read_topics
from gistbit.analysis.wikipedia import Fresh, Wikipedia
from gistbit.analysis.word_senses import Senses, senses
from gistbit.analysis.zero_shot import label

__all__ = [
    "Classifier",
    "Clustering",
    "Duplicates",
    "Fresh",
    "JointSearch",
    "Prediction",
    "Score",
    "Senses",
    "Topic",
    "Wikipedia",
    "cluster",
    "dedupe",
    "label",
    "macro_categories",
    "read_topics",
    "score",
    "senses",
]
