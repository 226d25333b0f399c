"""A number in a sentence, with all that it could mean."""

from collections.abc import Iterable
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from zhuyi.text.edits import Edit

# The units of dates and times. A time of day has the value hours.minutes, and Monday is 1.
CLOCK, DAY, MONTH, WEEKDAY = "time of day", "day of the month", "month of the year", "day of the week"
DECADE = "decade of the calendar"


class Reading(NamedTuple):
    value: Decimal
    unit: str = ""  # one of the above or of `names.SIZES`, a currency's code, or the likes of "age"


class Certainty(IntEnum):
    """That it is meant as a number, and so that the other side must have it too."""

    POSSIBLE = 0  # "a", "both", 四方: it may answer for a number, and is never missed
    LIKELY = 1  # "one", "second", "hundreds": it is missed if the other side has another in its place
    SURE = 2


class Quantity(NamedTuple):
    start: int
    end: int
    readings: frozenset[Reading]
    certainty: Certainty = Certainty.SURE
    figure: Edit | None = None  # its value without the unit, in digits that any language can use


def readings(values: Iterable[Decimal | int | str], units: Iterable[str] = ("",)) -> frozenset[Reading]:
    """Each value in each unit."""
    return frozenset(Reading(Decimal(value), unit) for value in values for unit in units)
