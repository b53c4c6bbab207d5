"""Train SD2V and SD2VR, after Nguyen, Tamine, Soulier and Souf.

A document, with the words and concepts around a place in it, predicts the word there and its concept.
SD2VR also draws together the words whose concepts the graph links.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gistbit import progress
from gistbit.analysis.features import Matrix
from gistbit.analysis.sd2v.tokens import Tokens
from gistbit.analysis.sd2v.vectors import NEGATIVES, Items, JointVectors, neighbours
from gistbit.errors import InputError
from gistbit.hashing.encoder import unit
from gistbit.hashing.projections import principal
from gistbit.model.model import Model
from gistbit.model.parallel import in_batches
from gistbit.text.stem import stem
from gistbit.text.table import Table
from gistbit.text.vocabulary import MISSING

DIMENSIONS = 128
MAX_WORDS = 40_000
MAX_CONCEPTS = 5_000
LENGTH = 2.0  # of an item's vector at the start
BATCH = 2_048
EPOCHS = 4
STEPS = range(50, 1_000)
RATE = 0.004
DOCUMENT_RATE = 0.03
NOISE = 128
BETA = 0.5


def train(texts: Sequence[str], model: Model, regularized: bool) -> JointVectors:
    """Short texts teach little, so each item starts as the index's first auto-encoder reads its name."""
    tokens, rng = Tokens.of(texts, model.enricher), np.random.default_rng(0)
    known = _frequent(tokens)
    if len(known.words) < 2:
        raise InputError("The texts have too few words to train joint vectors on.")
    items, rows = known.of(tokens), tokens.words.rows
    names = [*known.words, *(model.enricher.names[node] for node in known.concepts)]
    first = np.vstack([model.encode(batch).layers.first for batch in in_batches(names)])
    start = np.pad(LENGTH * unit(principal(first, DIMENSIONS)), ((0, 1), (0, 0)))
    chances = np.bincount(items[items != MISSING], minlength=len(names)) ** 0.75
    chances /= chances.sum()
    linked = _linked(items, known, model) if regularized else np.empty((0, 2), np.int32)
    network = _Network(start, len(texts))
    optimizer = torch.optim.SparseAdam(network.groups())
    steps = int(np.clip(EPOCHS * len(rows) // BATCH, STEPS.start, STEPS.stop))
    with progress.step(f"Training {'SD2VR' if regularized else 'SD2V'}, once", steps) as advance:
        for _ in range(steps):
            places = rng.integers(len(rows), size=min(BATCH, len(rows)))
            noise = rng.choice(len(names), NOISE, p=chances)
            batch: list[NDArray[Any]] = [rows[places], neighbours(items, rows, places), items[places], noise]
            loss = network.loss(*map(_tensor, batch))
            if len(linked):
                loss -= BETA * network.cosine(_tensor(rng.choice(linked, BATCH // 4)))
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()  # type: ignore[no-untyped-call]
            advance(1)
    inputs, outputs, biases = (np.roll(one.weight.numpy(force=True), -1, axis=0) for one in network.of_items)
    fixed = rng.choice(len(names), NOISE, p=chances).astype(np.int32)
    return JointVectors(known, Table.rounded(inputs), Table.rounded(outputs), biases[:, 0], fixed)


def _tensor(numbers: NDArray[np.integer]) -> Tensor:
    """Counted from 1, so that MISSING is the padding."""
    return torch.from_numpy(numbers.astype(np.int64) + 1)


class _Network(nn.Module):
    def __init__(self, start: Matrix, documents: int) -> None:
        super().__init__()

        def table(rows: Tensor) -> nn.Embedding:
            made: nn.Embedding = nn.Embedding.from_pretrained(rows, False, padding_idx=0, sparse=True)  # type: ignore[no-untyped-call]
            return made

        rows = torch.from_numpy(np.roll(start, 1, axis=0))
        self.of_items = table(rows.clone()), table(rows), table(torch.full((len(rows), 1), -2.0))
        self.documents = table(torch.zeros(documents + 1, DIMENSIONS))

    def groups(self) -> list[dict[str, object]]:
        return [
            {"params": [one.weight for one in self.of_items], "lr": RATE},
            {"params": [self.documents.weight], "lr": DOCUMENT_RATE},
        ]

    def loss(self, documents: Tensor, around: Tensor, wanted: Tensor, noise: Tensor) -> Tensor:
        """Negative sampling, with one draw for the whole batch."""
        inputs, outputs, biases = self.of_items
        used, places = torch.unique(functional.pad(around, (0, 0, 1, 0)), return_inverse=True)
        hidden = self.documents(documents) + functional.embedding_bag(places[1:], inputs(used), padding_idx=0)
        hits = functional.logsigmoid((outputs(wanted) * hidden[:, None]).sum(2) + biases(wanted)[:, :, 0])
        misses = functional.logsigmoid(-(hidden @ outputs(noise).T + biases(noise).T)).mean(1, keepdim=True)
        return -((hits + NEGATIVES * misses) * (wanted > 0)).sum(1).mean()

    def cosine(self, pairs: Tensor) -> Tensor:
        both = [table(pairs) for table in self.of_items[:2]]
        return torch.stack([functional.cosine_similarity(one[:, 0], one[:, 1]) for one in both]).mean()


def _frequent(tokens: Tokens) -> Items:
    counts, spellings = np.bincount(tokens.words.ids, minlength=len(tokens.words.distinct)), dict[str, str]()
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    words = [tokens.words.distinct[id] for id in order]
    for root, word in zip(stem(words), words, strict=True):
        spellings.setdefault(root, word)
    concepts = Counter(tokens.concepts[tokens.concepts != MISSING].tolist()).most_common(MAX_CONCEPTS)
    return Items(list(spellings.values())[:MAX_WORDS], np.array([node for node, _ in concepts], np.int32))


def _linked(items: NDArray[np.int32], known: Items, model: Model) -> NDArray[np.int32]:
    """Pairs of words with the same concept, or of which one's concept is a kind of the other's."""
    pairs = np.unique(items[(items != MISSING).all(axis=1), ::-1], axis=0)
    concepts, words = pairs[:, 0] - len(known.words), pairs[:, 1]
    senses, rng = model.enricher.conceptualizer.senses, np.random.default_rng(0)
    own = senses.of_node.first()[known.concepts]
    numbers = {node: number for number, node in enumerate(known.concepts.tolist())}
    above = np.where(own == MISSING, MISSING, senses.concepts.first()[own])
    parents = np.array([numbers.get(node, MISSING) for node in above.tolist()], np.intp)
    found = []
    for others in (concepts, parents[concepts]):
        starts, ends = concepts.searchsorted(others), concepts.searchsorted(others, "right")
        has = ends > starts
        found.append(np.column_stack([words[has], words[rng.integers(starts[has], ends[has])]]))
    return np.vstack(found)
