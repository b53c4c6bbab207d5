"""Find what a name stands for, change its meta, and remove the models that no name needs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import opensearchpy
from opensearchpy import OpenSearch

from gistbit.errors import ClusterError, InputError, NotFoundError
from gistbit.store import attachments, members, models, schema
from gistbit.store.entry import Entry
from gistbit.store.members import Member
from gistbit.store.meta import Meta, of_build
from gistbit.store.schema import Json

_META = f"*.mappings._meta.{schema.OBJECT}"
_ALL_BUT_SYSTEM = "*,-.*"  # reading a system index, such as `.tasks`, draws a warning


def find(client: OpenSearch, name: str) -> Entry | None:
    """None if the name is free."""
    found = mappings(client, schema.check_name(name, pattern=True))
    meta = of_build(*found.values()) if len(found) == 1 else None
    if meta := meta or _attachment(client, name):
        return Entry.of(name, meta, found)
    if found:
        raise InputError(
            f"{name!r} exists, but gistbit did not make it, and leaves it alone. "
            "`gistbit attach` adds codes to it."
        )
    return None


def require(client: OpenSearch, name: str) -> Entry:
    if not (entry := find(client, name)):
        raise missing(name)
    if entry.meta.is_leaving:
        raise leaving(name)
    return entry


def of_members(client: OpenSearch, meta: Meta, own: Sequence[Member]) -> Entry:
    """For a caller who has resolved a name already."""
    indexes = [member.index for member in own]
    name = meta.name if meta.is_attached else indexes[0]
    if not (found := mappings(client, name)):
        raise NotFoundError("The index was replaced or deleted just now. Try again.")
    return replace(Entry.of(name, meta, found), indexes=indexes)


def mappings(client: OpenSearch, expression: str) -> dict[str, Json]:
    try:
        found = client.indices.get_mapping(index=expression)
    except opensearchpy.NotFoundError as error:
        if error.error == "index_not_found_exception":
            return {}
        raise
    if not isinstance(found, dict) or not all(isinstance(index, dict) for index in found.values()):
        raise ClusterError("The server does not answer like OpenSearch: check the URL.")
    return {index: about.get("mappings", {}) for index, about in sorted(found.items())}


def _attachment(client: OpenSearch, name: str) -> Meta | None:
    """That of this name, or the one that all of the name's indexes belong to."""
    if not (attached := attachments.read(client)) or name in attached:
        return attached.get(name)
    metas = [member.meta for member in members.resolve(client, name, attached=attached)]
    return metas[0] if metas and all(meta == metas[0] for meta in metas) else None


def missing(name: str) -> NotFoundError:
    return NotFoundError(
        f"There is no index named {name!r}. `gistbit status` lists them; `gistbit index` makes one."
    )


def leaving(name: str) -> NotFoundError:
    return NotFoundError(f"gistbit is being taken out of {name!r}. `gistbit delete` finishes that.")


def built(client: OpenSearch, pattern: str) -> dict[str, Meta]:
    found = client.indices.get_mapping(
        index=pattern, filter_path=_META, expand_wildcards="all", ignore_unavailable=True
    )
    return {index: meta for index, about in found.items() if (meta := of_build(about["mappings"]))}


def names(client: OpenSearch) -> list[str]:
    made = {meta.name for meta in built(client, f"{schema.PREFIX}*").values()}
    attached = [name for name, meta in attachments.read(client).items() if not meta.is_leaving]
    return sorted([*attached, *(name for name in made if client.indices.exists_alias(name=name))])


def current(client: OpenSearch, meta: Meta) -> Meta:
    """What has become of this meta."""
    found = attachments.read(client) if meta.is_attached else built(client, meta.name)
    if now := next((one for one in found.values() if one.name == meta.name), None):
        return now
    raise missing(meta.name)


def change_meta(client: OpenSearch, meta: Meta, **changes: Any) -> Meta:
    """Unless another run has changed the models since `meta` was read."""

    def changed(now: Meta | None) -> Meta:
        if not now or now.goal not in (meta.goal, replace(meta, **changes).goal):
            raise ClusterError(
                f"Another run changed {meta.name!r} meanwhile, so this one was dropped. Run it again."
            )
        return replace(now, **changes)

    if meta.is_attached:
        attachments.change(client, meta.name, changed)
    else:
        for build, mapping in mappings(client, meta.name).items():
            ours = {schema.OBJECT: asdict(changed(of_build(mapping)))}
            client.indices.put_mapping(index=build, body={"_meta": mapping["_meta"] | ours})
    return current(client, meta)


def remove_models(client: OpenSearch, fingerprints: set[str]) -> None:
    """Delete those that no index names."""
    with suppress(opensearchpy.AuthorizationException):  # who may not see every index cannot know
        metas = [*built(client, _ALL_BUT_SYSTEM).values(), *attachments.read(client).values()]
        for model in fingerprints.difference(*(meta.models for meta in metas)):
            models.delete(client, model)


def sweep_models(client: OpenSearch, name: str, *last: str) -> None:
    """Delete the models that the name had before, and those that killed runs stored for it."""
    remove_models(client, {*last, *models.stored_for(client, name)})
