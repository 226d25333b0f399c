"""Reading and editing the attributes of an HTML or XML start tag in place."""

import re
from collections.abc import Container, Iterator
from html import escape, unescape
from typing import NamedTuple

from zhuyi.support import limits
from zhuyi.text.languages import Language

HTML_TAG = (
    r"<(?P<slash>/?)(?P<name>[a-zA-Z][^\s/>]*+)"
    r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))*+(?:>|\Z)"""
)
_RIGHT_TO_LEFT_SCRIPTS = ("Arab", "Hebr", "Nkoo", "Syrc", "Thaa")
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


def without_attributes(tag: str, names: Container[str]) -> str:
    for attribute in reversed(list(iter_attributes(tag))):
        if attribute.name.lower() in names:
            tag = tag[: tag.rindex(attribute.name, 0, attribute.start)].rstrip() + tag[attribute.end :]
    return tag


def direction_of(language: Language) -> str:
    """The value of `dir` for text in this language."""
    return "rtl" if language.usual_script in _RIGHT_TO_LEFT_SCRIPTS else "ltr"
