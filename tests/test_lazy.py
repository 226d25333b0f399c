import subprocess
import sys
import threading

import regex

from zhuyi.support.lazy import lazy_pattern, postponed_import


def run(script):
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_lazy_pattern_matches_as_a_compiled_one():
    arguments, text = (r"\p{Han}+|ab", regex.I), "AB 学生 ab"
    assert lazy_pattern(*arguments).findall(text) == regex.compile(*arguments).findall(text)


def test_ctranslate2_still_has_asyncio_when_it_needs_it():
    run("""
import sys
import zhuyi.engines.ctranslate2_engine
assert "asyncio" not in sys.modules
from ctranslate2 import extensions
assert extensions.asyncio.Queue is sys.modules["asyncio"].Queue
""")


def test_a_library_that_uses_the_module_at_once_gets_the_real_one():
    run("""
import sys
from zhuyi.support.lazy import postponed_import
with postponed_import("asyncio"):
    from asyncio import Queue
    import asyncio.subprocess
assert sys.modules["asyncio"].__file__ and Queue is sys.modules["asyncio"].Queue
""")


def test_other_threads_never_meet_the_stand_in(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    done = threading.Event()
    threading.Thread(target=done.wait, daemon=True).start()
    with postponed_import("colorsys"):
        assert "colorsys" not in sys.modules
    done.set()
