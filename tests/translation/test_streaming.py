"""Lines that come without end, or slowly."""

import itertools
import threading

import pytest

from zhuyi.errors import ZhuyiError

SOURCE = "red cat sees fish."
TARGET = "ika kite kati ruba."


def test_lines_are_read_only_as_they_are_needed(toy):
    endless = (f"{SOURCE}\n" for _ in itertools.count())
    assert next(toy.translate_lines(endless)).text == f"{TARGET}\n"


def test_live_lines_are_answered_before_the_next_arrives(toy):
    answered = threading.Event()

    def typist():
        yield SOURCE
        assert answered.wait(60)
        raise ZhuyiError("unreadable")

    results = toy.translate_lines(typist(), live=True)
    assert next(results).text == TARGET
    answered.set()
    with pytest.raises(ZhuyiError, match="unreadable"):
        next(results)


def test_live_lines_all_come_out_in_order_whatever_the_windows(toy):
    lines = [str(number) for number in range(2500)]
    assert [result.text for result in toy.translate_lines(lines, live=True)] == lines
