"""When a text was written, and how wide a window is."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from gistbit.errors import InputError
from gistbit.files import spellings

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAY = timedelta(days=1).total_seconds()


class Period(NamedTuple):
    """In seconds since 1970. A date with no time of day is that whole day."""

    start: float
    end: float

    def widened(self, window: timedelta) -> tuple[float, float]:
        return max(self.start - window.total_seconds(), 0), max(self.end + window.total_seconds(), 0)


def period(time: object, number: int) -> Period:
    """A time with no zone is in UTC, as OpenSearch takes it."""
    text = time.isoformat() if isinstance(time, date) else str(time).strip()
    if epoch := re.fullmatch(r"(\d{9,10})(\d{3})?(\.\d+)?", text, re.ASCII):  # seconds or milliseconds
        return Period(int(epoch[1]), int(epoch[1]))
    found = spellings.readings(text)
    plain = set(found.plain.values()) if found and found.is_date else set()
    if len(plain) != 1:
        fault = "can be read in two ways" if plain else "is no date"
        raise InputError(f"Row {number}'s time, {text[:40]!r}, {fault}. Write it as 2024-03-01 14:30.")
    moment = datetime.fromisoformat(text := plain.pop())
    start = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return Period(start, start + _DAY * ("T" not in text))


def window(text: str) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])", text.strip(), re.ASCII)) or not float(
        found[1]
    ):
        raise InputError(f"A window is a length of time, such as 30m, 6h or 2d, not {text[:40]!r}.")
    return timedelta(**{_UNITS[found[2]]: float(found[1])})
