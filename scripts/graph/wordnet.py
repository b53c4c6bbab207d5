"""The senses of WordNet's nouns, with the concepts that people, and so a language model, would name."""

import shutil
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import permutations
from pathlib import Path

import nltk
from nltk.corpus.reader.wordnet import Lemma, Synset, WordNetCorpusReader

from gistbit.kb.edges import Edge, Relation
from gistbit.kb.packed import Source
from gistbit.text.segment import split
from gistbit.text.stem import STOP_WORDS
from scripts.graph.probing import guess_concepts
from scripts.graph.senses import Sense

CONCEPTS_PER_SENSE = 3
LEVELS = 7  # how far above a sense its concepts may stand
DECAY = 0.6  # per level
VAGUE_SIZE = 10_000  # a concept with more descendants than this (entity, object, organism) says nothing
_VAGUE = (
    "thing,item,part,unit,matter,type,kind,form,factor,element,attribute,instrumentation,instrumentality,"
    "article,content,group action,human action,human activity,possession,state,relation,measure,piece,"
    "natural object,cognition,knowledge,noesis,group,grouping,social group,location,act,deed,"
    "imagination,imaginativeness,vision"
)
VAGUE = frozenset(_VAGUE.split(","))
DEFINING_TERMS = 3
DEFINING_WEIGHT = 0.05  # beside the probability of a probed peer
DEFINING_COUNTS = range(3, 600)
SYNONYM_SHARE = 0.8


class WordNet(WordNetCorpusReader):
    @classmethod
    def read(cls, folder: Path, scratch: Path) -> "WordNet":
        """Debian leaves out `lexnames`, which nltk insists on; we use none of its names."""
        for file in folder.iterdir():
            if file.is_file():
                shutil.copy(file, scratch)
        (scratch / "lexnames").write_text("".join(f"{number:02} file{number} 0\n" for number in range(45)))
        nltk.data.path.append(str(scratch))
        with warnings.catch_warnings(action="ignore"):
            return cls(str(scratch), None)

    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping to other languages, which needs nltk's own download of WordNet."""

    @cached_property
    def _counts(self) -> dict[str, int]:
        with self.open("cntlist.rev") as file:
            return {key: int(count) for key, _, count in map(str.split, file)}

    def lemma_count(self, lemma: Lemma) -> int:
        """nltk searches the file anew each time, which takes minutes in all."""
        return self._counts.get(lemma.key(), 0)

    def usage(self, word: str, part: str = "n") -> dict[Synset, float]:
        """Each sense of a word with its tagged count, smoothed in favour of the senses listed first."""
        lemmas = self.lemmas(word.replace(" ", "_"), part)
        return {lemma.synset(): lemma.count() + 1 / rank for rank, lemma in enumerate(lemmas, 1)}

    def readings(self, word: str) -> dict[tuple[str, str], float]:
        """How often a spelling is each base form and part of speech: `saw` is mostly ("see", "v")."""
        bases = {(base, part) for part in "nvar" for base in self._morphy(word.replace(" ", "_"), part)}
        return {(spelled(base), part): sum(self.usage(base, part).values()) for base, part in sorted(bases)}

    def singular(self, word: str) -> str:
        nouns = {base: count for (base, part), count in self.readings(word).items() if part == "n"}
        return max(nouns, key=nouns.__getitem__, default=word)

    def nouns(self) -> list[str]:
        """Without those that are mostly something else: a verb (`says`, `running`), or a plural (`jobs`)."""
        return [
            term
            for term in sorted(map(spelled, self.all_lemma_names("n")))
            if len(term) > 2
            and " and " not in term  # `bacon and eggs` is a plant
            and any(word.isalpha() and word not in STOP_WORDS for word in split(term))
            and max((readings := self.readings(term)).values()) <= 3 * readings[term, "n"]
        ]

    def is_person(self, concept: str) -> bool:
        senses = list(self.usage(concept.rpartition(" ")[2]))
        return bool(senses) and self.synset("person.n.01") in ancestors(senses[0])

    def other_words(self) -> set[str]:
        """Verbs, adjectives and adverbs, with their irregular forms."""
        words = {word for part in "var" for word in (*self.all_lemma_names(part), *self._exception_map[part])}
        return set(filter(str.isalpha, words))

    def irregular_plurals(self) -> dict[str, str]:
        return {spelled(form): spelled(bases[0]) for form, bases in self._exception_map["n"].items()}


def spelled(lemma: str) -> str:
    return lemma.replace("_", " ").lower()


@cache
def ancestors(synset: Synset) -> dict[Synset, int]:
    """Each ancestor, and how many levels up it stands."""
    levels: dict[Synset, int] = {}
    for parent in sorted(synset.hypernyms() + synset.instance_hypernyms()):
        for ancestor, level in {parent: 0, **ancestors(parent)}.items():
            levels[ancestor] = min(level + 1, levels.get(ancestor, level + 1))
    return levels


