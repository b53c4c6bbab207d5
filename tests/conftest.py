"""Tests share one real node, installed in pytest's cache. GISTBIT_TEST_URL names another cluster."""

import json
import os
import secrets
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from gistbit import Index, connect
from gistbit.cli import main
from gistbit.local import node
from tests.live import remove_all
from tests.samples import products, quick_fits, titles

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # some tests import torch before any fit has set this

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(pytestconfig):
    folder = pytestconfig.cache.mkdir("gistbit-home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith("GISTBIT_") and name != "GISTBIT_TEST_URL"
        ]:
            patch.delenv(name)
        patch.setenv("GISTBIT_HOME", str(folder))
        node.stop()
        for leftovers in ("node/data", "node/config", "node/snapshots", "models"):
            shutil.rmtree(folder / leftovers, ignore_errors=True)
        yield folder
        node.stop()


@pytest.fixture(scope="session")
def url(home):
    return os.environ.get("GISTBIT_TEST_URL") or node.start()


@pytest.fixture(scope="session")
def client(url):
    return connect(url)


@pytest.fixture
def name(client):
    index = Index(f"test-{secrets.token_hex(4)}", client)
    yield index.name
    remove_all(client, index.name)


@pytest.fixture
def quick():
    with quick_fits():
        yield


@pytest.fixture
def create(client, name, quick):
    """Makes the test's index, with a quick fit."""
    return lambda *documents, **options: Index.create(
        name, *documents, **{"client": client, "teacher": None} | options
    )


@pytest.fixture
def attach(client, name, quick):
    """Attaches to the test's index, or to another name, with a quick fit."""
    return lambda text="title", to=name, **options: Index.attach(
        to, text, **{"client": client, "teacher": None} | options
    )


@pytest.fixture(scope="session")
def news(client):
    """The demo's titles, with every default: WordNet and the real teacher."""
    index = Index.create("test-news", titles(), text="title", client=client, replace=True)
    yield index
    index.delete()


@pytest.fixture(scope="session")
def shop(client):
    """Large enough that a search probes cells."""
    with quick_fits():
        index = Index.create(
            "test-shop", products(30_000), text="title", client=client, teacher=None, replace=True
        )
    yield index
    index.delete()


@pytest.fixture
def dummy_aws_keys(monkeypatch):
    """So that nothing looks for real ones."""
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "DUMMY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def error(self):
        """The one line that a failed command must end with."""
        assert (self.code, self.out, self.err.count("error: ")) == (1, "", 1)
        assert self.err.splitlines()[-1].startswith("error: ")
        return self.err.splitlines()[-1]


@pytest.fixture
def gistbit(url, capsys, monkeypatch):
    monkeypatch.setenv("GISTBIT_URL", url)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
