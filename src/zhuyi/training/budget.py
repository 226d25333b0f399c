"""How much training was asked for: an amount of time, or a number of steps."""

import re

from zhuyi.config import Settings
from zhuyi.errors import ZhuyiError

_AMOUNT = r"(\d+(?:\.\d+)?|\.\d+)\s*(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)\s*"
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


class Budget(Settings, frozen=True, kw_only=True):
    seconds: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.seconds is not None and self.steps is not None:
            raise ZhuyiError("Give either --time or --steps, not both.")
        self._require_positive("seconds", "steps")

    def __str__(self) -> str:
        return f"--steps {self.steps}" if self.seconds is None else f"--time {format_duration(self.seconds)}"


def read_budget(time: str | float | None, steps: int | None) -> Budget | None:
    """`time` is a number of seconds, or text with units: `90s`, `10m`, `1h30m`."""
    if isinstance(time, str):
        text = time.strip().lower()
        if not re.fullmatch(f"(?:{_AMOUNT})+", text):
            raise ZhuyiError(f"--time {time!r} is no length of time. Give it a unit: 90s, 10m or 1h30m.")
        time = sum(float(amount) * _SECONDS[unit[0]] for amount, unit in re.findall(_AMOUNT, text))
    return None if time is None and steps is None else Budget(seconds=time, steps=steps)


def format_duration(seconds: float) -> str:
    minutes, second = divmod(round(max(seconds, 0)), 60)
    hours, minute = divmod(minutes, 60)
    return "".join(f"{n}{unit}" for n, unit in ((hours, "h"), (minute, "m"), (second, "s")) if n) or "0s"
