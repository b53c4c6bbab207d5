from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from tokenizers import Tokenizer

from gistbit.hashing import codes, train
from gistbit.hashing.autoencoder import WIDTH, StackedAutoencoder
from gistbit.hashing.cells import Cells
from gistbit.hashing.features import Inputs
from gistbit.hashing.projections import principal, quantizing_rotation
from gistbit.kb.glosses import gloss
from gistbit.model.model import encoder_inputs
from gistbit.text.bags import Bags
from gistbit.text.segment import segment, split
from tests.samples import plain_distances, products

CODE = st.binary(min_size=32, max_size=32).map(lambda data: np.frombuffer(data, np.uint8))


@given(CODE)
def test_a_code_survives_both_of_its_written_forms(code):
    assert codes.from_base64(codes.to_base64(code)).tolist() == code.tolist()
    assert b"".join(part.to_bytes(4, signed=True) for part in codes.to_int32s(code)) == code.tobytes()


@given(CODE, CODE)
def test_a_product_of_signs_gives_the_distance(one, other):
    assert codes.signs(one) @ codes.signs(other) == 256 - 2 * plain_distances(one, other[None])[0]


@given(st.lists(st.text(), max_size=5))
def test_pieces_are_those_of_the_teachers_tokenizer(news, texts):
    features = news.model.features
    tokenizer = Tokenizer.from_str(features.tokenizer_json)
    words, nothing = segment(texts), Bags(np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32))
    counts = features.counts(Inputs(words, np.ones(len(words.ids), np.float32), nothing, nothing)).toarray()
    for text, row in zip(texts, counts[:, : features.pieces], strict=True):
        expected = tokenizer.encode(" ".join(split(text)), add_special_tokens=False).ids
        assert {piece: row[piece] for piece in np.flatnonzero(row)} == Counter(expected)


def test_the_input_has_words_concepts_and_co_occurring_terms(news, shop):
    def columns(index, text):
        enriched = index.model.enricher.enrich([text])
        return index.model.features.counts(
            encoder_inputs(enriched, gloss(index.model.enricher, enriched))
        ).indices

    assert np.isin(columns(news, "an apple in winter"), news.model.features.stems.numbers).any()
    assert np.isin(columns(news, "an apple in winter"), news.model.features.concepts.numbers).any()
    assert np.isin(columns(shop, next(products(1))["title"]), shop.model.features.related.numbers).any()


@pytest.fixture
def untrained():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    counts = sparse.random_array((400, 300), density=0.03, rng=rng, dtype=np.float32, format="csr")
    examples = train._Examples(counts, rng)
    return StackedAutoencoder(torch.randn(300, WIDTH), 300, bits=64), examples


def test_pre_training_teaches_each_layer_to_reconstruct(untrained):
    network, examples = untrained
    batch = examples.batch(np.arange(400))

    def losses():
        first = network.first(batch)
        below = network.below_code(first)
        each = (
            network.first.loss(batch, first),
            network.second.loss(first),
            network.third.loss(below, network.third(below)),
        )
        return np.array([loss.item() for loss in each])

    before = losses()
    train._pretrain(network, examples, 40)
    assert (losses() < 0.7 * before).all()


def test_numpy_encodes_as_torch_does(untrained, monkeypatch):
    network, examples = untrained
    monkeypatch.setattr(train, "quantizing_rotation", lambda part, _: np.eye(part.shape[1], dtype=np.float32))
    outputs = train._outputs(network, examples).numpy()
    bits = np.unpackbits(train._export(network, examples, 16).encode(examples.counts), axis=1)
    assert (bits == (outputs > outputs.mean(axis=0))).mean() > 0.995  # the table is rounded to 8 bits


def test_the_rotation_keeps_lengths_and_nears_the_corners():
    rng = np.random.default_rng(0)
    turn = np.linalg.qr(rng.standard_normal((4, 4))).Q
    corners = (rng.choice([-1.0, 1.0], (500, 4)) @ turn).astype(np.float32)
    rotation = quantizing_rotation(corners, rng)
    assert rotation @ rotation.T == pytest.approx(np.eye(4), abs=1e-5)
    assert np.abs(corners @ rotation).mean() > np.abs(corners).mean() + 0.05


def test_narrow_vectors_are_padded():
    assert principal(np.eye(3, dtype=np.float32), 8).shape == (3, 8)


def test_a_code_is_probed_first_in_its_own_cell():
    sample = np.random.default_rng(0).integers(0, 256, (2_000, 32), np.uint8)
    cells = Cells.fit(sample, 50_000, seed=0)
    assert len(cells.shares) == 200
    for code, cell in zip(sample[:50], cells.assign(sample), strict=False):
        probed = cells.nearest(code, 0.1)
        assert probed[0] == cell
        assert cells.shares[probed[:-1]].sum() < 0.1 + 1e-6 < cells.shares[probed].sum() + 2e-6
