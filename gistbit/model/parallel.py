"""Use a model on every core. Half of encoding holds Python's lock, so each core gets a process."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import psutil

from gistbit import settings
from gistbit.errors import ModelError
from gistbit.files import tensors
from gistbit.model.model import Model

TEXTS_PER_WORKER = 30_000  # it could encode these in the time that it takes to start
ONE_THREAD = {
    **dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
    ),
    "TOKENIZERS_PARALLELISM": "false",
}
# glibc would hand each batch's arrays back to the system, and fault them in again.
_ENVIRONMENT = ONE_THREAD | dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(2**28))

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_model: Model  # in a worker


def map_batches(
    function: Callable[[Batch, Model], Result], batches: Iterable[Batch], model: Model, texts: int
) -> Generator[Result, None, None]:
    """In order, and only a few batches ahead of the caller. `texts` is how many there are in all."""
    # A transformer has threads of its own, and a daemon, such as a Celery worker, may start no process.
    shares = 0 if model.transformer or multiprocessing.current_process().daemon else texts // TEXTS_PER_WORKER
    if shares < 2 or (workers := min(shares, settings.cores())) < 2:
        yield from (function(batch, model) for batch in batches)
        return
    with TemporaryDirectory(dir=settings.private_folder("tmp")) as folder:
        # Through a file: a pipe would hold up each worker's start until the one before had read it.
        (path := Path(folder, "model")).write_bytes(tensors.dumps(model))
        yield from _in_workers(function, batches, path, workers)


def _in_workers(
    function: Callable[[Batch, Model], Result], batches: Iterable[Batch], model: Path, workers: int
) -> Iterator[Result]:
    from loky import ProcessPoolExecutor  # unlike the standard one, it does not run the caller's script again

    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=[model, os.getpid()], env=_ENVIRONMENT)
    pending: deque[Future[Result]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_work, function, batch))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise ModelError(
            "An encoding process died, perhaps for lack of memory. LOKY_MAX_CPU_COUNT limits their number."
        ) from error
    finally:
        pool.shutdown()


def _start(model: Path, parent: int) -> None:
    global _model
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it, and ends the workers
    threading.Thread(target=_end_with, args=[psutil.Process(parent)], daemon=True).start()
    atexit.register(gc.freeze)
    gc.disable()  # encoding makes many small objects, and no cycles
    _model = tensors.loads(Model, model.read_bytes())


def _end_with(parent: psutil.Process) -> None:
    """A worker whose parent was killed would wait for ever to hand in its batch."""
    parent.wait()
    os._exit(1)


def _work(function: Callable[[Batch, Model], Result], batch: Batch) -> Result:
    return function(batch, _model)
