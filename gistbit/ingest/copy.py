"""The documents of an index that cannot be attached to, as rows for a new one."""

from collections.abc import Iterator

from opensearchpy import OpenSearch

from gistbit.errors import InputError, NotFoundError
from gistbit.ingest import changes
from gistbit.ingest.columns import OPENSEARCH_ID
from gistbit.progress import notices
from gistbit.store import checkpoints, members, schema
from gistbit.store.schema import Json

PASSES = 3  # a document that is written again before its turn is in the next


def rows(client: OpenSearch, name: str) -> Iterator[Json]:
    """Ids are kept. Where NAME has several indexes, each starts with its index's name."""
    if not (found := members.resolve(client, name)):
        raise NotFoundError(f"There is no index named {name!r} to copy.")
    for member in found:
        if member.is_closed or member.source.get("enabled") is False:
            raise InputError(f"{member.index!r} {'is closed' if member.is_closed else member.harm}.")
        if "search_routing" in member.aliases.get(name, {}):
            raise InputError(f"{name!r} shows only some shards of {member.index!r}. Name that index.")
    notices.info("The copy's fields are mapped by their values, and not as %r maps them.", name)
    read: dict[str, int] = {}
    for _ in range(PASSES):
        changes.refresh(client, shards := checkpoints.shards(client, name, found))
        for shard in shards:
            prefix = f"{shard.member.index}/" if len(found) > 1 else ""
            unread = checkpoints.joined([(read.get(shard.key, 0), shard.end)])
            for page in changes.pages(client, shard, unread):
                _check_ids(client, page)
                for hit in page.hits:
                    yield {OPENSEARCH_ID: prefix + hit["_id"], **schema.users_part(hit["_source"])}
            read[shard.key] = shard.end


def _check_ids(client: OpenSearch, page: changes.Page) -> None:
    index, routed = page.shard.member.index, [hit["_id"] for hit in page.hits if "_routing" in hit]
    body, params = {"query": {"ids": {"values": routed}}, "size": 0}, members.as_stored([page.shard.member])
    if routed and client.search(index=index, body=body, params=params)["hits"]["total"]["value"] > len(
        routed
    ):
        raise InputError(f"{index!r} has one id under several routings, so a copy would lose documents.")
