"""Write our object into a stored document, so that nothing else about it changes and any newer write wins.

`if_seq_no` would add one to `_version`, and the next write of a client that gives external versions would
fail. So a document is written at the version that it has, with `external_gte`. A newer write or a delete has
a higher version, and is remembered for `index.gc_deletes`: just before each try, the document is looked up.
Where that may not do, a pipeline of ours adds `if_seq_no`, which a request may not have beside a version.
"""

import re
import secrets
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any
from urllib.parse import quote

from opensearchpy import OpenSearch, TransportError

from gistbit.errors import ClusterError, InputError
from gistbit.ingest import bulk
from gistbit.store import exact, schema
from gistbit.store.failures import reason
from gistbit.store.members import Member
from gistbit.store.patience import Busy, is_passing, once
from gistbit.store.schema import OBJECT, Json

GUARD = f"{schema.PREFIX}if-unchanged"
HIDES_FIELDS = "when FLS or DLS"
SAFE_SECONDS = 60  # of `gc_deletes`, and its default: far longer than a request is on its way
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}
_OWN_KEY = re.compile("|".join([*schema.KEYWORDS, "text_hash", schema.code_key("[0-9a-f]+")]))
_CONDITIONS = ("if_seq_no", "if_primary_term")
_GUARD_BODY = {
    "description": "Lets gistbit keep a document's version, and write only if it is unchanged.",
    "processors": [
        {"rename": {"field": f"{OBJECT}-{key}", "target_field": f"_{key}"}} for key in _CONDITIONS
    ],
}


def operation(
    member: Member, document: Json, ours: Json | None, guarded: bool = False, fields: Json | None = None
) -> bytes:
    """`document` is a hit with its version and sequence number. None takes our object out.

    `fields` are those that the user has asked us to set.
    """
    address, source = _address(document), schema.users_part(document["_source"]) | (fields or {})
    if member.has_final_pipeline:  # only an update does not run it again. It merges, so old codes are nulled.
        stored = document["_source"].get(OBJECT)
        nulls = dict.fromkeys(stored if isinstance(stored, dict) else ())
        change = {"doc": {OBJECT: nulls | ours}} if ours else {"script": f"ctx._source.remove('{OBJECT}')"}
        change = {"doc": fields} if fields else change
        return exact.lines({"update": address | _unchanged(document)}, change)
    source |= {OBJECT: ours} if ours else {}
    if member.stream:  # which takes no version, from us or from anyone
        return exact.lines({"index": address | _unchanged(document) | {"pipeline": "_none"}}, source)
    if guarded:
        source |= {f"{OBJECT}-{key}": value for key, value in _unchanged(document).items()}
    same_version = {"version": document["_version"], "version_type": "external_gte"}
    return exact.lines(
        {"index": address | same_version | {"pipeline": GUARD if guarded else "_none"}}, source
    )


def write(
    client: OpenSearch,
    member: Member,
    documents: Sequence[Json],
    objects: Sequence[Json | None],
    fields: Sequence[Json] = (),
) -> list[Json]:
    """An outcome for each: the cluster's, or nothing where a newer write or a delete stands."""
    seconds = _remembered(member)
    guards = [_needs_guard(member, document, seconds) for document in documents]
    if any(guards) and not client.ingest.get_pipeline(id=GUARD, ignore=404):
        client.ingest.put_pipeline(id=GUARD, body=_GUARD_BODY)
    operations = [
        operation(member, *one)
        for one in zip(documents, objects, guards, fields or repeat(None), strict=False)
    ]
    losses = [_loss(member, document["_source"]) for document in documents]

    def still_wanted(places: list[int]) -> list[int]:
        places = [place for place in places if not losses[place]]
        now = _as_they_are(client, member, [documents[place] for place in places])
        same = [place for place, one in zip(places, now, strict=True) if one == _unchanged(documents[place])]
        if same:
            _check_nothing_is_hidden(client, member)
        return same

    outcomes = bulk.send(client, member.index, operations, {}, still_wanted)
    _delete_again(client, member, [(documents[place], outcome) for place, outcome in outcomes.items()])
    outcomes = {place: outcome for place, outcome in outcomes.items() if outcome["status"] in (200, 400)}
    return [{"error": loss} if loss else outcomes.get(place, {}) for place, loss in enumerate(losses)]


