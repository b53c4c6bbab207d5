"""Rebuild gistbit/kb/data/wordnet.json.gz from the WordNet 3.0 database.

apt-get install wordnet-base wordnet-sense-index
python scripts/build_wordnet.py /usr/share/wordnet
"""

import gzip
import json
import shutil
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import nltk
from nltk.corpus.reader.wordnet import Synset, WordNetCorpusReader

from gistbit.text.segment import split
from gistbit.text.stem import STOP_WORDS, stem

OUTPUT = Path(__file__).parent.parent / "gistbit/kb/data/wordnet.json.gz"
CONCEPTS_PER_TERM = 5
LEVELS = 5  # how far above a sense its concepts may stand
DECAY = 0.7  # per level
VAGUE_SIZE = 12_000  # a concept with more descendants than this (entity, object, organism) says nothing


class EnglishWordNet(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping to other languages, which needs nltk's own download of WordNet."""


def open_wordnet(folder: Path, scratch: Path) -> WordNetCorpusReader:
    """Debian leaves out `lexnames`, which nltk insists on; we use none of its names."""
    for file in folder.iterdir():
        if file.is_file():
            shutil.copy(file, scratch)
    (scratch / "lexnames").write_text("".join(f"{number:02} file{number} 0\n" for number in range(45)))
    nltk.data.path.append(str(scratch))
    with warnings.catch_warnings(action="ignore"):
        return EnglishWordNet(str(scratch), None)


def spelled(lemma: str) -> str:
    return lemma.replace("_", " ").lower()


def parents(synset: Synset) -> list[Synset]:
    return synset.hypernyms() + synset.instance_hypernyms()


@cache
def ancestors(synset: Synset) -> dict[Synset, int]:
    """Each ancestor, and how many levels up it stands."""
    levels: dict[Synset, int] = {}
    for parent in parents(synset):
        for ancestor, level in {parent: 0, **ancestors(parent)}.items():
            levels[ancestor] = min(level + 1, levels.get(ancestor, level + 1))
    return levels


@cache
def familiarity(concept: Synset, size: int) -> float:
    """How often the concept's name was tagged in running text, discounted for very large classes."""
    return (min(concept.lemmas()[0].count(), 12) + 0.4) ** 0.5 / max(size / 500, 1) ** 0.3


def concepts(senses: dict[Synset, float], sizes: Counter[Synset], term: str) -> dict[str, float]:
    """p(concept | term): the term's senses by frequency, spread over their ancestors.

    Near ancestors count most, and so do those that people name often: `fruit` rather than `pome`.
    """
    scores: Counter[str] = Counter()
    for sense, frequency in senses.items():
        shares: Counter[str] = Counter()
        for ancestor, level in ancestors(sense).items():
            name = spelled(ancestor.lemma_names()[0])
            if level <= LEVELS and sizes[ancestor] < VAGUE_SIZE and name != term:
                shares[name] += DECAY**level * familiarity(ancestor, sizes[ancestor])
        for name, share in shares.items():
            scores[name] += frequency * share / shares.total()
    best = sorted(scores.items(), key=lambda item: (-round(item[1], 9), item[0]))[:CONCEPTS_PER_TERM]
    total = sum(score for _, score in best)
    return {name: round(score / total, 3) for name, score in best if score / total >= 0.01}


def usage(wordnet: WordNetCorpusReader, lemma: str, part: str) -> Iterator[tuple[Synset, float]]:
    """Each sense of a lemma with its tagged count, smoothed in favour of the senses listed first."""
    for rank, sense in enumerate(wordnet.lemmas(lemma, part), 1):
        yield sense.synset(), sense.count() + 1 / rank


def is_noun(wordnet: WordNetCorpusReader, lemma: str, frequency: float) -> bool:
    """False for words that are mostly something else: a verb (`says`, `running`), or a plural (`jobs`)."""
    rivals = {(base, part) for part in "nvar" for base in wordnet._morphy(lemma, part)} - {(lemma, "n")}
    strongest = max((sum(count for _, count in usage(wordnet, *rival)) for rival in rivals), default=0)
    return strongest <= 3 * frequency


def build(wordnet: WordNetCorpusReader) -> dict[str, object]:
    sizes = Counter(ancestor for synset in wordnet.all_synsets("n") for ancestor in ancestors(synset))
    isa = {}
    for lemma in sorted(wordnet.all_lemma_names("n")):
        term, senses = spelled(lemma), dict(usage(wordnet, lemma, "n"))
        telling = [word for word in split(term) if word not in STOP_WORDS and word.isalpha()]
        if len(term) > 2 and telling and is_noun(wordnet, lemma, sum(senses.values())):
            isa[term] = concepts(senses, sizes, term)
    others = {lemma for part in "var" for lemma in wordnet.all_lemma_names(part)}
    others |= {form for part in "var" for form in wordnet._exception_map[part]}
    plurals = wordnet._exception_map["n"].items()
    return {
        "isa": isa,
        "plurals": {spelled(form): spelled(bases[0]) for form, bases in plurals if spelled(bases[0]) in isa},
        "other_stems": sorted(set(stem([word for word in others if word.isalpha()]))),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        data = build(open_wordnet(Path(sys.argv[1]), Path(scratch)))
    OUTPUT.write_bytes(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), mtime=0))
