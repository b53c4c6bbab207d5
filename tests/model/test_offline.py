"""The teacher on a machine with no network, as docs/offline.md describes it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import constants

from gistbit.errors import ModelError
from gistbit.hashing import hub
from gistbit.hashing.teacher import Teacher
from gistbit.hashing.transformer import load_teacher
from gistbit.settings import AUTO, ENGLISH_TEACHER, FitOptions

TEXTS = ["cheap flights", "a pet that is ill"]
CACHED = f"models--{ENGLISH_TEACHER.replace('/', '--')}"
LOAD = f"""
import sys
from gistbit import GistbitError
from gistbit.hashing import hub
for name in sys.argv[1:]:
    try:
        print(hub.load(name).encode({TEXTS}).tolist())
    except GistbitError as error:
        print(error)
"""


@pytest.fixture(scope="module")
def minilm():
    return hub.load(ENGLISH_TEACHER)


@pytest.fixture
def down():
    """A hub that answers 503, and lists what it was asked."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(f"{self.path} {self.headers['User-Agent']}")
            self.send_error(503)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        server.shutdown()


def loaded(hf_home, *names, **variables):
    """In a process of its own, since the hub's client reads its variables once. A line for each name."""
    ours = ("HF_", "HUGGINGFACE_", "SENTENCE_TRANSFORMERS_", "TRANSFORMERS_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    environment |= {"HF_HOME": str(hf_home), "no_proxy": "127.0.0.1", **variables}
    done = subprocess.run(
        [sys.executable, "-c", LOAD, *map(str, names)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert "Retry" not in done.stderr
    return done.stdout.splitlines()


def carried(hf_home):
    return shutil.copytree(Path(constants.HF_HUB_CACHE, CACHED), hf_home / "hub" / CACHED)


def test_a_carried_cache_or_folder_loads_without_a_request(minilm, down, tmp_path):
    carried(tmp_path)
    minilm.save(str(tmp_path / "teacher"))
    lines = loaded(tmp_path, ENGLISH_TEACHER, "all-MiniLM-L6-v2", tmp_path / "teacher", HF_ENDPOINT=down.url)
    assert np.allclose(list(map(json.loads, lines)), [minilm.encode(TEXTS)] * 3, atol=1e-5)
    assert down.requests == []


@pytest.mark.parametrize("missing", ["modules.json", "1_Pooling/config.json"])
def test_part_of_a_download_is_not_taken_for_the_teacher(minilm, tmp_path, missing):
    for path in carried(tmp_path).glob(f"snapshots/*/{missing}"):
        path.unlink()
    (line,) = loaded(tmp_path, ENGLISH_TEACHER, HF_HUB_OFFLINE="1")
    assert "HF_HUB_OFFLINE is set" in line


def test_a_folder_without_its_tokenizer_is_refused(minilm, tmp_path):
    minilm.save(str(tmp_path))
    for path in [*tmp_path.glob("tokenizer*"), *tmp_path.glob("vocab*")]:
        path.unlink()
    with pytest.raises(ModelError, match="tokenizer's files are missing"):
        hub.load(str(tmp_path))


def test_a_hub_that_is_down_is_asked_once_with_no_telemetry(down, tmp_path):
    (line,) = loaded(tmp_path, ENGLISH_TEACHER, HF_ENDPOINT=down.url)
    assert all(part in line for part in ("HTTP 503", "docs/offline.md", "--teacher none"))
    (request,) = down.requests
    assert "torch" not in request


@pytest.mark.parametrize(("listens", "cause"), [(False, "refused"), (True, "timed out")])
def test_a_hub_that_refuses_or_never_answers_is_given_up(tmp_path, listens, cause):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        (line,) = loaded(tmp_path, ENGLISH_TEACHER, HF_ENDPOINT=url, HF_HUB_ETAG_TIMEOUT="1")
    assert cause in line
    assert "docs/offline.md" in line


def test_a_folder_of_another_machine_is_not_sought_on_the_hub(down, tmp_path):
    lines = loaded(tmp_path, tmp_path / "absent", "./absent", HF_ENDPOINT=down.url)
    assert ["no such folder" in line for line in lines] == [True, True]
    assert down.requests == []


def test_a_teacher_cannot_run_code_of_its_own(tmp_path):
    (tmp_path / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.Layer"}]')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Layer: ...")
    with pytest.raises(ModelError, match="third-party code"):
        hub.load(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_the_copy_in_the_home_is_enough_and_a_damaged_one_is_made_again(monkeypatch, tmp_path):
    monkeypatch.setenv("GISTBIT_HOME", str(tmp_path))
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    (tmp_path / "teachers").mkdir()
    (tmp_path / "teachers/all-MiniLM-L6-v2.transformer").write_bytes(b"cut short")
    first = Teacher(ENGLISH_TEACHER)
    vectors = first.encode(TEXTS)
    monkeypatch.delattr(hub, "load")
    second = Teacher(ENGLISH_TEACHER)
    assert second.tokenizer.to_str() == first.tokenizer.to_str()
    assert (second.encode(TEXTS) == vectors).all()
    assert (load_teacher(ENGLISH_TEACHER)(TEXTS) == vectors).all()


def test_a_teachers_folder_is_remembered_by_its_full_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("teacher", AUTO):
        (tmp_path / folder).mkdir()
    found = [FitOptions(teacher=name).teacher for name in ("teacher", AUTO, ENGLISH_TEACHER)]
    assert found == [str(tmp_path / "teacher"), AUTO, ENGLISH_TEACHER]
