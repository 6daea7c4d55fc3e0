"""Reading a column's values as numbers or dates, and choosing the one way that suits all of them."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial
from typing import Any, NamedTuple

Value = float | datetime

EXACT_UP_TO = 2**53  # A larger whole number is an identifier, which a float would round.
_SAMPLE = 50
_MISSING = frozenset(
    {"", "-", "–", "—", "?", "n/a", "na", "nan", "none", "null", "unknown", "tbd"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_UNIT = "[$€£¥₹%]|Rp|USD|EUR|GBP"
_NUMBER = re.compile(rf"([-+−]?)(?:({_UNIT})\s?)?([-−]?)([\d.,'’ ]*\d)([eE][-+]?\d{{1,2}})?\s?({_UNIT})?")
_TIME = r"(?:,?[ T](\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?)?"
_YEAR_LAST = re.compile(rf"(\d\d?)([-./])(\d\d?)\2(\d{{4}}){_TIME}", re.I)
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-./])(\d\d?)\2(\d\d?){_TIME}", re.I)
_MONTH_NAMED = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")


def _number(decimal_mark: str, value: Any) -> float | None:
    if not isinstance(value, str):
        return float(value) if type(value) in (int, float) and abs(value) <= EXACT_UP_TO else None
    # Accountants write a negative number in brackets, or with the minus last.
    written = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", unicodedata.normalize("NFKC", value[:40]))
    found = _NUMBER.fullmatch(written) if len(value) < 40 else None
    if not found:
        return None
    whole, _, fraction = found[4].partition(decimal_mark)
    # A zero in front makes a code, such as a postal one.
    is_whole = re.fullmatch(r"0?|[1-9][0-9]*|[1-9][0-9]{0,2}(\D)[0-9]{3}(?:\1[0-9]{3})*", whole)
    if not is_whole or (fraction and not fraction.isdecimal()) or (found[1] == "+" and len(whole) > 7):
        return None  # the last of these is a telephone number
    sign = "-" if found[1] in ("-", "−") or found[3] else ""
    digits = re.sub(r"\D", "", whole) or "0"
    return float(f"{sign}{digits}.{fraction}{found[5] or ''}") if int(digits) <= EXACT_UP_TO else None


def _date(day_first: bool, value: Any) -> datetime | None:
    if not isinstance(value, str) or not 8 <= len(value) < 80:
        return None
    if found := _YEAR_LAST.fullmatch(value):
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        # Where points separate the parts, the day is always first.
        return _built(found[4], month, day, found) if day_first or found[2] != "." else None
    return written_date(value)


@lru_cache(maxsize=1024)
def written_date(text: str) -> datetime | None:
    """A date in UTC, from ISO 8601, a mail header, or any form that puts its year first or names its month."""
    if found := _YEAR_FIRST.fullmatch(text):
        return _built(found[1], found[3], found[4], found)
    words = " ".join(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|[,.]", " ", text).split())
    readers: list[Callable[[], datetime]] = [partial(datetime.strptime, words, form) for form in _MONTH_NAMED]
    if re.match(r"\d{4}-\d\d-\d\d", text):
        readers = [partial(datetime.fromisoformat, re.sub(r" (?=[-+]\d)| UTC$", "", text))]
    elif ":" in text:
        readers = [partial(parsedate_to_datetime, text)]
    for read in readers:
        try:
            moment = read()
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        except (ValueError, OverflowError):
            continue
    return None


def _built(year: str, month: str, day: str, found: re.Match[str]) -> datetime | None:
    hour, minute, second = (int(part or 0) for part in found.group(5, 6, 7))
    if found[8]:
        hour = hour % 12 + 12 * (found[8].lower() == "pm")
    try:
        return datetime(int(year), int(month), int(day), hour, minute, second)
    except ValueError:
        return None


class Reading(NamedTuple):
    """One way to read values. `read` gives None for a value that is not written in that way."""

    kind: str
    read: Callable[[Any], Value | None]


#: Indexes store these names.
READINGS = {
    "decimal point": Reading("number", partial(_number, ".")),
    "decimal comma": Reading("number", partial(_number, ",")),
    "day first": Reading("date", partial(_date, True)),
    "month first": Reading("date", partial(_date, False)),
}
_ADVICE = {
    "number": "has a decimal mark or a thousands separator; write numbers as 1234 or 1.2340",
    "date": "has its day or its month first; write dates as 2024-12-31",
}


def is_missing(value: Any) -> bool:
    """Whether a value is what people write in a column of numbers or dates for one that they lack."""
    return value is None or (isinstance(value, str) and value.strip().lower() in _MISSING)


class TypeChooser:
    """Sees every value of a column, and keeps the readings that suit them all."""

    def __init__(self) -> None:
        self._readings = dict(READINGS)
        self._units = set[str]()
        self._sample: list[Any] = []  # the first values
        self._misfit: Any = None  # the value that ruled out the last reading
        self._ambiguous: Any = None  # a value that the readings left would take differently

    def see(self, value: Any) -> None:
        if is_missing(value):
            return
        value = value.strip() if isinstance(value, str) else value
        if len(self._sample) < _SAMPLE:
            self._sample.append(value)
        if not self._readings:
            return
        taken = {name: result for name, each in self._readings.items() if (result := each.read(value)) is not None}
        self._readings = {name: READINGS[name] for name in taken}
        if not taken:
            self._misfit = value
        elif self._ambiguous is None and len(set(taken.values())) > 1:
            self._ambiguous = value
        if isinstance(value, str):
            self._units.update(re.findall(_UNIT, value))

    def choice(self) -> tuple[str | None, str]:
        """The name of the reading, or None for text; and why a column that could have had a type has none."""
        if not self._readings or not self._sample:
            return None, self._why_not()
        name, reading = next(iter(self._readings.items()))
        if len(self._units) > 1:
            return None, f"it mixes {' and '.join(sorted(self._units))}"
        if len(self._readings) > 1 and self._ambiguous is not None:
            return None, f"nothing shows whether {self._ambiguous!r} {_ADVICE[reading.kind]}"
        return name, ""

    def _why_not(self) -> str:
        """Only a column that is mostly numbers or dates needs an explanation."""
        for reading in READINGS.values():
            misfits = [value for value in self._sample if reading.read(value) is None]
            if self._sample and 2 * len(misfits) <= len(self._sample):
                return f"{[*misfits, self._misfit][0]!r:.40} is not a {reading.kind} like the others"
        return ""
