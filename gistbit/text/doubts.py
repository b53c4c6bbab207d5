"""Corrections that are worth a search, but too unsure to change how a text is read: `vent` for `vend`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rapidfuzz.distance import OSA

from gistbit.text.memo import Memo
from gistbit.text.reading import Reading, literal_words
from gistbit.text.spelling import ENGLISH, RATIO, SETTLED, Speller, likeliest
from gistbit.text.vocabulary import hashes

RARE = 12  # in a million words of English: a commoner word is never doubted
DOUBT_COUNT = 3  # in the corpus, of a word that a real one may be a slip for
GUESSED_LENGTHS = range(5, 20)


class Doubter:
    def __init__(self, speller: Speller) -> None:
        self._speller = speller
        self._of_words = Memo(self._rivals)

    def doubts(self, texts: Sequence[str], reading: Reading) -> dict[int, list[str]]:
        """By the place of the typed word, best first."""
        typed = reading.typed
        rivals = self._of_words(typed.distinct)
        return {
            place: rivals[id]
            for place, id in enumerate(typed.ids.tolist())
            if rivals[id]
            and place not in reading.corrections
            and typed.distinct[id] not in literal_words(texts[typed.rows[place]])
        }

    def _rivals(self, words: list[str]) -> list[list[str]]:
        """For each word with no correction, frequent words that it may stand for."""
        speller = self._speller
        offers = dict(zip(words, speller.offers(words), strict=True))
        found = _of_real_words([word for word in words if offers[word] is None], speller)
        return [_guesses(word, speller) if offers[word] == () else found.get(word, []) for word in words]


def _of_real_words(words: Sequence[str], speller: Speller) -> dict[str, list[str]]:
    """For those that are rare here and in the language."""
    numbers = speller.numbers.find(hashes(words))
    frequencies = speller.frequencies_at(numbers)
    typed = {
        word: weight + ENGLISH
        for word, weight, frequency in zip(words, speller.weights[numbers], frequencies, strict=True)
        if weight < SETTLED and frequency < RARE and word.isalpha()
    }
    scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for word, number, chance in _frequent_neighbours(typed, speller):
        if speller.counts[number] * chance > typed[word]:
            scores[word][speller.words[number]] = speller.weights[number] * chance
    return {word: likeliest(found) for word, found in scores.items()}


def _guesses(word: str, speller: Speller) -> list[str]:
    """For a word with no correction: words of the corpus two slips away, or two of them and one slip."""
    if len(word) not in GUESSED_LENGTHS or speller.weigh(hashes([word]))[0]:
        return []
    shorter = [word[:place] + word[place + 1 :] for place in range(len(word))]
    cuts = [(word[:place], word[place:]) for place in range(3, len(word) - 2)]
    scores: dict[str, float] = {}
    for _, number, _ in _frequent_neighbours(shorter, speller):
        if OSA.distance(word, speller.words[number]) <= 2:
            scores[speller.words[number]] = speller.counts[number]
    parts = list(chain.from_iterable(cuts))
    is_known = dict(zip(parts, speller.weigh(hashes(parts)) >= DOUBT_COUNT, strict=True))
    frames = {end: f"{start} {{}}" for start, end in cuts if is_known[start]}
    frames |= {start: f"{{}} {end}" for start, end in cuts if is_known[end]}
    for part, number, _ in _frequent_neighbours(frames, speller):
        if len(speller.words[number]) > 3:
            scores[frames[part].format(speller.words[number])] = speller.counts[number] / RATIO
    return likeliest(scores)


def _frequent_neighbours(typed: Iterable[str], speller: Speller) -> Iterator[tuple[str, int, float]]:
    return speller.neighbours(dict.fromkeys(typed, DOUBT_COUNT), speller.counts)