@cache
def names(synset: Synset) -> list[str]:
    if spelled(synset.lemma_names()[0]) in VAGUE:
        return []
    return [name for name in map(spelled, synset.lemma_names()) if name not in VAGUE]


class Concepts:
    """WordNet says which concepts are true of a sense, and the language model which of those are natural."""

    def __init__(self, wordnet: WordNet, probed: list[str]) -> None:
        self._sizes = Counter(
            ancestor for synset in wordnet.all_synsets("n") for ancestor in ancestors(synset)
        )
        self._guesses = guess_concepts(probed, cache(wordnet.singular))
        self._votes: defaultdict[Synset, Counter[str]] = defaultdict(Counter)
        self._voters: Counter[Synset] = Counter()
        for term in probed:
            for ancestor in ancestors(next(iter(wordnet.usage(term)))):
                self._voters[ancestor] += 1
                self._votes[ancestor].update(self._guessed(term, ancestor))

    def guess(self, term: str, concept: str) -> float:
        """The model fills one word, so `instrument` speaks for `musical instrument` too."""
        return self._guesses.get(term, {}).get(concept.rpartition(" ")[2], 0) / (concept.count(" ") + 1)

    def _guessed(self, term: str, concept: Synset) -> dict[str, float]:
        return {name: self.guess(term, name) for name in names(concept)}

    def _name(self, concept: Synset) -> str:
        first = names(concept)[0]
        return max(
            names(concept), key=lambda name: (self._votes[concept][name] + 0.1) * (1 + 3 * (name == first))
        )

    def of(self, term: str, sense: Synset) -> list[str]:
        scores: dict[str, float] = {}
        for concept, level in ancestors(sense).items():
            if level <= LEVELS and self._sizes[concept] < VAGUE_SIZE and names(concept):
                name = self._name(concept)
                usual = self._votes[concept][name] / (self._voters[concept] + 3)
                familiar = (min(concept.lemmas()[0].count(), 12) + 1) ** 0.5
                score = self.guess(term, name) + usual + 0.03 * DECAY**level * familiar
                scores[name] = max(scores.get(name, 0), score / max(self._sizes[concept] / 500, 1) ** 0.3)
        scores.pop(term, None)
        return sorted(scores, key=lambda name: (-round(scores[name], 4), name))[:CONCEPTS_PER_SENSE]


def senses_of(wordnet: WordNet, concepts: Concepts, term: str) -> list[Sense]:
    """The counts come from texts of 1961, so their square root is a fairer guess at today's."""
    return [
        Sense(Source.WORDNET, count**0.5, found, _description(synset))
        for synset, count in wordnet.usage(term).items()
        if (found := concepts.of(term, synset))
    ]


def _description(synset: Synset) -> str:
    return f"{', '.join(map(spelled, synset.lemma_names()[:3]))}: {synset.definition().partition(';')[0]}"


def defining_terms(senses: dict[str, list[Sense]], singular: Callable[[str], str]) -> None:
    """Relate each sense to the nouns of its definition, leaving out those that define too much (`genus`)."""
    own = [
        (term, sense) for term, found in senses.items() for sense in found if sense.source is Source.WORDNET
    ]
    words = {
        sense.description: list(dict.fromkeys(map(singular, split(sense.description.partition(": ")[2]))))
        for _, sense in own
    }
    counts = Counter(word for found in words.values() for word in found)
    nouns = {
        term for term, found in senses.items() if sum(sense.weight for sense in found) > 0.9 and len(term) > 2
    }
    for term, sense in own:
        said = {*split(term), *sense.concepts}
        telling = [word for word in words[sense.description] if word in nouns and word not in said]
        telling = [word for word in telling if counts[word] in DEFINING_COUNTS and word not in STOP_WORDS]
        sense.related = dict.fromkeys(telling[:DEFINING_TERMS], DEFINING_WEIGHT)


def synonyms(wordnet: WordNet, senses: dict[str, list[Sense]], common: set[str]) -> Iterator[Edge]:
    """Common words that nearly always mean the same: `sofa` and `couch`."""
    meaning = defaultdict(list)
    for term in sorted(common & senses.keys()):
        if (usage := wordnet.usage(term)) and senses[term][0].weight >= SYNONYM_SHARE:
            synset = max(usage, key=usage.__getitem__)
            if usage[synset] >= SYNONYM_SHARE * sum(wordnet.readings(term).values()):
                meaning[synset].append(term)
    for terms in meaning.values():
        yield from (Edge(term, Relation.SYNONYM, other) for term, other in permutations(terms, 2))
