"""A proxy before a real node that fails as networks and busy clusters do."""

import json
import random
import time
from collections import Counter

from tests.gateway.running import forwarded

JSON = [("Content-Type", "application/json")]
BUSY = {"status": 429, "error": {"type": "rejected_execution_exception", "reason": "the queue is full"}}


def is_bulk(request):
    return request.path.partition("?")[0].endswith("/_bulk")


class Faulty:
    """An `answer` for `mock`. It fails this share of the requests, and every other bulk request."""

    KINDS = ("busy", "unavailable", "dropped", "reply_lost", "late")

    def __init__(self, url, share, seed=0, late_seconds=0):
        self.url, self.share, self.late_seconds = url, share, late_seconds
        self.rng, self.seen, self.bulks = random.Random(seed), Counter(), 0

    def __call__(self, request):
        kinds = self.KINDS if self.late_seconds else self.KINDS[:-1]
        if is_bulk(request):
            self.bulks += 1
            kind = self.bulks % 2 and ("some_items", *kinds[::-1])[self.bulks // 2 % (len(kinds) + 1)]
        else:
            kind = self.rng.random() < self.share and self.rng.choice(kinds)
        self.seen[kind] += 1
        return getattr(self, kind or "forward")(request)

    def forward(self, request):
        return forwarded(request, self.url)

    def busy(self, _):
        return 429, JSON, json.dumps(BUSY).encode()

    def unavailable(self, _):
        return 503, [("Content-Type", "text/html")], b"<h1>No upstream</h1>"

    def dropped(self, _):
        return None

    def reply_lost(self, request):
        self.forward(request)

    def late(self, request):
        """It arrives after the client has given up, and has perhaps tried again."""
        time.sleep(self.late_seconds)
        self.forward(request)

    def some_items(self, request):
        lines = request.body.splitlines(keepends=True)
        kept = len(lines) // 4 * 2
        request.body = b"".join(lines[:kept])
        items = json.loads(self.forward(request)[2])["items"] if kept else []
        return (
            200,
            JSON,
            json.dumps({"items": items + [{"index": BUSY}] * ((len(lines) - kept) // 2)}).encode(),
        )
