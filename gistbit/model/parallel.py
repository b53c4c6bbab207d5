"""Use a model on every core. Half of encoding holds Python's lock, so each core gets a process."""

import atexit
import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import psutil

from gistbit import settings
from gistbit.errors import ModelError
from gistbit.files import tensors
from gistbit.kb.enrich import Enricher
from gistbit.model.model import Model

BATCH = 4_000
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
Reader = TypeVar("Reader", bound=Model | Enricher)

_job: tuple[Callable[[Any, Any], Any], Any]  # in a worker: the function and the model


def in_batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))


def map_texts(
    function: Callable[[Sequence[str], Reader], Result], texts: Sequence[str], model: Reader
) -> Generator[Result, None, None]:
    return map_batches(function, in_batches(texts), model, len(texts))


def map_batches(
    function: Callable[[Batch, Reader], Result], batches: Iterable[Batch], model: Reader, texts: int
) -> Generator[Result, None, None]:
    """In order, and only a few batches ahead of the caller. `texts` is how many there are in all."""
    # A transformer has threads of its own, and a daemon, such as a Celery worker, may start no process.
    stays = (isinstance(model, Model) and model.transformer) or multiprocessing.current_process().daemon
    shares = 0 if stays else texts // TEXTS_PER_WORKER
    if shares < 2 or (workers := min(shares, settings.cores())) < 2:
        yield from (function(batch, model) for batch in batches)
        return
    import cloudpickle

    with TemporaryDirectory(dir=settings.private_folder("tmp")) as folder:
        # Through a file: a pipe would hold up each worker's start until the one before had read it.
        (path := Path(folder, "job")).write_bytes(
            cloudpickle.dumps((function, type(model), tensors.dumps(model)))
        )
        yield from _in_workers(batches, path, workers)


def _in_workers(batches: Iterable[Batch], job: Path, workers: int) -> Iterator[Any]:
    from loky import ProcessPoolExecutor  # unlike the standard one, it does not run the caller's script again

    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=[job, os.getpid()], env=_ENVIRONMENT)
    pending: deque[Future[Any]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_work, batch))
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


def _start(job: Path, parent: int) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it, and ends the workers
    threading.Thread(target=_end_with, args=[psutil.Process(parent)], daemon=True).start()
    atexit.register(gc.freeze)
    gc.disable()  # encoding makes many small objects, and no cycles
    function, kind, data = pickle.loads(job.read_bytes())
    _job = function, tensors.loads(kind, data)


def _end_with(parent: psutil.Process) -> None:
    """A worker whose parent was killed would wait for ever to hand in its batch."""
    parent.wait()
    os._exit(1)


def _work(batch: Any) -> Any:
    function, model = _job
    return function(batch, model)
