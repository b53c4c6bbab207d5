"""Run the coroutines of many queries with a blocking client, in one round trip for each step of them all."""

from collections.abc import Callable, Coroutine, Generator, Sequence
from types import coroutine
from typing import Any, TypeVar

from gistbit.store.schema import Json

T = TypeVar("T")


@coroutine
def search(body: Json) -> Generator[Json, Json, Json]:
    """Hands the body to `run`, which sends the response back."""
    return (yield body)


def run(tasks: Sequence[Coroutine[Any, Any, T]], send: Callable[[list[Json]], list[Json]]) -> list[T]:
    """The tasks await nothing but `search`, so no event loop is needed, and the caller's own is no matter."""
    results: dict[int, T] = {}
    responses: dict[int, Json | None] = dict.fromkeys(range(len(tasks)))
    try:
        while responses:
            bodies = {}
            for number, response in responses.items():
                try:
                    bodies[number] = tasks[number].send(response)
                except StopIteration as done:
                    results[number] = done.value
            responses = dict(zip(bodies, send(list(bodies.values())), strict=True)) if bodies else {}
    finally:
        for task in tasks:
            task.close()
    return [results[number] for number in range(len(tasks))]
