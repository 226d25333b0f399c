"""The anchors that GitHub and its like make from a Markdown file's headings."""

import re
from collections import Counter
from urllib.parse import unquote

_LINK_WITHIN_THE_FILE = re.compile(r"""(?:\]\(|\]: *+|href=["'])#([^\s)"']++)""")
_GIVEN_ID = re.compile(r"""(?:\{:? ?#|\b(?:id|name)=["'])([^\s}"']++)""")
_NOT_SHOWN = re.compile(r"<[^<>]*+>|\]\([^()]*+\)|\]\[[^\[\]]*+\]")


class LinkedAnchors:
    def __init__(self, markdown: str) -> None:
        linked = {unquote(anchor) for anchor in _LINK_WITHIN_THE_FILE.findall(markdown)}
        self._wanted = linked - set(_GIVEN_ID.findall(markdown))
        self._seen: Counter[str] = Counter()

    def of(self, heading: str) -> str:
        """The next heading's anchor; empty unless a link in the file depends on it."""
        slug = re.sub(r"[^\w -]", "", _NOT_SHOWN.sub("", heading).lower()).replace(" ", "-")
        repeats = self._seen[slug]
        self._seen[slug] += 1
        # GitHub keeps a hyphen for each space; MkDocs closes them up.
        spellings = (slug, re.sub("-+", "-", slug).strip("-"))
        anchors = (f"{each}-{repeats}" if repeats else each for each in spellings)
        return next((anchor for anchor in anchors if anchor in self._wanted), "")
