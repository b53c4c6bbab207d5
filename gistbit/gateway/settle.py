"""Give a document its code after the write, where a script, a merge or a pipeline makes its text."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

from gistbit.errors import GistbitError
from gistbit.gateway import operations
from gistbit.gateway.caller import Caller
from gistbit.gateway.operations import Write
from gistbit.gateway.replies import Refusal
from gistbit.ingest import rewrite
from gistbit.ingest.pipeline import is_stale
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.store import exact
from gistbit.store.members import Member
from gistbit.store.meta import Meta
from gistbit.store.schema import OBJECT, Json

ROUNDS = 10  # against other writers of the same document
_FAULTS = Refusal, GistbitError, RecursionError  # the write itself stands, and the caller must be told so
_NO_CODE = {"doc": {OBJECT: None}}

Moved = dict[tuple[str, int], Json]  # by the id and the sequence number that were read: our write's outcome


@dataclass(frozen=True)
class Settler:
    caller: Caller
    name: str
    member: Member
    meta: Meta
    models: Sequence[Model]

    async def settle(self, writes: Sequence[Write], outcomes: Sequence[Json]) -> bool:
        """`outcomes` are the replies to these writes. True if one was given a newer sequence number."""
        stored = [
            (replace(write, id=id), outcome)
            for write, outcome in zip(writes, outcomes, strict=True)
            if write.is_open and "error" not in outcome and (id := outcome.get("_id", write.id))
        ]
        unsettled = [write for write, _ in stored]
        moved: Moved = {}
        with suppress(*_FAULTS):
            for _ in range(ROUNDS):
                unsettled = unsettled and await self._round(unsettled, moved)
        await self._clear(unsettled)
        for write, outcome in stored:
            if now := moved.get((write.id or "", outcome.get("_seq_no", -1))):
                outcome.update(
                    {key: now[key] for key in outcome.keys() & {"_seq_no", "_primary_term", "_version"}}
                )
        return bool(moved)

    async def _round(self, writes: list[Write], moved: Moved) -> list[Write]:
        """Returns those that could not be read or written, as when another writer came between."""
        distinct = list({(write.id, write.routing): write for write in writes}.values())
        found = await self.caller.ask(self._path("_mget"), {}, {"docs": list(map(_address, distinct))})
        read = list(zip(distinct, found["docs"], strict=True))
        failed = {write.id for write, document in read if "error" in document}
        if stale := [
            (write, document)
            for write, document in read
            if "_source" in document and is_stale(document["_source"], self.meta)
        ]:
            if all(write.kind != "update" for write in writes) and await self._has_hidden_fields():
                return []  # they stay pending
            sources = [document["_source"] for _, document in stale]
            codes = await asyncio.to_thread(operations.encoded, sources, self.meta, self.models)
            lines = b"".join(
                rewrite.operation(self.member, document, ours)
                for (_, document), ours in zip(stale, codes, strict=True)
            )
            for (write, document), outcome in zip(stale, await self._bulk(lines), strict=True):
                if "error" in outcome:
                    failed.add(write.id)
                else:
                    moved[document["_id"], document["_seq_no"]] = outcome
        return [write for write in writes if write.id in failed]

    async def _has_hidden_fields(self) -> bool:
        """A caller whose own update went through has none."""
        endpoint, params, body = rewrite.idle_update()
        try:
            await self.caller.ask(self._path(endpoint), params | self._params() | {"refresh": "false"}, body)
        except Refusal as refusal:
            return rewrite.HIDES_FIELDS.encode() in refusal.reply.body
        return False

    async def _clear(self, writes: list[Write]) -> None:
        """With no code a document is pending; with an old one it is wrong. Only an update can leave one."""
        names = [operations.root(field).encode() for field in self.meta.text]
        writes = [one for one in writes if one.kind == "update" and any(name in one.source for name in names)]
        try:  # by the endpoint that the caller used, which may be all that they are allowed
            if writes and writes[0].action:
                await self._bulk(
                    b"".join(exact.lines({"update": _address(write)}, _NO_CODE) for write in writes)
                )
            elif writes:
                ((id, routing),) = [(write.id or "", write.routing) for write in writes]
                params = self._params() | ({"routing": routing} if routing else {})
                await self.caller.ask(self._path(f"_update/{quote(id, '')}"), params, _NO_CODE)
        except _FAULTS:
            notices.warning("Updated documents of %r may have the codes of their old texts.", self.name)

    async def _bulk(self, body: bytes) -> list[Json]:
        return operations.outcomes(await self.caller.ask(self._path("_bulk"), self._params(), body))

    def _params(self) -> dict[str, str]:
        """`require_alias`, or a write could recreate an index that was just deleted."""
        is_alias = str(self.name in self.member.aliases).lower()
        return {"refresh": self.caller.params.get("refresh", "false"), "require_alias": is_alias}

    def _path(self, endpoint: str) -> str:
        """A data stream's documents are read and changed in its index."""
        return f"/{quote(self.member.index if self.member.stream else self.name, '')}/{endpoint}"


def _address(write: Write) -> Json:
    return rewrite.address_of(write.id, write.routing)
