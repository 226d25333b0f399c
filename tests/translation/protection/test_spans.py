"""How a kind of protected syntax is added."""

import pytest

from zhuyi.text import spans


@pytest.fixture
def add_row(monkeypatch):
    def add(kind, syntax):
        monkeypatch.setitem(spans.SYNTAXES, kind, syntax)
        spans._remembered_scan.cache_clear()

    yield add
    spans._remembered_scan.cache_clear()


def test_a_new_syntax_is_one_row_in_the_table(toy, add_row):
    source = "red cat sees TODO."  # letters alone, with no sign of any other syntax
    assert "TODO" not in toy.translate(source)
    add_row("keyword", spans.Syntax("TODO|FIXME"))
    assert toy.translate([source, "FIXME"]) == ["TODO kite kati ruba.", "FIXME"]
