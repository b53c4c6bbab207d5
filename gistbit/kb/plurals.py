"""Regular English plurals. The graph lists the irregular ones."""


def plural(term: str) -> str:
    if term.endswith(("s", "x", "z", "ch", "sh")):
        return term + "es"
    if term.endswith("y") and term[-2:-1] not in "aeiou":
        return term[:-1] + "ies"
    return term[:-3] + "men" if term.endswith("man") and not term.endswith("human") else term + "s"
