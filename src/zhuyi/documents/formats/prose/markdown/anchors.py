"""The anchors that GitHub and its like make from a Markdown file's headings."""

import re
from collections import Counter
from collections.abc import Callable
from urllib.parse import unquote

_LINK_WITHIN_THE_FILE = re.compile(r"""(?:\]\(|\]: *+|\b(?:href|to)=["'])#([^\s)"']++)""")
_GIVEN_ID = re.compile(r"""(?:\{(?::|/\*)? ?#|\b(?:id|name)=["'])([^\s}"'*]++)""")
_OWN_ID = re.compile(r"\{(?::|/\*)? ?#[^{}]*+\}\s*\Z")


class Anchors:
    """`keeps_all` is for a file that others may link to. Otherwise only its own links count."""

    def __init__(self, markdown: str, *, keeps_all: bool) -> None:
        self._linked = {unquote(anchor) for anchor in _LINK_WITHIN_THE_FILE.findall(markdown)}
        self._given = set(_GIVEN_ID.findall(markdown))
        self._keeps_all = keeps_all
        self._seen: Counter[str] = Counter()

    def of(self, source: str, words: str) -> Callable[[str], str]:
        """For the next heading, a function from its translated words to the tags that keep its anchor."""
        if _OWN_ID.search(source):
            return lambda _: ""
        slug = _slug(words)
        repeats = self._seen[slug]
        self._seen[slug] += 1
        # GitHub keeps a hyphen for each space; MkDocs closes them up.
        spellings = dict.fromkeys(filter(None, (slug, re.sub("-+", "-", slug).strip("-"))))
        anchors = [f"{each}-{repeats}" if repeats else each for each in spellings]

        def tags(translation: str) -> str:
            keeps_all = self._keeps_all and _slug(translation) != slug
            wanted = (each for each in anchors if each in self._linked or keeps_all)
            return "".join(f'<a id="{anchor}"></a>' for anchor in wanted if anchor not in self._given)

        return tags


def _slug(words: str) -> str:
    return re.sub(r"[^\w -]", "", words.strip().lower()).replace(" ", "-")
