"""What an index says of itself: in a build's `_meta.gistbit`, or in the list of attachments."""

from dataclasses import dataclass, replace
from typing import Self

from gistbit.errors import ModelError
from gistbit.settings import EVEN_WEIGHT, EncoderKind
from gistbit.store import schema
from gistbit.store.schema import Json
from gistbit.text.normalize import mend


@dataclass(frozen=True)
class Meta:
    name: str
    text: list[str]
    id: str | None = None
    id_is_guessed: bool = False
    model: str = ""  # its fingerprint, once it is fitted
    teacher: str | None = None
    bits: int = 0
    encoder: str = ""  # names the codes: the model as it was fitted, before any knowledge was imported
    encoder_kind: str = EncoderKind.FAST
    own_edges: int = 0
    label: str | None = None
    generation: int = 0  # refits so far. It keeps two models' cells and hashes apart in one document.
    weight: float = EVEN_WEIGHT  # of the code in `hybrid`
    lexical_weight: float = EVEN_WEIGHT  # the same, beside the user's own query
    next: "Meta | None" = None  # what a refit is changing to
    is_attached: bool = False  # the index is the user's
    is_leaving: bool = False  # our object is being taken out of its documents
    may_raise_versions: bool = True
    version: int = schema.VERSION

    @classmethod
    def read(cls, stored: Json) -> Self:
        if stored["version"] > schema.VERSION:
            name, version = stored["name"], stored["version"]
            raise ModelError(f"{name!r} was made by a newer gistbit (format {version}): upgrade gistbit.")
        return replace(cls(**stored), next=cls.read(stored["next"]) if stored.get("next") else None)

    @property
    def fits(self) -> list["Meta"]:
        """Those whose codes a document should have, the newest last."""
        return [] if self.is_leaving else [self, self.next] if self.next else [self]

    @property
    def goal(self) -> list[str]:
        return [fit.model for fit in self.fits]

    @property
    def models(self) -> set[str]:
        return {self.model, (self.next or self).model}

    @property
    def code_key(self) -> str:
        return schema.code_key(self.encoder)

    @property
    def properties(self) -> Json:
        return schema.own_properties([fit.code_key for fit in self.fits], self.is_attached)

    def keyword(self, key: str) -> str:
        """The field by which one of our keywords is filtered and counted."""
        return ".".join([schema.OBJECT, *[schema.ALIASES] * self.is_attached, key])

    @property
    def cell_prefix(self) -> str:
        """Without one, a search of all fields for `2013` would find a cell.

        A build is sorted by each document's least cell, so it counts down.
        """
        return f"c{1_000 - self.generation}_" if self.generation else "c_"

    def cell_names(self, cells: list[int]) -> list[str]:
        prefix = self.cell_prefix
        return [f"{prefix}{cell}" for cell in cells]

    def text_of(self, source: Json) -> str:
        return mend(schema.text_of(source, self.text))


def of_build(mappings: Json) -> Meta | None:
    stored = mappings.get("_meta", {}).get(schema.OBJECT)
    return Meta.read(stored) if stored else None
