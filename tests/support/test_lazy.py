import subprocess
import sys

import regex

from zhuyi.support.lazy import lazy_pattern


def test_a_lazy_pattern_matches_as_a_compiled_one():
    arguments, text = (r"\p{Han}+|ab", regex.I), "AB 学生 ab"
    assert lazy_pattern(*arguments).findall(text) == regex.compile(*arguments).findall(text)


def test_numpy_is_imported_when_it_is_first_used():
    script = """
import sys
from zhuyi.support.lazy import np
assert "numpy" not in sys.modules
assert np.zeros is sys.modules["numpy"].zeros
"""
    subprocess.run([sys.executable, "-c", script], check=True)
