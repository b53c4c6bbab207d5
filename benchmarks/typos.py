"""Slips of the finger, for benchmarks/quality.py."""

import random
import re
from string import ascii_lowercase


def with_typo(text: str, rng: random.Random) -> str:
    """One letter dropped, added, changed or swapped with the next, in any word of four letters or more."""
    words = list(re.finditer(r"\b[A-Za-z]{4,}\b", text)) or list(re.finditer(r"[A-Za-z]{2,}", text))
    while words:
        word, letter = rng.choice(words), rng.choice(ascii_lowercase)
        at = rng.randrange(word.start(), word.end())
        swap = min(at, word.end() - 2)
        slips = (
            text[:at] + text[at + 1 :],
            text[:at] + letter + text[at:],
            text[:at] + letter + text[at + 1 :],
            text[:swap] + text[swap + 1] + text[swap] + text[swap + 2 :],
        )
        if (typed := rng.choice(slips)).lower() != text.lower():
            return typed
    return text
