"""Give tomorrow's indexes our mapping, without displacing the user's templates.

Of index templates only one applies, so the user's take ours as a component. Where they have none, a legacy
template of ours does, and those are merged with each other.
"""

import re
from collections.abc import Sequence

from opensearchpy import OpenSearch
from xxhash import xxh32_hexdigest

from gistbit.store import schema
from gistbit.store.members import Member, matches
from gistbit.store.meta import Meta
from gistbit.store.schema import Json


def template_name(name: str) -> str:
    return f"{schema.PREFIX}{name.replace('*', '')}-{xxh32_hexdigest(name.encode())}"


def patterns(name: str, members: Sequence[Member]) -> list[str]:
    """For the legacy template: NAME if it is a pattern, or `logs-*` for an alias of `logs-000001`."""
    if "*" in name:
        return [name]
    counted = (re.fullmatch(r"(.+?[._-]v?)\d[\d._-]*", one.index) for one in members if name in one.aliases)
    return sorted({f"{match[1]}*" for match in counted if match})


def hosts(client: OpenSearch, name: str, members: Sequence[Member]) -> dict[str, Json]:
    """The user's index templates that may apply to the next index of this name."""
    if [member.index for member in members] == [name]:
        return {}
    templates = _index_templates(client)
    chosen = {
        key
        for key, template in templates.items()
        if "*" in name and any(matches(name, pattern) for pattern in template["index_patterns"])
    }
    for index in {member.stream or member.index for member in members} | ({name} if "*" in name else set()):
        fitting = [
            key for key, one in templates.items() if any(matches(p, index) for p in one["index_patterns"])
        ]
        chosen.update(sorted(fitting, key=lambda key: templates[key].get("priority", 0))[-1:])
    return {key: templates[key] for key in sorted(chosen)}


def install(client: OpenSearch, meta: Meta, members: Sequence[Member]) -> None:
    ours, mappings = template_name(meta.name), {"mappings": {"properties": meta.properties}}
    if found := hosts(client, meta.name, members):
        client.cluster.put_component_template(name=ours, body={"template": mappings})
    for name, template in found.items():
        if ours not in (parts := template.get("composed_of", [])):
            client.indices.put_index_template(name=name, body=template | {"composed_of": [ours, *parts]})
    if not found and (wanted := patterns(meta.name, members)):
        client.indices.put_template(name=ours, body={"index_patterns": wanted, **mappings})


def remove(client: OpenSearch, name: str) -> None:
    ours = template_name(name)
    for host, template in _index_templates(client).items():
        if ours in (parts := template.get("composed_of", [])):
            rest = [part for part in parts if part != ours]
            client.indices.put_index_template(name=host, body=template | {"composed_of": rest})
    client.cluster.delete_component_template(name=ours, ignore=404)
    client.indices.delete_template(name=ours, ignore=404)


def _index_templates(client: OpenSearch) -> dict[str, Json]:
    found = client.indices.get_index_template(ignore=404).get("index_templates", [])
    return {one["name"]: one["index_template"] for one in found}
