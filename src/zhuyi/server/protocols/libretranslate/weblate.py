"""Weblate sends plain text with [X7X] in place of each variable and tag, and restores only that form.

A tag's touches a word, as in door[X14X], which in plain text is code. So such a text is translated as XML.
"""

import re
from html import escape, unescape

from zhuyi.server.service.markup import Tags

MARK = re.compile(r"\[X([0-9]{1,9})X\]")
TAGS = Tags(is_html=False, ignored=frozenset("x"))
_ELEMENT = re.compile(r'<x n="([0-9]+)"/>')


def to_xml(text: str) -> str:
    return MARK.sub(r'<x n="\1"/>', escape(text, quote=False))


def from_xml(text: str) -> str:
    return unescape(_ELEMENT.sub(r"[X\1X]", text))
