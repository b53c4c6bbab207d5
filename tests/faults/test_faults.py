"""Whatever cuts a command short, the next run loses and doubles nothing, and each code matches its text."""

import random
import secrets
import threading

import pytest

from tests.faults.cluster import Cluster
from tests.faults.jobs import COMMANDS, Job
from tests.faults.proxy import Faulty, is_bulk
from tests.gateway.running import eventually, forwarded, mock
from tests.live import remove_all

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("command", COMMANDS)]

TRIALS = 5
WATERMARKS = [
    f"cluster.routing.allocation.disk.watermark.{level}" for level in ("low", "high", "flood_stage")
]


class Tripwire:
    """An `answer` that forwards all, and calls `trip` at the nth request that counts."""

    def __init__(self, url, at, trip, counts=lambda _: True):
        self.url, self.at, self.trip, self.counts = url, at, trip, counts
        self.seen, self.lock = 0, threading.Lock()

    def __call__(self, request):
        with self.lock:
            self.seen += bool(counts := self.counts(request))
            if counts and self.seen == self.at:
                self.trip()
        return forwarded(request, self.url)


def test_kill_9_at_random_points(command, client, url, name, tmp_path):
    """One point falls in each fifth of the requests that a whole run makes, and one among the last few."""
    job = Job(command, client, name, tmp_path)
    with mock(whole := Tripwire(url, 0, None)) as proxy:
        assert job.run(proxy) == 0
    job.check()
    rng, killed = random.Random(command), 0
    points = [int(whole.seen * (trial + rng.random()) / TRIALS) + 1 for trial in range(TRIALS)]
    for point in [*points, whole.seen - rng.randrange(3, 12)]:
        remove_all(client, name)
        job = Job(command, client, name, tmp_path)
        with job.beside_a_writer():
            with mock(Tripwire(url, point, lambda job=job: job.process.kill())) as proxy:
                killed += job.run(proxy) == -9
            assert job.run(url) == 0
        job.check()
    assert killed >= TRIALS


def test_a_faulty_proxy_is_ridden_out(command, client, url, name, tmp_path):
    job, faulty = Job(command, client, name, tmp_path), Faulty(url, 0.15, late_seconds=4)
    with job.beside_a_writer(), mock(faulty) as proxy:
        assert job.run(proxy, timeout=3) == 0
    job.check()
    assert faulty.seen.keys() >= {*Faulty.KINDS, "some_items"}


@pytest.fixture(scope="module")
def three(home):
    cluster = Cluster(home)
    yield cluster
    cluster.remove()


@pytest.fixture
def job(command, three, tmp_path):
    three.make_whole()
    job = Job(command, three.client, f"test-{secrets.token_hex(4)}", tmp_path)
    three.make_whole()
    return job


def test_a_full_disk_stops_it_until_there_is_room(job, three):
    client = three.client

    def set_full(is_full):
        client.cluster.put_settings(body={"transient": dict.fromkeys(WATERMARKS, "1pb" if is_full else None)})

        def blocked():
            found = client.indices.get_settings(index=f"*{job.name}*,gistbit-models").values()
            return {"blocks" in index["settings"]["index"] for index in found}

        eventually(lambda: blocked() == {is_full}, 90)
        eventually(lambda: is_full or not client.cluster.state(metric="blocks")["blocks"], 90)

    with mock(Tripwire(three.url, 5, lambda: set_full(True), is_bulk)) as proxy:
        code = job.run(proxy)
    set_full(False)
    assert (code, job.run(three.url)) == (1, 0)
    job.check()


def test_one_node_of_three_may_die_in_mid_load(job, three):
    def kill():
        eventually(three.is_whole, 60)  # a new build's replicas are in place
        shards = three.client.cat.shards(index=f"*{job.name}*", format="json")
        three.kill(max(int(shard["node"][1]) for shard in shards if shard["prirep"] == "p"))

    with mock(Tripwire(three.url, 5, kill, is_bulk)) as proxy:
        assert job.run(proxy) == 0
    assert len(three.processes) == 2
    job.check()
