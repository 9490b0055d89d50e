"""Dates as people and programs spell them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_YEAR = r"(?P<year>\d{4}|\d\d)(?![\d:])"
_EITHER_ORDER = re.compile(rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)[-/.] ?{_YEAR}")
_SPELLINGS = [
    re.compile(r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?) ?[日号]?"),
    _EITHER_ORDER,
    re.compile(rf"{_WEEKDAY}{_DAY}[-. ]+{_MONTH}[-, ]+{_YEAR}"),
    re.compile(rf"{_WEEKDAY}{_MONTH} +{_DAY},? +{_YEAR}"),
    re.compile(rf"{_WEEKDAY}{_MONTH} +{_DAY}(?= \d\d:.* (?P<year>\d{{4}})$)"),
]
_TIME = re.compile(
    r"(?P<half>上午|下午|晚上)? ?(?P<hour>\d\d?)[:时点](?P<minute>\d\d?)分?"
    r"(?::?(?P<second>\d\d)秒?(?:[.,]\d+)?)? ?(?P<m>[ap](?=\.?m))?(?:\.?m\.?)? ?"
    r"(?:(?:utc|gmt)?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?|(?P<utc>z|utc|gmt))?"
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_EXCEL_DAY_ZERO = datetime(1899, 12, 30)
_LONGEST = 48


def parse_date(text: str, day_first: bool | None = None) -> datetime | None:
    """None if it is no date, or could be two (03/04/2024) and `day_first` does not say which."""
    try:
        found = _parse(text, day_first) if len(text) <= _LONGEST else None
    except (ValueError, OverflowError):
        return None
    # Programs write years such as 1 and 9999 for "no date".
    return found if found and 1000 < found.year < 3000 else None


def find_day_first(values: Iterable[str]) -> bool | None:
    """The order of day and month that a column's dates prove, if they prove one."""
    orders = set()
    for found in filter(None, map(_EITHER_ORDER.match, values)):
        if int(found["first"]) > 12:
            orders.add(True)
        elif int(found["second"]) > 12:
            orders.add(False)
    return orders.pop() if len(orders) == 1 else None


def is_ambiguous(text: str) -> bool:
    return parse_date(text) is None and parse_date(text, day_first=True) is not None


def _parse(text: str, day_first: bool | None) -> datetime | None:
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = unicodedata.normalize("NFKC", text).lower()
    for spelling in _SPELLINGS:
        if found := spelling.match(text):
            day = _day(found.groupdict(), day_first)
            return day and _with_time(day, text[found.end() :])
    return None


def _from_number(text: str) -> datetime | None:
    number = float(text)
    if 10_000 < number < 80_000:
        return _EXCEL_DAY_ZERO + timedelta(seconds=round(number * 86_400))
    if len(text) in (8, 12, 14) and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if 1e8 < number < 4e9 or 1e12 < number < 4e12:
        return datetime.fromtimestamp(number / 1000 if number > 1e12 else number, UTC)
    return None


def _day(parts: dict[str, str], day_first: bool | None) -> datetime | None:
    year = int(parts["year"])
    if year < 100:
        year += 2000 if year < 69 else 1900
    if "first" not in parts:
        month = _MONTHS.index(parts["name"]) + 1 if "name" in parts else int(parts["month"])
        return datetime(year, month, int(parts["day"]))
    first, second = int(parts["first"]), int(parts["second"])
    if first > 12 or second > 12 or first == second:
        day_first = first > 12
    elif day_first is None and parts["mark"] == ".":
        day_first = True
    if day_first is None:
        return None
    return datetime(year, second, first) if day_first else datetime(year, first, second)


def _with_time(day: datetime, rest: str) -> datetime | None:
    found = _TIME.search(rest)
    if not found:
        return day if re.fullmatch(r"[\W_]*(?:(?:星期|周).\W*)?", rest) else None
    hour = int(found["hour"])
    if half := found["m"] or found["half"]:
        hour = hour % 12 + (0 if half in ("a", "上午") else 12)
    zone = UTC if found["utc"] else None
    if found["sign"]:
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        zone = timezone(-offset if found["sign"] == "-" else offset)
    minute, second = int(found["minute"]), int(found["second"] or 0)
    return day.replace(hour=hour, minute=minute, second=second, tzinfo=zone)
