"""The four long commands, each with the state that it starts from and the one that it must reach."""

import json
import multiprocessing
import os
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

from opensearchpy import helpers

from gistbit import Index
from gistbit.cli import main
from gistbit.store import builds, models
from tests.live import fill, rows, theirs, writing, wrong_codes
from tests.samples import quick_fits

COMMANDS = ("index", "attach", "sync", "refit")
DOCUMENTS = 4_000
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["gistbit.model.fit"])


@contextmanager
def small_steps():
    """Many requests from few documents, and the least fit."""
    with (
        quick_fits(),
        patch("gistbit.model.fit.TRAINING_SAMPLE", 250),
        patch("gistbit.ingest.spool.BATCH", 200),
        patch("gistbit.ingest.changes.PAGE", 200),
        patch("gistbit.store.checkpoints.SAVE_SECONDS", 0.1),
    ):
        yield


def _run(arguments, home, timeout):
    os.environ["GISTBIT_HOME"] = home
    with small_steps(), patch("gistbit.store.connect.TIMEOUT_SECONDS", timeout):
        main(arguments)


class Job:
    def __init__(self, command, client, name, folder, **settings):
        self.client, self.name, self.command, documents = client, name, command, rows(DOCUMENTS)
        self.arguments = [command, name, *["--teacher", "none"] * (command != "sync")]
        self.expected = {row["_id"]: {key: row[key] for key in row.keys() - {"_id"}} for row in documents}
        if command == "index":
            (path := folder / "rows.jsonl").write_text("\n".join(map(json.dumps, documents)))
            self.arguments += [str(path), "--text", "title", "--shards", "3", "--replace"]
            with small_steps():
                Index.create(name, [{"title": "old"}], client=client, teacher=None)
            return
        settings = {"number_of_shards": 3, "auto_expand_replicas": "0-1"} | settings
        fill(client, name, documents[: 50 if command == "sync" else None], settings=settings)
        if command == "attach":
            self.arguments += ["--text", "title"]
        else:
            with small_steps():
                Index.attach(name, "title", client=client, teacher=None)
        if command == "sync":
            helpers.bulk(client, documents, index=name)

    def start(self, url, timeout=120):
        arguments = [*self.arguments, "--url", url], os.environ["GISTBIT_HOME"], timeout
        self.process = _PROCESSES.Process(target=_run, args=arguments)
        self.process.start()

    def run(self, url, timeout=120):
        self.start(url, timeout)
        self.process.join(600)
        return self.process.exitcode

    @contextmanager
    def beside_a_writer(self):
        ids = [str(number) for number in range(0, DOCUMENTS, 10)]
        is_live = self.command != "index"
        with writing(self.client, self.name, ids) if is_live else nullcontext(self.expected) as self.expected:
            yield
        if is_live:  # for what was written after the command's last look
            Index(self.name, self.client).sync()

    def check(self):
        index = Index(self.name, self.client)
        assert theirs(self.client, self.name) == self.expected
        assert (wrong_codes(index), index.status().pending, index.meta.next) == ([], 0, None)
        assert index.search(self.expected["1"]["title"], 1, "hash")[0].distance == 0
        assert models.stored_for(self.client, self.name) == {index.meta.model}
        assert builds.unpublished(self.client, self.name) == []
