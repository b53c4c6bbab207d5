"""Numbers and dates as people write them, and their plain forms: 1200.50 and 2024-03-01."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, time
from enum import StrEnum
from functools import cache
from typing import NamedTuple

# Not 007, which is a code.
PLAIN_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:[eE](?:-\d{1,3}|\+\d\d?))?", re.ASCII)
PLAIN_DATE = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[-+]\d\d:\d\d)?)?", re.ASCII
)
LONGEST = 50


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


class Readings(NamedTuple):
    """A value's plain form under each convention that can have written it."""

    plain: dict[str, str]
    is_date: bool = False
    currency: str = ""


_CURRENCY = "[$€£¥₹₩₽₺₪₫₴฿]"
_AMOUNT = re.compile(
    rf"(-?)({_CURRENCY}?) ?(-?)(\d[\d.,' ]*?(?:[eE][-+]\d\d?)?) ?({_CURRENCY}?)(-?)", re.ASCII
)
_DIGITS = {
    mark: re.compile(
        rf"(0|[1-9]\d*|[1-9]\d{{0,2}}(?:{groups}|(?: \d{{3}})+|(?:'\d{{3}})+))(?:{point}(\d+(?:[eE].*)?))?"
    )
    for mark, point, groups in (
        (DecimalMark.POINT, r"\.", r"(?:,\d{3})+|(?:,\d\d)+,\d{3}"),  # the second as in India
        (DecimalMark.COMMA, ",", r"(?:\.\d{3})+"),
    )
}
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:end]: number for number, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)
}
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?", r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:,? |t)(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)
# With the `day` first, which MDY swaps. Not 1.2.24, a version, nor 24-03-01, which may start with its year.
_EITHER_ORDER = (
    r"(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<year>\d{4})",
    r"(?P<day>\d\d?)/(?P<month>\d\d?)/(?P<year>\d\d)",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
)
_ONE_ORDER = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    rf"{_DAY}\.?[- /]{_NAME},?[- /]{_YEAR}",
    rf"{_NAME}[- ]{_DAY},?[- ]{_YEAR}",
)


def readings(text: str) -> Readings | None:
    if len(text) > LONGEST:
        return None
    if not text.isascii():  # full-width digits, no-break spaces; not 10², which would become 102
        text = "".join(
            c if c.isnumeric() and not c.isdecimal() else unicodedata.normalize("NFKC", c) for c in text
        )
        text = text.replace("−", "-").replace("’", "'")
    return _number(text.strip()) or _date(text.strip().lower())


def _number(text: str) -> Readings | None:
    if text.startswith("(") and text.endswith(")"):  # as accountants write a loss
        text = f"-{text[1:-1]}"
    if not (amount := _AMOUNT.fullmatch(text)):
        return None
    sign, currency = amount[1] + amount[3] + amount[6], amount[2] + amount[5]
    plain: dict[str, str] = {
        mark: sign + re.sub(r"\D", "", digits[1]) + (f".{digits[2]}" if digits[2] else "")
        for mark, pattern in _DIGITS.items()
        if (digits := pattern.fullmatch(amount[4]))
    }
    return Readings(plain, currency=currency) if plain and len(sign) < 2 else None


@cache
def _date_patterns() -> list[tuple[re.Pattern[str], bool]]:
    """Left until a file needs them: a search should not wait for them."""
    return [
        (re.compile(_WEEKDAY + form + _TIME, re.ASCII), form in _EITHER_ORDER)
        for form in (*_EITHER_ORDER, *_ONE_ORDER)
    ]


def _date(text: str) -> Readings | None:
    for pattern, swaps in _date_patterns():
        if match := pattern.fullmatch(text):
            month = int(match["month"]) if match["month"].isdigit() else _MONTH_NUMBERS.get(match["month"], 0)
            day, year = int(match["day"]), int(match["year"])
            if len(match["year"]) == 2:  # as POSIX has it
                year += 2000 if year < 69 else 1900
            if not 1500 <= year < 3000 and year != 9999:  # 4000.10.20 is an account, and 9999 means never
                return None
            plain: dict[str, str] = {}
            for order in DateOrder:
                with suppress(ValueError):
                    parts = (day, month) if swaps and order is DateOrder.MDY else (month, day)
                    plain[order] = date(year, *parts).isoformat() + _time(match)
            return Readings(plain, is_date=True) if plain else None
    return None


def _time(match: re.Match[str]) -> str:
    if not match["clock"]:
        return ""
    hour, _, rest = match["clock"].partition(":")
    hours = int(hour) % 12 + 12 * (match["half"] == "pm") if match["half"] and int(hour) <= 12 else int(hour)
    zone = "Z" if (match["zone"] or "").isalpha() else match["zone"] or ""
    return "T" + time.fromisoformat(f"{hours:02}:{rest}{zone}").isoformat()
