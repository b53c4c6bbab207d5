"""The documents of an index that cannot be attached to, as rows for a new one."""

from collections.abc import Iterator

from opensearchpy import OpenSearch

from gistbit.errors import InputError, NotFoundError
from gistbit.ingest import changes
from gistbit.ingest.columns import OPENSEARCH_ID
from gistbit.store import checkpoints, members, schema
from gistbit.store.schema import Json

PASSES = 3  # a document that is written again before its turn is in the next


def rows(client: OpenSearch, name: str) -> Iterator[Json]:
    """Ids are kept. Where NAME has several indexes, each starts with its index's name."""
    if not (found := members.resolve(client, name)):
        raise NotFoundError(f"There is no index named {name!r} to copy.")
    for member in found:
        if member.source.get("enabled") is False:
            raise InputError(f"{member.index!r} {member.harm}.")
    read: dict[str, int] = {}
    for _ in range(PASSES):
        changes.refresh(client, shards := checkpoints.shards(client, name, found))
        for shard in shards:
            prefix = f"{shard.member.index}/" if len(found) > 1 else ""
            unread = checkpoints.joined([(read.get(shard.key, 0), shard.end)])
            for page in changes.pages(client, shard, unread):
                for hit in page.hits:
                    yield {OPENSEARCH_ID: prefix + hit["_id"], **schema.users_part(hit["_source"])}
            read[shard.key] = shard.end
