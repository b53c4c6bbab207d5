"""Which indexes are ours, and their models. Only this module uses the gateway's own credentials."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from cachetools import TTLCache
from opensearchpy import OpenSearch, exceptions

from gistbit.errors import ModelError
from gistbit.gateway.replies import Failure, Unreachable
from gistbit.gateway.upstream import CONNECT_SECONDS
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.search_templates import templates
from gistbit.search_templates.request import has_legacy_bm25
from gistbit.store import catalog, members, models
from gistbit.store.connect import CONNECTIONS
from gistbit.store.entry import Entry
from gistbit.store.members import Member
from gistbit.store.meta import Meta

FRESH_SECONDS = 2  # a search that fails looks again at once
LOOKUP_SECONDS = 10
IDLE_SECONDS = 3_600  # after which an unused model leaves memory

T = TypeVar("T")


class Shared(Generic[T]):
    """A cache whose callers share one computation. A failure is not kept."""

    def __init__(self, size: int, seconds: float) -> None:
        self._tasks: TTLCache[Hashable, asyncio.Future[T]] = TTLCache(size, seconds)

    async def get(
        self, key: Hashable, compute: Callable[[], Awaitable[T]], fresh: bool = False, renew: bool = False
    ) -> T:
        task = None if fresh else self._tasks.get(key)
        if task is None or (task.done() and task.exception()):
            task = self._tasks[key] = asyncio.ensure_future(compute())
        elif renew:
            self._tasks[key] = task
        return await asyncio.shield(task)  # one caller may hang up while others wait


class Unreadable(Failure):
    def __init__(self) -> None:
        reason = "The cluster refused the gateway's own credentials, with which it reads mappings and models."
        super().__init__(503, "gistbit_credentials_exception", reason)


class Indexes:
    def __init__(self, client: OpenSearch) -> None:
        self._client = client
        self._threads = ThreadPoolExecutor(CONNECTIONS)
        self._members: Shared[list[Member] | None] = Shared(4_096, FRESH_SECONDS)
        self._models: Shared[Model] = Shared(64, IDLE_SECONDS)
        self._legacy_bm25: Shared[bool] = Shared(1, 60)
        self._stored: Shared[bool] = Shared(64, FRESH_SECONDS)

    async def members(
        self, expression: str, wildcards: str = "open", fresh: bool = False
    ) -> list[Member] | None:
        """None if the gateway may not look."""

        async def look() -> list[Member] | None:
            try:
                return await self._look_up(members.resolve, expression, wildcards, LOOKUP_SECONDS)
            except Unreadable:
                return None

        return await self._members.get((expression, wildcards), look, fresh)

    async def written(self, name: str, must_know: bool) -> Member | None:
        """Our index that takes writes to this name, as it is now: a stale model would be stored for good.

        Unseen, a new document is merely pending. An update would keep an old code, so it `must_know`.
        """
        found = await self.members(name)
        if found is None and must_know:
            await self.ping()  # if that passes, the name is only beyond the gateway's rights
        if found is not None and (not found or any(member.meta for member in found)):
            found = await self.members(name, fresh=True)
        member = members.write_index(found or [], name)
        return member if member and member.is_ours and member.is_mapped and not member.harm else None

    async def entry(self, meta: Meta, members: Sequence[Member]) -> Entry:
        return await self._own(catalog.of_members, meta, members)

    async def names(self) -> list[str]:
        return await self._look_up(catalog.names)

    async def model(self, fingerprint: str) -> Model:
        return await self._models.get(fingerprint, lambda: self._own(models.load, fingerprint), renew=True)

    async def store_scripts(self, meta: Meta) -> bool:
        """False if the gateway may not."""

        async def store() -> bool:
            try:
                await self._own(templates.install, meta)
            except Unreadable:
                notices.warning(
                    "The scripts of %r are missing. Run `gistbit search` as one who may store them.",
                    meta.name,
                )
                return False
            return True

        return await self._stored.get(meta.model, store)

    async def legacy_bm25(self) -> bool:
        return await self._legacy_bm25.get(None, lambda: self._own(has_legacy_bm25))

    async def ping(self) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await self._own(lambda client: client.info(request_timeout=CONNECT_SECONDS))
        except TimeoutError as error:
            raise Unreachable(error) from error

    async def _look_up(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return await self._own(function, *arguments)
        except ModelError as error:  # its message names an index, which the caller may have no right to
            raise ModelError("An index was made by a newer gistbit: upgrade the gateway.") from error

    async def _own(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return await asyncio.wrap_future(self._threads.submit(function, self._client, *arguments))
        except (exceptions.AuthenticationException, exceptions.AuthorizationException) as error:
            raise Unreadable() from error
        except exceptions.OpenSearchException as error:
            if getattr(error, "status_code", None) == 429:
                raise Failure(429, "rejected_execution_exception", "The cluster is too busy.") from error
            raise Unreachable(error) from error
