"""English stems and stop words."""

import Stemmer

_UNSEARCHED = (
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these "
    "they this to was will with"
)
_FUNCTION_WORDS = (
    "about above after again against all also am another any anybody anyone anything aren because been "
    "before being below between both can cannot could couldn did didn do does doesn doing don down during "
    "each either else even ever every everyone everything few from had has hasn have haven having he her "
    "here hers herself him himself his how i isn its itself just ll many may me might more most much "
    "must my myself neither nor nothing now off once one only onto other others our ours out over own per "
    "re same shall she should shouldn since so some somebody someone something still than them themselves "
    "those though through too toward towards under until up upon us ve versus very via vs wasn we were what "
    "when where whether which while who whom whose why within without won would wouldn yet you your yours"
)

UNSEARCHED_WORDS = frozenset(_UNSEARCHED.split())
"""The few words that BM25 ignores."""

STOP_WORDS = UNSEARCHED_WORDS | frozenset(_FUNCTION_WORDS.split())
"""Words that are never a term of the graph on their own."""


def is_searched(word: str) -> bool:
    return word.isalnum() and word not in UNSEARCHED_WORDS


def stem(words: list[str]) -> list[str]:
    """Snowball stems, as the index's analyzer makes them."""
    # A stemmer is not thread-safe, and is cheap to make. Its cache only slows distinct words down.
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(words)
    return stems
