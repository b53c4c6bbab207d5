"""Try a search again where its failure may pass, or can be mended."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from aiohttp import web

from gistbit.errors import GistbitError
from gistbit.gateway.planner import MODES, Planner
from gistbit.gateway.replies import Refusal, Reply, Unreachable, reply_to
from gistbit.search_templates.searcher import PAUSES
from gistbit.store import schema

_SHARDS = re.compile(rb'"_shards" ?: ?\{\s*"total" ?: ?(\d+),\s*"successful" ?: ?(\d+)')
_PASSING = re.compile(rb'"status" ?: ?503|No field found for \[gistbit')
_MISSING = re.compile(rb"unable to find script \[([\w-]+)\]")


async def following(planner: Planner, attempt: Callable[[], Awaitable[Reply | None]]) -> web.StreamResponse:
    """A search that meets a replaced index fails, wholly or on some shards: look, and try again."""
    pauses = list(PAUSES)
    while True:
        try:
            reply = await attempt()
        except Unreachable:
            raise
        except (Refusal, GistbitError) as error:
            reply = reply_to(error)
        if reply is None:
            return await planner.caller.relay()
        lacks_shards = any(total != done for total, done in _SHARDS.findall(reply.body))
        if not (pauses and (reply.status >= 400 or lacks_shards or b'"root_cause"' in reply.body)):
            return reply.response()
        # A node may drop the old build a moment before it tells of the new, or the other way round.
        is_passing = lacks_shards or reply.status > 500 or _PASSING.search(reply.body)
        await asyncio.sleep(pauses.pop(0) * bool(is_passing))
        if not (await _recovered(planner, reply) or is_passing):
            return reply.response()


async def _recovered(planner: Planner, reply: Reply) -> bool:
    """A replaced model's scripts are meant to be gone. A current one's are missing after a restore."""
    metas, missing = planner.metas, set(map(bytes.decode, _MISSING.findall(reply.body)))
    if await planner.has_changed():
        return True
    lacking = [
        meta for model, meta in metas.items() if missing & {*MODES, *schema.script_ids(model).values()}
    ]
    return any([await planner.views.indexes.store_scripts(meta) for meta in lacking])
