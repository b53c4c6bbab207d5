"""Listen, and keep the workers running. They share the socket and nothing else."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import ssl
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from aiohttp import web
from aiohttp.http import HttpProcessingError
from opensearchpy import OpenSearch
from uvloop import new_event_loop

from gistbit.errors import InputError
from gistbit.gateway.app import application
from gistbit.gateway.config import Config
from gistbit.gateway.guards import PAGE
from gistbit.gateway.upstream import signer, trust
from gistbit.model.parallel import ONE_THREAD
from gistbit.progress import notices

STOP_SECONDS = 30  # for the requests that are under way
RESTART_SECONDS = 1


def serve(cluster: Callable[[], OpenSearch], config: Config) -> None:
    """Until SIGINT or SIGTERM. `cluster` is called in each worker, so it must be one that pickles."""
    _tls(config)
    with _listener(config) as listener:
        trust(client := cluster())  # what would stop every worker is an error now
        signer(client, config)
        host, port = listener.getsockname()[:2]
        url = f"http{'s' if config.tls_cert else ''}://{f'[{host}]' if ':' in host else host}:{port}"
        os.environ.update(ONE_THREAD | os.environ)
        context = multiprocessing.get_context("spawn")

        def start() -> BaseProcess:
            (worker := context.Process(target=_work, args=[cluster, config, listener])).start()
            return worker

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        workers = [start() for _ in range(config.workers)]
        try:
            print(url, flush=True)
            notices.info("Point clients at %s, or open %s%s", url, url, PAGE)
            while ended := wait([worker.sentinel for worker in workers]):
                time.sleep(RESTART_SECONDS)
                notices.warning("A worker ended, and is started again.")
                workers = [start() if worker.sentinel in ended else worker for worker in workers]
        except KeyboardInterrupt:
            pass
        finally:
            listener.close()
            for worker in workers:
                worker.terminate()
            for worker in workers:
                worker.join()


def _listener(config: Config) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
        return socket.create_server((config.host, config.port), family=family, backlog=1_024)
    except OSError as error:
        raise InputError(f"Cannot listen on {config.host}, port {config.port}: {error.strerror}.") from error


def _tls(config: Config) -> ssl.SSLContext | None:
    if not config.tls_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(config.tls_cert, config.tls_key, password="")
    except OSError as error:
        raise InputError(
            f"{config.tls_cert} and its key must be a matching pair of PEM files with no passphrase: {error}"
        ) from error
    return context


def _work(cluster: Callable[[], OpenSearch], config: Config, listener: socket.socket) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("opensearch").setLevel(logging.ERROR)  # it logs each failed request, with a traceback
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets it too, and asks with SIGTERM
    gc.freeze()
    loop = new_event_loop()

    def stop() -> None:
        loop.add_signal_handler(signal.SIGTERM, lambda: None)  # a second one would cut requests short
        raise web.GracefulExit

    loop.add_signal_handler(signal.SIGTERM, stop)
    web.run_app(
        application(cluster(), config),
        sock=listener,
        ssl_context=_tls(config),
        loop=loop,
        backlog=1_024,
        access_log=None,
        print=None,
        handle_signals=False,
        handler_cancellation=True,  # the cluster then cancels a search that nobody waits for
        shutdown_timeout=STOP_SECONDS,
    )


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A caller who sends malformed HTTP, or hangs up in the middle of it, needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