def _loss(member: Member, source: Json) -> str | None:
    """What writing this document would cost."""
    stored = source.get(OBJECT) or {}
    keys = [key.partition(".")[2] for key in source if key.startswith(f"{OBJECT}.")]
    if not isinstance(stored, dict) or not all(map(_OWN_KEY.fullmatch, [*stored, *keys])):
        return f"it has a field {OBJECT!r} of its own"
    if member.has_final_pipeline and not _survives_parsing(source):
        return "the update that skips its final pipeline would round one of its numbers"
    return None


def _needs_guard(member: Member, document: Json, remembered: int) -> bool:
    """A version that outruns the shard's count of writes is external, and its writer may use it twice.

    A pipeline shuffles a document's keys and makes doubles of its decimals, so others go without.
    """
    is_external = document["_version"] > document["_seq_no"] + 1
    is_unsafe = (is_external or remembered < SAFE_SECONDS) and not (
        member.stream or member.has_final_pipeline
    )
    return is_unsafe and _survives_parsing(document["_source"])


def _remembered(member: Member) -> int:
    match = re.fullmatch(r"(\d+)([smhd])", member.setting("gc_deletes", f"{SAFE_SECONDS}s"))
    return int(match[1]) * _SECONDS[match[2]] if match else 0


def _survives_parsing(source: Json) -> bool:
    return all(Decimal(repr(float(number))) == number for number in _decimals(source))


def _decimals(value: Any) -> Iterator[Decimal]:
    if isinstance(value, Decimal):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _decimals(item)


def _as_they_are(client: OpenSearch, member: Member, documents: Sequence[Json]) -> list[Json | None]:
    """Their conditions now, not as of the last refresh. An index that is made anew counts from 0 again."""
    if not documents:
        return []
    body = {"docs": list(map(_address, documents))}
    shown = "docs._seq_no,docs._primary_term,docs.found,docs.error"
    found = client.mget(index=member.index, body=body, _source=False, filter_path=shown)["docs"]
    uuids = client.indices.get_settings(index=member.index, name="index.uuid").values()
    if schema.values_at(list(uuids), "settings.index.uuid") != [member.setting("uuid")]:
        raise ClusterError(f"There is no such index any more as the {member.index!r} that was read.")
    for error in filter(None, (one.get("error") for one in found)):
        raise Busy(f"Documents of {member.index!r} cannot be read: {reason(error)}")
    return [_unchanged(one) if one["found"] else None for one in found]


def idle_update() -> tuple[str, dict[str, str], bytes]:
    """An endpoint, parameters and a body that update no document. They are refused with HIDES_FIELDS.

    Under a role that hides or masks fields, a document would be written back without them. The security
    plugin refuses such a role every update, even that of a document that is not there.
    """
    return f"_update/{schema.PREFIX}{secrets.token_hex(8)}", {"routing": "0", "timeout": "10s"}, b'{"doc":{}}'


def _check_nothing_is_hidden(client: OpenSearch, member: Member) -> None:
    endpoint, params, body = idle_update()
    try:
        once(client, f"/{quote(member.index, '')}/{endpoint}", params, body, ignore=(404,))
    except TransportError as error:
        if HIDES_FIELDS in str(error.args):
            raise InputError(
                f"Your role may hide or mask fields of {member.index!r}, and writing its documents again "
                "would lose them. Use a role without document- or field-level security."
            ) from error
        if error.status_code not in range(400, 500) or is_passing(error.status_code, error.args):
            raise


def _delete_again(client: OpenSearch, member: Member, written: Sequence[tuple[Json, Json]]) -> None:
    """A write that made a document met a delete that was forgotten, or that kept the version."""
    deletes = [
        exact.lines({"delete": _address(document) | _unchanged(outcome)})
        for document, outcome in written
        if outcome.get("result") == "created"
    ]
    bulk.send(client, member.index, deletes, {})


def address_of(id: str | None, routing: str | None) -> Json:
    return {"_id": id} | ({"routing": routing} if routing else {})


def _address(document: Json) -> Json:
    return address_of(document["_id"], document.get("_routing"))


def _unchanged(document: Json) -> Json:
    return dict(zip(_CONDITIONS, (document["_seq_no"], document["_primary_term"]), strict=True))
