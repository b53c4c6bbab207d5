"""How long jobs report what they are doing. The library is silent unless a caller listens."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], None]
Listener: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

notices = logging.getLogger("gistbit")


def silent(*_: object) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _: None)


_listener: ContextVar[Listener] = ContextVar("listener", default=silent)


def step(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a step. The block gets a function to call with each amount of work done."""
    return _listener.get()(description, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
