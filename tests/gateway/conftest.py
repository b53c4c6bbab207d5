import secrets
import shutil
import subprocess
from pathlib import Path

import pytest

from gistbit import Index
from tests.gateway.running import Server, serving
from tests.samples import quick_fits, titles


@pytest.fixture(scope="package")
def gateway(url):
    with serving(url) as server:
        yield server


@pytest.fixture(scope="package")
def node(url):
    return Server(url)


@pytest.fixture(scope="package")
def dated(client):
    """The demo's titles again, with another model, three shards and more fields."""
    documents = [
        row | {"day": f"2024-01-{number % 28 + 1:02}", "stars": number % 5 + 1, "order": f"ord-{number}"}
        for number, row in enumerate(titles())
    ]
    with quick_fits():
        index = Index.create(
            "test-dated", documents, text="title", client=client, teacher=None, shards=3, replace=True
        )
    yield index
    index.delete()


@pytest.fixture
def foreign(client):
    """Someone else's index."""
    client.indices.create(index=(name := f"test-foreign-{secrets.token_hex(4)}"))
    yield name
    client.indices.delete(index=name)


@pytest.fixture(scope="package")
def javascript(pytestconfig):
    """Runs a module where Dashboards' own client is installed."""
    folder = pytestconfig.cache.mkdir("javascript")
    shutil.copy(Path(__file__).parent / "js" / "package.json", folder)
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--no-audit"], cwd=folder, check=True)

    def run(source, stdin=""):
        command = ["node", "--input-type=module", "--eval", source]
        return subprocess.run(
            command, cwd=folder, input=stdin, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    return run
