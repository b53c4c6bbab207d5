"""Teachers of other kinds, the accurate encoder, and other languages."""

import json
import logging
import subprocess
import sys

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers import Tokenizer

from gistbit import Index
from gistbit.errors import InputError, ModelError
from gistbit.hashing import features, teacher
from gistbit.hashing.codes import signs
from gistbit.hashing.encoder import unit
from gistbit.hashing.teacher import Teacher
from gistbit.kb.builtin import builtin_graph
from gistbit.model import language
from gistbit.model.fit import fit
from gistbit.settings import ENGLISH_TEACHER, MULTILINGUAL_TEACHER, FitOptions
from tests.samples import small_graph, titles

TEXTS = [row["title"] for row in titles()]
ITALIAN = [
    "Il mio cane ha la febbre",
    "Voli economici per Parigi",
    "Ricetta della pasta al forno",
    "La borsa chiude in rialzo",
    "Sciopero dei treni venerdì prossimo",
    "Vittoria della nazionale di calcio",
]
CHINESE = [
    "我的狗发烧了",
    "去巴黎的廉价机票",
    "烤面条的做法",
    "股市收盘上涨",
    "下周五火车罢工",
    "国家足球队获胜",
]


@pytest.fixture(scope="module")
def minilm():
    return Teacher(ENGLISH_TEACHER)


@pytest.fixture(scope="module")
def reference():
    return SentenceTransformer(ENGLISH_TEACHER, device="cpu")


def cosines(ours, theirs):
    return (unit(ours) * unit(theirs)).sum(axis=1)


def test_the_8_bit_teacher_agrees_with_sentence_transformers(minilm, reference):
    assert cosines(minilm.encode(TEXTS), reference.encode(TEXTS)).min() > 0.97


def test_a_teacher_that_does_not_convert_still_teaches_through_torch(reference, monkeypatch, tmp_path):
    monkeypatch.setenv("GISTBIT_HOME", str(tmp_path))  # with no copy kept
    monkeypatch.setattr(teacher, "FAITHFUL", 1.1)
    unfaithful = Teacher(ENGLISH_TEACHER)
    assert cosines(unfaithful.encode(TEXTS), reference.encode(TEXTS)).min() > 0.9999
    with pytest.raises(ModelError, match="cannot serve --encoder accurate: in 8 bits"):
        unfaithful.transformer()


def test_a_static_embedding_in_a_folder_can_teach(minilm, create, tmp_path):
    vectors = minilm.piece_vectors(np.arange(minilm.tokenizer.get_vocab_size()))[:, :96].copy()
    static = SentenceTransformer(
        modules=[modules.StaticEmbedding(Tokenizer.from_str(minilm.tokenizer.to_str()), vectors)]
    )
    static.save(str(tmp_path))
    assert cosines(Teacher(str(tmp_path)).encode(TEXTS), static.encode(TEXTS)).min() > 0.99
    index = create(titles(), text="title", teacher=str(tmp_path))
    assert "sourdough" in index.search("sourdough bread", 1, "hash")[0].source["title"].lower()


def test_a_teachers_default_prompt_and_dense_layer_count(reference, tmp_path):
    layers = [*list(reference)[:2], modules.Dense(384, 48)]
    prompted = SentenceTransformer(modules=layers, prompts={"q": "query: "}, default_prompt_name="q")
    prompted.save(str(tmp_path))
    assert cosines(Teacher(str(tmp_path)).encode(TEXTS[:30]), prompted.encode(TEXTS[:30])).mean() > 0.98


def test_a_large_vocabulary_keeps_the_pieces_of_the_corpus_and_its_alphabet(minilm, monkeypatch):
    monkeypatch.setattr(features, "MAX_PIECES", 20)
    kept = list(map(minilm.tokenizer.id_to_token, features._useful_pieces(minilm.tokenizer, ["zebra"])))
    assert "zebra" in kept
    assert set("".join(kept)) == set("zebra")


