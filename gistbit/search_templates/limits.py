"""What the settings and the state of someone's indexes allow a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from gistbit.search_templates.options import MAX_DEPTH
from gistbit.store.members import Member


@dataclass(frozen=True)
class Limits:
    page: int = MAX_DEPTH  # from + size
    window: int = MAX_DEPTH  # of a rescore
    has_closed: bool = False

    @classmethod
    def of(cls, members: Sequence[Member]) -> Self:
        """The strictest, since every shard judges the whole request."""
        searched = [member for member in members if not member.is_closed]
        windows = [int(one.setting("max_rescore_window", str(one.max_page))) for one in searched]
        page = min((one.max_page for one in searched), default=MAX_DEPTH)
        # If all are closed, the cluster's refusal is the right answer.
        return cls(page, min(windows, default=MAX_DEPTH), 0 < len(searched) < len(members))

    @property
    def params(self) -> dict[str, str]:
        """An alias with a closed index needs this. Elsewhere it would hide a deleted index."""
        return {"ignore_unavailable": "true"} if self.has_closed else {}
