"""Cross-references, which repeat the text that a bookmark encloses."""

import re
from collections.abc import Iterable

from zhuyi.documents.formats.office.labels import Label, label
from zhuyi.documents.segments.draft import Draft, Prose
from zhuyi.documents.segments.tokens import Mark, Role, Token, text_of

_REFERENCE = re.compile(rb'\bREF\s+([^\s<"\\]+)|:ref-name="([^"]+)"')
_NAME = "bookmark "


class Bookmarks:
    def __init__(self, draft: Draft, parts: Iterable[bytes]) -> None:
        self._draft = draft
        found = (names for part in parts for names in _REFERENCE.findall(part))
        self._cited = {b"".join(names).decode(errors="replace") for names in found}
        self._enclosed: dict[str, tuple[str, Prose]] = {}

    def is_cited(self, name: str) -> bool:
        return name in self._cited or name.startswith("_Ref")  # Word may split an instruction anywhere

    @staticmethod
    def mark(role: Role, raw: str, name: str) -> Mark:
        """One end of a cited bookmark. The two are a pair, so that they follow their words."""
        return Mark(role, raw, _NAME + name)

    def note(self, prose: Prose) -> None:
        for token in (tokens := prose.tokens):
            if isinstance(token, Mark) and token.role is Role.OPEN and token.name.startswith(_NAME):
                self._enclosed[token.name] = _between(tokens, token.name), prose

    def citation(self, name: str, shown: str, line: int, part: str) -> Label:
        """What a reference will show when it is next updated. One that is out of date is only translated."""
        own = label(self._draft, shown, line, part)

        def text() -> str:
            old, prose = self._enclosed.get(_NAME + name, ("", None))
            if prose is None or not old or old != shown.strip():
                return own()
            return shown.replace(old, _between(prose.tokens, _NAME + name) or own().strip())

        return text


def _between(tokens: list[Token], name: str) -> str:
    ends = [index for index, token in enumerate(tokens) if isinstance(token, Mark) and token.name == name]
    return text_of(tokens[ends[0] : ends[-1]]).strip() if ends else ""
