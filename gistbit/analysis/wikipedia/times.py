"""When a text was written, and how wide a window is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from gistbit.errors import InputError
from gistbit.files import spellings
from gistbit.files.spellings import DateOrder
from gistbit.ingest.records import is_missing

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_TWEET = "%a %b %d %H:%M:%S %z %Y"
_DAY = timedelta(days=1).total_seconds()


class Period(NamedTuple):
    """In seconds since 1970. A date with no time of day is that whole day."""

    start: float
    end: float

    def widened(self, window: timedelta) -> tuple[float, float]:
        return max(self.start - window.total_seconds(), 0), max(self.end + window.total_seconds(), 0)


def periods(times: Sequence[object]) -> list[Period | None]:
    """None for a blank. A time with no zone is in UTC, and 13/3/2024 says that days come first."""
    each = [_readings(time, number) for number, time in enumerate(times, 1)]
    orders = set(DateOrder).intersection(*filter(None, each))
    found: list[Period | None] = []
    for number, readings in enumerate(each, 1):
        plain = {readings[order] for order in orders or readings if readings}
        if len(plain) > 1 or (readings and not orders):
            shown = str(times[number - 1])[:40]
            raise InputError(
                f"Row {number}'s time, {shown!r}, can be read in two ways. Write it as 2024-03-01 14:30."
            )
        found.append(_period(plain.pop()) if plain else None)
    return found


def _readings(time: object, number: int) -> dict[str, str]:
    """In ISO's form, under each order of day and month that can have written it."""
    text = "" if is_missing(time) else time.isoformat() if isinstance(time, date) else str(time).strip()
    if not text:
        return {}
    if epoch := re.fullmatch(r"(\d{9,10})(\d{3})?(\.\d+)?", text, re.ASCII):  # seconds or milliseconds
        text = datetime.fromtimestamp(int(epoch[1]), UTC).isoformat()
    with suppress(ValueError):
        text = datetime.strptime(text, _TWEET).isoformat()
    if not ((found := spellings.readings(text)) and found.is_date):
        raise InputError(f"Row {number}'s time, {text[:40]!r}, is no date. Write it as 2024-03-01 14:30.")
    return found.plain


def _period(text: str) -> Period:
    moment = datetime.fromisoformat(text)
    start = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return Period(start, start + _DAY * ("T" not in text))


def window(text: str) -> timedelta:
    found = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])", text.strip(), re.ASCII)
    if not (found and float(found[1])):
        raise InputError(f"A window is a length of time, such as 30m, 6h or 2d, not {text[:40]!r}.")
    return timedelta(**{_UNITS[found[2]]: float(found[1])})