def test_accurate_codes_follow_the_teacher(client, gistbit, name, reference, tmp_path):
    (file := tmp_path / "titles.txt").write_text("\n".join(TEXTS[:200]))
    assert gistbit("index", name, file, "--encoder", "accurate").code == 0
    assert "was made with --encoder accurate" in gistbit("index", name, file, "--encoder", "fast").error
    index, unseen = Index(name, client), ["dog bites man", "man bites dog", *TEXTS[200:]]

    codes, vectors = index.model.encode(unseen).codes, reference.encode(unseen)
    assert (codes[0] != codes[1]).any()
    assert all(
        (index.model.encode([text]).codes[0] == code).all() for text, code in zip(unseen, codes, strict=True)
    )
    pairs = np.triu_indices(len(unseen), 1)
    fast, _ = fit(TEXTS[:200], [""] * 200, 200, FitOptions(teacher=ENGLISH_TEACHER), small_graph())
    ours, theirs = (
        np.corrcoef((one @ one.T)[pairs], (vectors @ vectors.T)[pairs])[0, 1]
        for one in (signs(codes), signs(fast.encode(unseen).codes))
    )
    assert ours > theirs + 0.1

    (line,) = gistbit("search", name, TEXTS[7], "-k", 1, "--json").lines
    assert (line["hits"][0]["source"]["text"], line["hits"][0]["distance"]) == (TEXTS[7], 0)
    assert json.loads(gistbit("status", name, "--json").out)["encoder"] == "accurate"


def test_onnx_runtime_sends_no_telemetry(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = (
        "import gistbit, os, sys; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 False\n"


@pytest.mark.parametrize("options", [{"encoder": "best"}, {"encoder": "accurate", "teacher": "none"}])
def test_an_encoder_that_cannot_be_is_refused(options):
    with pytest.raises(InputError, match="encoder"):
        FitOptions(**options)


@pytest.fixture(scope="module")
def english():
    return builtin_graph()


@pytest.mark.parametrize(
    ("texts", "asked", "chosen", "has_graph"),
    [
        (TEXTS, "auto", ENGLISH_TEACHER, True),
        (["zorblax 9000", "?"], "auto", ENGLISH_TEACHER, True),
        (ITALIAN, "auto", MULTILINGUAL_TEACHER, False),
        (CHINESE, "auto", MULTILINGUAL_TEACHER, False),
        (CHINESE + TEXTS[:40], "auto", MULTILINGUAL_TEACHER, True),
        (ITALIAN, None, None, False),
        (ITALIAN, ENGLISH_TEACHER, ENGLISH_TEACHER, True),
    ],
)
def test_the_teacher_and_the_graph_suit_the_language(english, texts, asked, chosen, has_graph):
    options, graph = language.suited(texts, FitOptions(teacher=asked), english)
    assert (options.teacher, bool(graph.names)) == (chosen, has_graph)


def test_italian_and_chinese_are_found_by_meaning_with_the_defaults(client, name, monkeypatch, caplog):
    monkeypatch.setattr(features, "MAX_PIECES", 4_000)
    with caplog.at_level(logging.INFO):
        index = Index.create(name, [{"text": text} for text in ITALIAN + CHINESE], client=client)
    assert "multilingual" in caplog.text
    for query, expected in (("cane malato", ITALIAN[0]), ("便宜的巴黎航班", CHINESE[1])):
        assert expected in [hit.source["text"] for hit in index.search(query, 2, "hash")]
    assert index.model.enricher.enrich(["sciopera"]).reading.corrections == {}


def test_adding_another_language_to_an_english_index_is_not_silent(news, caplog):
    language.warn_of_foreign(TEXTS, news.model)
    assert not caplog.text
    for texts in (ITALIAN, CHINESE):
        caplog.clear()
        language.warn_of_foreign(texts, news.model)
        assert "gistbit refit" in caplog.text
