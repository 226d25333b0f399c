"""How the program that shows a message will read it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from zhuyi.documents.segments.tokens import Mark

_DIRECTIVE = re.compile(
    r"%%|(?<!\d)%(?:\d+\$)?(?:#@\w+@|arg|[-+#0,']*\d*(?:\.\d+)?(?:hh?|ll?|[qzt])?[sdiufegxcbn@SDUX])"
    r"|%\d+\$[-+#0,']*\d*(?:\.\d+)?[a-zA-Z@]"
)
_ADDRESS = re.compile(r"://\S+")  # its %20s is no directive


@dataclass(frozen=True)
class Syntax:
    """What a catalogue says about how a message is formatted."""

    printf: bool = False  # a % starts a directive, and %% is a per cent sign
    positional: bool = False  # %2$s is understood
    doubled_braces: bool = False  # {{ is a brace, as in Python and C#
    icu: bool = False  # an apostrophe quotes
    doubled_apostrophes: bool = False  # every apostrophe does, as in Java
    in_plural: bool = False  # a # stands for the count
    in_choice: bool = False  # this is a branch of Java's {0,choice,...}
    accelerators: bool = False  # &File has a shortcut key
    running_text: bool = False  # the codes are all the syntax that there is
    codes: Sequence[Mark] = ()  # the file's own inline elements
    # Patterns for what only this format has.
    placeholders: str = ""
    spots: str = ""  # markup inside a sentence
    cuts: str = ""  # code between sentences


APPLE = Syntax(
    positional=True,
    placeholders=r"%arg\b|%(?:\d+\$)?#@\w+@",
    spots=r"\^\[|\]\((?:inflect|morphology|agreeWith\w+):[^()]*\)",
)


def with_printf(text: str, syntax: Syntax) -> Syntax:
    """For a format that doesn't say which messages go through printf. One with a stray % can't."""
    rest, count = _DIRECTIVE.subn("", _ADDRESS.sub("", text))
    return replace(syntax, printf=True) if count and "%" not in rest else syntax
