import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save

from gistbit.errors import ModelError
from gistbit.files import tensors
from gistbit.hashing.codes import signs
from gistbit.kb.compile import compile_graph
from gistbit.kb.packed import PackedGraph
from gistbit.model.fit import fit
from gistbit.model.model import Model
from gistbit.settings import ENGLISH_TEACHER, FitOptions
from gistbit.store import models
from tests.samples import plain_distances, products, small_graph, titles

TAUGHT = FitOptions(teacher=ENGLISH_TEACHER)
NO_TEACHER = FitOptions(teacher=None)
TEXTS = [row["title"] for row in titles()]


def fitted(texts, options=NO_TEACHER, labels=None):
    return fit(texts, labels or [""] * len(texts), len(texts), options, small_graph())[0]


def precision(model, texts, labels, k=5):
    vectors, labels = signs(model.encode(texts).codes), np.array(labels)
    nearest = np.argsort(-(vectors @ vectors.T - 999 * np.eye(len(texts))), axis=1)[:, :k]
    return (labels[nearest] == labels[:, None]).mean()


@pytest.mark.parametrize("options", [NO_TEACHER, TAUGHT])
def test_a_fit_repeats_to_the_byte(quick, options):
    assert tensors.dumps(fitted(TEXTS, options)) == tensors.dumps(fitted(TEXTS, options))


def test_the_seed_matters_and_the_callers_random_numbers_are_left_alone(quick):
    state = torch.random.get_rng_state()
    one, other = (fitted(TEXTS, FitOptions(teacher=None, seed=seed)).encode(TEXTS).codes for seed in (1, 2))
    assert (one != other).any()
    assert torch.equal(state, torch.random.get_rng_state())


@pytest.mark.parametrize("options", [NO_TEACHER, TAUGHT])
@pytest.mark.parametrize("texts", [["one"], ["same", "same"], ["?", "😀"], TEXTS[:5]])
def test_a_tiny_corpus_gives_a_model_that_can_grow(texts, options):
    codes = fitted(texts, options).encode(TEXTS).codes
    assert len(np.unique(codes, axis=0)) == len(TEXTS)


@pytest.mark.parametrize("bits", [32, 512])
@pytest.mark.parametrize("options", [NO_TEACHER, replace(TAUGHT, encoder="accurate")])
def test_a_code_has_the_bits_asked_for(quick, options, bits):
    assert fitted(TEXTS, replace(options, bits=bits)).encode(["a"]).codes.shape == (1, bits // 8)


def test_with_no_teacher_topics_come_from_the_corpus_and_no_model_is_loaded(quick, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    rows = list(products(4_000))
    model = fitted([row["title"] for row in rows[:3_000]])
    assert (
        precision(model, [row["title"] for row in rows[3_000:]], [row["department"] for row in rows[3_000:]])
        > 0.9
    )


def test_labels_draw_a_class_together_on_unseen_texts(quick):
    rows = list(products(4_000))
    texts, labels = [row["title"] for row in rows], [str(int(row["department"][1:]) % 3) for row in rows]
    plain, taught = (fitted(texts[:3_000], labels=given) for given in (None, labels[:3_000]))
    assert (
        precision(taught, texts[3_000:], labels[3_000:], 100)
        > precision(plain, texts[3_000:], labels[3_000:], 100) + 0.2
    )


def test_the_teacher_gives_meaning_to_words_that_the_corpus_lacks(news):
    query, near, far = news.model.encode(["physician", "doctor", "guitar"]).codes
    assert "physician" not in " ".join(TEXTS).lower()
    assert plain_distances(query, near[None]) + 30 < plain_distances(query, far[None])


def test_an_unknown_teacher_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"Cannot load the teacher .*--teacher none"):
        fitted(TEXTS, FitOptions(teacher=str(tmp_path / "absent")))


@given(st.lists(st.text(st.characters()), max_size=5))
def test_a_text_has_one_code_alone_or_in_a_batch(news, texts):
    together = news.model.encode(texts)
    for row, text in enumerate(texts):
        alone = news.model.encode([text])
        assert (
            plain_distances(alone.codes[0], together.codes[[row]]) <= 1
        )  # a sum at zero may round either way
        for ours, all_texts in ((alone.concepts, together.concepts), (alone.related, together.related)):
            assert ours.ids.tolist() == all_texts.ids[all_texts.rows == row].tolist()


def test_a_model_survives_storage(news):
    data = tensors.dumps(news.model, "test-news\ntitle\n0 False")
    assert models.fingerprint(data) == news.meta.model
    assert (tensors.loads(Model, data).encode(TEXTS).codes == news.model.encode(TEXTS).codes).all()


@pytest.mark.parametrize(("step", "remedy"), [(1, "upgrade gistbit"), (-1, "--replace")])
def test_another_format_is_refused_with_the_remedy(step, remedy):
    with pytest.raises(ModelError, match=remedy):
        tensors.loads(Model, save({"version": np.array(Model.FORMAT + step)}))


def test_a_stored_model_of_format_3_and_graph_of_format_2_give_the_codes_that_they_always_gave():
    model = tensors.loads(Model, (Path(__file__).parent / "model-3.safetensors").read_bytes())
    graph = tensors.loads(PackedGraph, (Path(__file__).parent / "graph-2.safetensors").read_bytes())
    for enricher in (model.enricher, compile_graph(graph)):
        encoded = replace(model, enricher=enricher).encode(
            ["Apple and Microsoft", "mice in New York!", "an unheard-of zorb"]
        )
        assert [code.tobytes().hex() for code in encoded.codes] == ["6430b437", "1fa17e68", "0f187d39"]
        assert enricher.named(encoded.concepts, 3)[::2] == [["company", "brand"], ["pear", "fruit"]]
