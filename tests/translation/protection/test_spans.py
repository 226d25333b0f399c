"""Protected text, and how a kind of it is added."""

import pytest

from zhuyi.text import spans
from zhuyi.translation.batching import Candidate
from zhuyi.translation.protection.stand_ins import Masked, Slot


@pytest.fixture
def add_row(monkeypatch):
    def add(kind, syntax):
        monkeypatch.setitem(spans.SYNTAXES, kind, syntax)
        spans._remembered_scan.cache_clear()

    yield add
    spans._remembered_scan.cache_clear()


def test_two_codes_that_the_model_puts_side_by_side_stay_apart():
    slots = [
        Slot(0, 5, "\ue000", "a.org", needs_spaces=True),
        Slot(9, 14, "\ue001", ":cat:", needs_spaces=True),
    ]
    assert Masked("a.org is :cat:", slots).restored(Candidate("\ue000\ue001", 0)).text == "a.org :cat:"


def test_a_new_syntax_is_one_row_in_the_table(toy, add_row):
    source = "red cat sees TODO."  # letters alone, with no sign of any other syntax
    assert "TODO" not in toy.translate(source)
    add_row("keyword", spans.Syntax("TODO|FIXME"))
    assert toy.translate([source, "FIXME"]) == ["TODO kite kati ruba.", "FIXME"]
