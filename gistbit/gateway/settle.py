"""Give a document its code after the write, where a script, a merge or a pipeline makes its text."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from gistbit.errors import ClusterError
from gistbit.gateway import operations
from gistbit.gateway.operations import Write
from gistbit.gateway.proxy import Caller
from gistbit.gateway.replies import Refusal
from gistbit.ingest.pipeline import text_hash
from gistbit.ingest.records import to_json
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.store.catalog import Meta
from gistbit.store.members import Member
from gistbit.store.schema import OBJECT, Json

ROUNDS = 10  # against other writers of the same document


@dataclass(frozen=True)
class Settler:
    caller: Caller
    name: str
    member: Member
    meta: Meta
    model: Model | None

    async def settle(self, writes: Sequence[Write], outcomes: Sequence[Json]) -> bool:
        """`outcomes` are the replies to these writes. True if one was given a newer sequence number."""
        stored = [
            (replace(write, id=write.id or outcome.get("_id")), outcome)
            for write, outcome in zip(writes, outcomes, strict=True)
            if write.is_open and "error" not in outcome and (write.id or "_id" in outcome)
        ]
        unsettled = list({(write.id, write.routing): write for write, _ in stored}.values())
        moved: dict[tuple[str, int], Json] = {}
        try:
            for _ in range(ROUNDS):
                if unsettled:
                    unsettled = await self._round(unsettled, moved)
        except (Refusal, ClusterError):  # the write itself stands, and the caller must be told so
            notices.warning("After an update in %r, the cluster did not take the new codes.", self.name)
        for write, outcome in stored:
            if now := moved.get((write.id or "", outcome.get("_seq_no", -1))):
                outcome.update({key: now[key] for key in ("_seq_no", "_primary_term") if key in outcome})
        return bool(moved)

    async def _round(self, writes: list[Write], moved: dict[tuple[str, int], Json]) -> list[Write]:
        """Returns those that another writer changed meanwhile."""
        try:
            found = (await self.caller.ask(self._path("_mget"), {}, {"docs": list(map(_address, writes))}))[
                "docs"
            ]
        except (Refusal, ClusterError):
            found = [{"error": True}] * len(writes)
        await self._clear(
            [write for write, document in zip(writes, found, strict=True) if "error" in document]
        )
        stale = [
            (write, document)
            for write, document in zip(writes, found, strict=True)
            if self._is_stale(document)
        ]
        if not stale:
            return []
        sources = [operations.users_part(document["_source"]) for _, document in stale]
        codes = await asyncio.to_thread(operations.encoded, sources, self.meta, self.model)
        lines = []
        for (write, document), source, ours in zip(stale, sources, codes, strict=True):
            # At the version that was read: a newer write or a delete wins, and the writer's `_version` holds.
            version = {"version": document["_version"], "version_type": "external_gte", "pipeline": "_none"}
            lines += [{"index": _address(write) | version}, source | ({OBJECT: ours} if ours else {})]
        again = []
        for (write, document), item in zip(stale, await self._bulk(lines), strict=True):
            if "error" not in (outcome := item["index"]):
                moved[document["_id"], document["_seq_no"]] = outcome
            elif outcome["status"] in (409, 429):
                again.append(write)
        return again

    def _is_stale(self, document: Json) -> bool:
        if "_source" not in document:
            return False
        ours, text = document["_source"].get(OBJECT), operations.text_of(document["_source"], self.meta)
        return (ours.get("text_hash") if isinstance(ours, dict) else None) != (
            text_hash(text) if text else None
        )

    async def _clear(self, writes: list[Write]) -> None:
        """For a caller who may not read. With no code a document is pending; with an old one, wrong."""
        names = [field.partition(".")[0].encode() for field in self.meta.text]
        touched = [
            write
            for write in writes
            if write.kind == "update" and any(name in write.source for name in names)
        ]
        if touched:
            await self._bulk(
                [line for write in touched for line in ({"update": _address(write)}, {"doc": {OBJECT: None}})]
            )

    async def _bulk(self, lines: list[Json]) -> list[Json]:
        params = {key: value for key, value in self.caller.request.query.items() if key == "refresh"}
        params["require_alias"] = str(
            self.name in self.member.aliases
        ).lower()  # never recreate a deleted index
        body = b"".join(to_json(line) + b"\n" for line in lines)
        items: list[Json] = (await self.caller.ask(self._path("_bulk"), params, body))["items"]
        return items

    def _path(self, endpoint: str) -> str:
        return f"/{quote(self.name, '')}/{endpoint}"


def _address(write: Write) -> Json:
    return {"_id": write.id} | ({"routing": write.routing} if write.routing else {})
