"""Bring texts to the one form that the rest of the pipeline reads."""

import unicodedata


def normalize(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def mend(text: str) -> str:
    """Replace lone surrogates (half an emoji), which UTF-8 cannot carry, with U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def node_name(name: str) -> str:
    """A term as the graph spells it, so that `Wi-Fi` and `wi-fi` are one."""
    return " ".join(normalize(mend(name)).split())
