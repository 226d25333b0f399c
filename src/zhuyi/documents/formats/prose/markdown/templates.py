"""The tags of Jinja, Liquid, Handlebars and their like, which a page may pass through before it is shown."""

import re
from collections.abc import Callable, Iterator

from zhuyi.documents.segments.tokens import Token, Words, word

VARIABLE = r"\{\{.{0,500}?\}\}\}?"
STATEMENT = r"\{%.{0,2000}?%\}|\{#[\s-].{0,2000}?#\}|\{\{[#/].{0,200}?\}\}"
_TAG = re.compile(f"({STATEMENT}|{VARIABLE})", re.DOTALL)
_OPENING_BRACE = re.compile(r"\{(?=[{%#]|\Z)")  # at the end, a tag of the source may follow


def template_tokens(source: str, unescape: Callable[[str], str]) -> Iterator[Token]:
    """A text that can hold no other markup, such as a picture's description."""
    for index, part in enumerate(_TAG.split(source)):
        yield word(part) if index % 2 else Words(unescape(part))


def escape_templates(text: str) -> str:
    """A backslash would not do, since a template is filled in before Markdown is read."""
    return _OPENING_BRACE.sub("&#123;", text)
