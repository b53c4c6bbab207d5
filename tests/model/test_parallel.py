import multiprocessing
import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from gistbit import settings
from gistbit.errors import ModelError
from gistbit.model import parallel
from tests.samples import products

TEXTS = [row["title"] for row in products(1_000)]
BATCHES = [TEXTS[start : start + 50] for start in range(0, len(TEXTS), 50)]


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setattr(parallel, "TEXTS_PER_WORKER", 100)
    monkeypatch.setattr(settings, "cores", lambda: 2)


def test_workers_give_the_same_results_in_order_and_keep_only_a_little_ahead(shop):
    batches = iter(BATCHES)
    results = parallel.map_batches(
        lambda texts, model: (os.getpid(), model.encode(texts).unrounded), batches, shop.model, len(TEXTS)
    )
    for batch, (pid, codes) in zip(BATCHES[:8], results, strict=False):
        assert pid != os.getpid()
        assert codes == pytest.approx(shop.model.encode(batch).unrounded, abs=1e-4)
    results.close()
    assert len(list(batches)) == len(BATCHES) - 8 - 4


def test_a_worker_that_dies_is_an_error(shop):
    with pytest.raises(ModelError, match="died"):
        list(parallel.map_batches(lambda *_: os._exit(1), BATCHES, shop.model, len(TEXTS)))


def test_a_script_needs_no_main_guard(shop, url, tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from gistbit import Index, connect, settings\n"
        "from gistbit.model.parallel import map_batches\n"
        "settings.cores = lambda: 2\n"
        "print('once')\n"
        f"model = Index({shop.name!r}, connect({url!r})).model\n"
        "print(*map_batches(lambda texts, _: len(texts), [['a'], []], model, 10**6))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("once\n1 0\n", "")


def test_a_daemon_encodes_by_itself(shop, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert set(parallel.map_batches(lambda *_: os.getpid(), BATCHES, shop.model, len(TEXTS))) == {os.getpid()}


def test_workers_end_when_their_parent_is_killed(shop, url):
    script = (
        "import os\n"
        "from gistbit import Index, connect, settings\n"
        "from gistbit.model.parallel import map_batches\n"
        "settings.cores = lambda: 2\n"
        f"model = Index({shop.name!r}, connect({url!r})).model\n"
        "for pid, _ in map_batches(lambda *_: (os.getpid(), bytes(2**20)), range(10**6), model, 10**6):\n"
        "    print(pid, flush=True)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    with suppress(psutil.TimeoutExpired):
        worker.wait(10)
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE


def test_of_two_rows_with_one_id_the_later_holds_across_workers(create, monkeypatch):
    monkeypatch.setattr("gistbit.ingest.spool.BATCH", 50)
    index = create([{"id": str(n % 50), "text": text} for n, text in enumerate(TEXTS)], text="text", id="id")
    hits = index.client.search(index=index.name, body={"size": 100})["hits"]["hits"]
    assert sorted(hit["_source"]["text"] for hit in hits) == sorted(TEXTS[-50:])
