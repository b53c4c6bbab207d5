import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from tokenizers import Tokenizer

from gistbit.hashing import codes, train
from gistbit.hashing.autoencoder import WIDTH, StackedAutoencoder
from gistbit.hashing.features import Inputs
from gistbit.hashing.kmeans import fit_cells
from gistbit.hashing.projections import principal, quantizing_rotation
from gistbit.model.model import prepare
from gistbit.text.bags import Bags
from gistbit.text.segment import segment, split
from gistbit.text.table import Table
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
    counts = features.counts(Inputs(words, np.ones(len(words.ids), np.float32), nothing, nothing))
    tokenizer.no_truncation()
    for row, text in enumerate(texts):
        columns = counts.ids[(counts.rows == row) & (counts.ids < len(features.pieces))]
        expected = tokenizer.encode(" ".join(split(text)), add_special_tokens=False).ids
        assert features.pieces[columns].tolist() == expected


def test_the_input_has_words_concepts_and_co_occurring_terms(news, shop):
    def kinds(index, text):
        features = index.model.features
        ends = np.cumsum([len(features.pieces), len(features.stems), len(features.concepts)])
        columns = features.counts(prepare(index.model.enricher, [text])[2]).ids
        return {("piece", "stem", "concept", "related")[kind] for kind in ends.searchsorted(columns, "right")}

    assert kinds(news, "an apple in winter") >= {"piece", "stem", "concept"}
    assert "related" in kinds(shop, next(products(1))["title"])


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9), st.floats(-2, 2, width=32))), st.booleans())
def test_a_tables_sums_are_those_of_its_rows(items, is_one):
    table = Table.rounded(np.random.default_rng(0).standard_normal((10, 8), np.float32))
    rows, ids, weights = np.array(items).reshape(-1, 3).T
    bags, expected = Bags(rows.astype(int) * (not is_one), ids.astype(int), weights), np.zeros((3, 8))
    np.add.at(expected, bags.rows, table.at(bags.ids) * weights[:, None])
    count = 1 if is_one else 3
    assert table.sums(bags, count) == pytest.approx(expected[:count], abs=1e-3)


@given(st.integers(0, 1_000))
def test_three_codes_hold_a_querys_weights(seed):
    weights = np.random.default_rng(seed).standard_normal(256, np.float32)
    planes, total = codes.planes(weights)
    levels = np.array([1, 2, 4]) @ codes.signs(planes)
    assert np.corrcoef(levels, weights)[0, 1] > 0.96
    assert (total, codes.signs(planes[-1]).tolist()) == (np.abs(levels).sum(), np.sign(weights).tolist())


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


def test_numpy_encodes_as_torch_does(untrained):
    network, examples = untrained
    counts = examples.counts.tocoo()
    ours = train._export(network).layers(Bags(counts.row, counts.col, counts.data), 400).unrounded
    assert ours == pytest.approx(train._outputs(network, examples).numpy(), abs=2e-3)  # the table has 8 bits


def test_the_rotation_keeps_lengths_and_nears_the_corners():
    rng = np.random.default_rng(0)
    turn = np.linalg.qr(rng.standard_normal((4, 4))).Q
    corners = (rng.choice([-1.0, 1.0], (500, 4)) @ turn).astype(np.float32)
    rotation = quantizing_rotation(corners, rng)
    assert rotation @ rotation.T == pytest.approx(np.eye(4), abs=1e-5)
    assert np.abs(corners @ rotation).mean() > np.abs(corners).mean() + 0.05


def test_narrow_vectors_are_padded():
    assert principal(np.eye(3, dtype=np.float32), 8).shape == (3, 8)


def test_a_code_is_probed_early_in_its_own_cell():
    sample = np.random.default_rng(0).integers(0, 256, (2_000, 32), np.uint8)
    cells = fit_cells(sample, 20_000, seed=0)
    for code, cell in zip(sample[:50], cells.assign(sample), strict=False):
        probed = cells.nearest(code, 0.1)
        assert cell in probed[:3]
        assert cells.shares[probed[:-1]].sum() < 0.1 + 1e-6 < cells.shares[probed].sum() + 2e-6


def test_cells_grow_with_the_corpus():
    sample = np.random.default_rng(0).integers(0, 256, (6_000, 32), np.uint8)
    counts = [len(fit_cells(sample, size, seed=0).shares) for size in (6_000, 32_000, 96_000)]
    assert counts == pytest.approx([256, 500, 1_500], rel=0.05)


@pytest.mark.parametrize("size", [1, 2, 500])
def test_equal_codes_make_one_cell(size):
    cells = fit_cells(np.zeros((size, 32), np.uint8), size, seed=0)
    assert (cells.shares.tolist(), cells.nearest(np.ones(32, np.uint8), 2).tolist()) == ([1], [0])
