"""Give the user's own index codes, in place. Running it again goes on from where it stopped."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from opensearchpy import OpenSearch

from gistbit.errors import ClusterError, InputError, NotFoundError
from gistbit.ingest import fitting
from gistbit.ingest.columns import listing
from gistbit.ingest.sync import Sync
from gistbit.progress import notices
from gistbit.settings import FitOptions
from gistbit.store import attachments, catalog, mapping, members, rolling, schema
from gistbit.store.entry import WORD_TYPES, Entry, searched
from gistbit.store.members import Member
from gistbit.store.meta import Meta
from gistbit.store.schema import Json

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Survey:
    """What attaching would do."""

    name: str
    text: list[str]
    documents: int  # with text
    indexes: list[str]  # whose documents are written again
    skipped: dict[str, str]  # the others, and why
    templates: list[str]  # the user's index templates that get our fields as a component
    patterns: list[str]  # if there are none, new indexes of these names get them
    is_attached: bool  # already, so that there is no fit


def examine(client: OpenSearch, asked: Meta) -> tuple[Entry, list[Member]]:
    """`asked` has no model yet. The entry has the stored meta instead, if there is one."""
    name, attached = asked.name, attachments.read(client)
    if not (found := members.resolve(client, name, attached=attached)):
        raise NotFoundError(f"There is no index named {name!r} to attach to.")
    if name in attached:
        entry = catalog.require(client, name)
        if asked.text and set(asked.text) != set(entry.meta.text):
            raise InputError(
                f"{name!r} is attached by {listing(entry.meta.text)}. For others, `gistbit delete` it first."
            )
        return entry, members.of(client, entry.meta)
    for member in found:
        if member.meta:
            raise InputError(
                f"{member.index!r} has gistbit's codes already, as {member.meta.name!r}. "
                "`gistbit sync` and `gistbit refit` keep them current."
            )
    mappings = catalog.mappings(client, name)
    for member in found:
        _check_member(asked, member, mappings.get(member.index, {}).get("properties", {}))
    fields = Entry.of(name, asked, mappings).fields
    meta = replace(asked, text=text_fields(name, asked.text, fields))
    found = [replace(member, meta=meta) for member in found]
    if all(member.obstacle for member in found):
        raise _refusal(meta, found[0], found[0].obstacle)
    return Entry.of(name, meta, mappings), found


def survey(client: OpenSearch, asked: Meta) -> Survey:
    entry, found = examine(client, asked)
    hosts = list(rolling.hosts(client, entry.name, found))
    return Survey(
        entry.name,
        entry.meta.text,
        fitting.glance(client, entry).corpus_size,
        [member.index for member in found if not member.obstacle],
        {member.index: member.obstacle for member in found if member.obstacle},
        hosts,
        [] if hosts else rolling.patterns(entry.name, found),
        bool(entry.meta.model),
    )


def attach(
    client: OpenSearch,
    asked: Meta,
    options: FitOptions,
    knowledge: Sequence["nx.DiGraph"],
    rate: float | None,
    prepare: fitting.Prepare,
) -> None:
    entry, found = examine(client, asked)
    if entry.meta.model:
        notices.info("%r is attached, so its model stays. `gistbit refit` makes a new one.", entry.name)
        allowed = asked.may_raise_versions or entry.meta.may_raise_versions
        meta = catalog.change_meta(client, entry.meta, may_raise_versions=allowed)
    else:
        meta = _fit_and_list(client, entry, options, knowledge, prepare)
        fitting.release_memory()
    catalog.sweep_models(client, meta.name)
    mapping.extend(client, meta, found)
    notices.info("Gave codes to %s documents of %r.", f"{Sync(client, meta, rate).catch_up():,}", meta.name)


def _fit_and_list(
    client: OpenSearch,
    entry: Entry,
    options: FitOptions,
    knowledge: Sequence["nx.DiGraph"],
    prepare: fitting.Prepare,
) -> Meta:
    fitted = fitting.fit(fitting.sample_of(client, entry, options.seed), entry.meta, options, knowledge)

    def listed(now: Meta | None) -> Meta:
        if now and now.model != fitted.meta.model:
            raise ClusterError(f"Another run attached {entry.name!r} meanwhile. Run this again to join it.")
        return now or fitted.meta

    fitted.store(client, prepare)
    attachments.change(client, entry.name, listed)
    return fitted.meta


def text_fields(name: str, given: Sequence[str], fields: dict[str, Json]) -> list[str]:
    """Those given, checked, or the only one that there is."""
    types = {
        path: fields[searched(path, fields)].get("type")
        for path in fields
        if not schema.is_ours(path) and "fields" not in fields.get(path.rpartition(".")[0], {})
    }
    prose = [path for path, kind in types.items() if kind in WORD_TYPES]
    choices = f"Its text fields are {listing(prose)}." if prose else "It has no field of type text."
    if not given and len(prose) != 1:
        raise InputError(f"Say which field of {name!r} holds the text, with --text. {choices}")
    if not given:
        notices.info("Taking the text from %r.", prose[0])
    for path in given:
        if types.get(path) not in (*WORD_TYPES, "keyword", "wildcard"):
            raise InputError(f"{name!r} has no text field {path!r}. {choices}")
        if copied := [one for one, field in fields.items() if path in schema.as_list(field.get("copy_to"))]:
            raise InputError(f"{path!r} is filled by copy_to, and is not in _source. Name {listing(copied)}.")
    return list(dict.fromkeys(given)) or prose


def _check_member(asked: Meta, member: Member, properties: Json) -> None:
    fields = dict(schema.flatten(properties))
    if harm := replace(member, meta=asked).harm:
        raise _refusal(asked, member, harm)
    if any(map(schema.is_ours, fields)) and fields.get(asked.keyword("cell"), {}).get("type") != "alias":
        raise _refusal(asked, member, f"has a field {schema.OBJECT!r} that is not mapped as ours")
    needed = len(fields.keys() | dict(schema.flatten(asked.properties)).keys())
    if needed > int(member.setting("mapping.total_fields.limit", "1000")):
        why = f"has no room for our fields: raise index.mapping.total_fields.limit to {needed + 10}"
        raise _refusal(asked, member, why)
    for path in asked.text:
        field = fields.get(searched(path, fields), {})
        if field.get("index") is False:
            raise _refusal(asked, member, f"does not index {path!r}, so its words cannot be searched")
        if field.get("type") in ("keyword", "wildcard"):
            notices.warning("In %r, %r is a keyword: BM25 matches only its whole value.", member.index, path)


def _refusal(asked: Meta, member: Member, why: str | None) -> InputError:
    words = ["gistbit", "attach", asked.name, "--copy-to", "NEW", *(f"--text={path}" for path in asked.text)]
    can_copy = member.source.get("enabled") is not False
    offer = f"`{shlex.join(words)}` indexes a copy" if can_copy else "Index its data from files"
    return InputError(f"{member.index!r} {why}. Nothing was changed. {offer} instead.")
