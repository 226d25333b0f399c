"""The inspector says where a model differs from the paper's."""

from support import CHOICES

from zhuyi.config import Architecture
from zhuyi.inspection.departures import departures_of


def test_every_setting_that_changes_a_formula_is_named():
    assert departures_of(Architecture()) == ()
    for changes in CHOICES.values():
        named = {departure.setting for departure in departures_of(Architecture().updated(changes))}
        numbers = {name for name, value in changes.items() if type(value) is int and "embedding" not in name}
        paper = {name for name, value in changes.items() if value == getattr(Architecture(), name)}
        assert named - {"size"} == changes.keys() - numbers - paper - {"cell"}
        assert ("size" in named) == bool({"d_k", "heads", "kind"} & changes.keys())
