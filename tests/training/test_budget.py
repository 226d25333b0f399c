import pytest

from zhuyi.errors import ZhuyiError
from zhuyi.training.budget import read_budget


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("10m", 600), ("1h30m", 5400), ("1.5 hours", 5400)]
)
def test_durations(text, seconds):
    assert read_budget(text, None).seconds == seconds


@pytest.mark.parametrize(
    ("time", "steps"), [("10", None), ("soon", None), ("0s", None), ("1m", 5), (None, 0)]
)
def test_bad_budgets(time, steps):
    with pytest.raises(ZhuyiError):
        read_budget(time, steps)
