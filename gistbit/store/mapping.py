"""Add our fields to indexes that exist, and to those that will."""

from collections.abc import Sequence
from contextlib import suppress

from opensearchpy import AuthorizationException, OpenSearch, RequestError

from gistbit.store import rolling
from gistbit.store.members import Member
from gistbit.store.meta import Meta


def extend(client: OpenSearch, meta: Meta, members: Sequence[Member]) -> None:
    """The templates come first, so that no index falls between."""
    if meta.is_attached:
        rolling.install(client, meta, members)
    for member in members:
        # One of several that cannot take them must not hold up the rest. The sync names it.
        with suppress(*[RequestError] * (len(members) > 1)):
            if not member.obstacle:
                client.indices.put_mapping(index=member.index, body={"properties": meta.properties})


def welcome(client: OpenSearch, meta: Meta, member: Member, members: Sequence[Member]) -> None:
    """An index that lacks them shows that a template was made, or written again, without ours."""
    if not member.is_mapped:
        client.indices.put_mapping(index=member.index, body={"properties": meta.properties})
        with suppress(AuthorizationException):
            rolling.install(client, meta, members)
