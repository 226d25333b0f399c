"""Reading and editing the attributes of an HTML or XML start tag in place."""

import re
from collections.abc import Iterator
from html import escape, unescape
from typing import NamedTuple

from zhuyi.support import limits

_NAME = re.compile(r"<[^\s/>]+")
_ATTRIBUTE = re.compile(r"""([^\s/>=]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")


class Attribute(NamedTuple):
    name: str
    spelling: str  # of the value, with its quotation marks; empty where there is no value
    start: int
    end: int

    @property
    def quote(self) -> str:
        return "'" if self.spelling.startswith("'") else '"'

    @property
    def unquoted(self) -> str:
        return self.spelling[1:-1] if self.spelling.startswith(self.quote) else self.spelling

    @property
    def value(self) -> str:
        return unescape(self.unquoted)

    def respell(self, value: str) -> str:
        if value == self.value:
            return self.spelling
        return self.quote + self.escape(value) + self.quote

    def escape(self, text: str) -> str:
        return escape(text, quote=False).replace(self.quote, f"&#{ord(self.quote)};")


def iter_attributes(tag: str) -> Iterator[Attribute]:
    name = _NAME.match(tag)
    for found in _ATTRIBUTE.finditer(tag, name.end() if name else 0):
        limits.spend(limits.TOKENS)
        start, end = found.span(2) if found[2] is not None else (found.end(), found.end())
        yield Attribute(found[1], found[2] or "", start, end)


def with_attribute(tag: str, name: str, value: str) -> str:
    end = 0
    for attribute in iter_attributes(tag):
        if attribute.name.lower() == name.lower():
            equals = "" if tag[: attribute.start].rstrip().endswith("=") else "="
            return tag[: attribute.start] + equals + attribute.respell(value) + tag[attribute.end :]
        end = attribute.end
    end = end or len(re.split(r"[\s/>]", tag)[0])
    return f'{tag[:end]} {name}="{escape(value)}"{tag[end:]}'
