"""A snapshot and its restore, with the requests of docs/backup.md."""

import json
import re
import shutil
from pathlib import Path

import pytest

from gistbit import Index
from gistbit.store import catalog, schema
from tests.live import fill, rows, theirs, wrong_codes

PAGE = Path(__file__).parents[2] / "docs" / "backup.md"


def run_from_the_docs(client, name, heading):
    section = PAGE.read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    requests = re.findall(
        r"^(PUT|POST|DELETE) (\S+)\n(\{.*\}$)?", section.replace("news", name), re.MULTILINE
    )
    assert requests
    for method, path, body in requests:
        client.transport.perform_request(method, path, body=json.loads(body) if body else None)


@pytest.mark.parametrize("kind", ["made", "attached"])
def test_a_restore_brings_back_the_index_and_its_model(client, name, create, attach, home, kind):
    nodes = client.nodes.info(metric="settings")["nodes"].values()
    if not all("repo" in node["settings"]["path"] for node in nodes):
        pytest.skip("this cluster has no path.repo")
    if any(not other.startswith("test-") for other in catalog.names(client)):
        pytest.skip("the restore would replace the models of this cluster's own indexes")
    if kind == "attached":
        fill(client, name, rows(200))
    index = attach() if kind == "attached" else create(rows(200), text="title")
    client.index(index=name, id="pending", body={"title": "pear"}, refresh=True)
    text, documents, model = rows(1)[0]["title"], theirs(client, name), index.meta.model
    found = index.search(text, mode="hash")
    run_from_the_docs(client, name, "Back up")

    index.refit(seed=1)
    client.delete(index=name, id="1")
    assert not client.get_script(id=schema.script_ids(model)["distance"], ignore=404)["found"]
    client.indices.delete(index=list(client.indices.get(index=name)))
    shutil.rmtree(home / "models")
    run_from_the_docs(client, name, "Restore")

    assert (index.search(text, mode="hash"), index.meta.model, theirs(client, name)) == (
        found,
        model,
        documents,
    )
    client.index(index=name, id="later", body={"title": "cat"})
    assert (Index(name, client).sync(), wrong_codes(index)) == (2, [])
    client.snapshot.delete_repository(repository=f"{name}-backups")
