"""A name of ours as the cluster has it now: its indexes, its meta and its fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from gistbit.errors import InputError
from gistbit.store import schema
from gistbit.store.meta import Meta
from gistbit.store.schema import Json

WORD_TYPES = ("text", "match_only_text", "search_as_you_type")


@dataclass(frozen=True)
class Entry:
    name: str  # as asked for: NAME, or the user's own alias of it
    indexes: list[str]  # the build, or those that are attached
    meta: Meta
    fields: dict[str, Json]
    searched: list[str]  # the fields that have the text's words

    @classmethod
    def of(cls, name: str, meta: Meta, mappings: Mapping[str, Json]) -> Self:
        """Where indexes map a field differently, the last type stands, and the words of each are searched."""
        each = [dict(schema.flatten(mapping.get("properties", {}))) for mapping in mappings.values()] or [{}]
        paths = dict.fromkeys(searched(column, fields) for column in meta.text for fields in each)
        return cls(
            name, list(mappings), meta, dict(pair for one in each for pair in one.items()), list(paths)
        )

    @property
    def build(self) -> str:
        return self.indexes[0]

    @cached_property
    def has_nested_text(self) -> bool:
        return any(schema.scope_of(path, self.fields) for path in self.searched)

    def check_own_name(self) -> None:
        """An alias may show a part of an index, and must not be a way to change the whole."""
        if self.name != self.meta.name:
            raise InputError(
                f"{self.name!r} is another name for {self.meta.name!r}. Use that name to change or delete it."
            )


def searched(column: str, fields: Mapping[str, Json]) -> str:
    """The field that has a column's words: itself, or a keyword's sub-field. `Order No.` loses its dot."""
    path = column.rstrip(".")
    choices = [path, *(f"{path}.{name}" for name in fields.get(path, {}).get("fields", {}))]
    return next((one for one in choices if fields.get(one, {}).get("type") in WORD_TYPES), path)


def has_any(paths: list[str], fields: Mapping[str, Json]) -> Json:
    exist = [schema.in_scope({"exists": {"field": path}}, path, fields) for path in paths]
    return {"bool": {"should": exist}}
