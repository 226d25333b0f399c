"""The names that reStructuredText's links go by. A title or a link's text is one, and is about to change."""

import re
from collections.abc import Sequence

import regex

from zhuyi.documents.segments.pieces import Piece
from zhuyi.documents.segments.tokens import Mark

NAME = r"[^\W_]++(?:[-._+:][^\W_]++){0,30}+"
_REFERENCE = regex.compile(
    rf"(?<![\w`])(?:`(?P<name>[^`]{{1,500}})`|\|(?P<name>[^|]{{1,200}})\||(?P<name>{NAME}))(?P<end>__?)(?!\w)"
)


def normal(name: str) -> str:
    return " ".join(re.sub(r"\\(.)", r"\1", name).lower().split())


class Names:
    def __init__(self) -> None:
        self.used: set[str] = set()
        self.explicit: set[str] = set()  # of targets, which a title of the same name gives way to
        self.titles: set[str] = set()
        self.labels: set[str] = set()  # in Sphinx's :ref:, which can be set to take a title
        # These pair up by their order alone. A link that can't move is None; a target is its address.
        self.anonymous_links: list[Mark | None] = []
        self.anonymous_targets: list[str] = []
        self._moved: dict[int, int] = {}
        self._new_titles: dict[str, str] = {}
        self._lost: dict[str, str] = {}

    def note_links_in(self, text: str) -> None:
        """For a part of the file that stays as it is."""
        for found in _REFERENCE.finditer(text):
            if alias := re.search(r"<([^<>]*)_>\Z", found["name"]):
                self.used.add(normal(alias[1]))
            elif found["end"] == "_":
                self.used.add(normal(found["name"]))
            elif not found["name"].endswith(">"):
                self.anonymous_links.append(None)

    def start_writing(self) -> None:
        self._new_titles, self._lost = {}, {}

    def is_taken(self, new: str, old: str) -> bool:
        """Whether the title `old` would share its name with something else if it became `new`."""
        new, old = normal(new), normal(old)
        if new == old:
            return False
        return new in self.titles or new in self.explicit or self._new_titles.setdefault(new, old) != old

    def needs_target(self, name: str) -> bool:
        # A label that another file defines is often a title of this one, in small letters.
        is_label = name in self.labels and name != name.lower()
        return (normal(name) in self.used or is_label) and normal(name) not in self.explicit

    def target(self, name: str, address: str = "") -> str:
        """A line that defines `name`; empty if no link needs one, or there has been one."""
        if not self.needs_target(name) or normal(name) in self._lost:
            return ""
        name = re.sub(r"[\\`:]|\A_", r"\\\g<0>", " ".join(name.split()))
        self._lost[normal(name)] = line = f".. _{name}: {address}".rstrip()
        return line

    @property
    def last_lines(self) -> list[str]:
        """The targets with an address, which can stand anywhere."""
        return [line for line in self._lost.values() if not line.endswith(":")]

    def anonymous_target(self, address: str, spelling: str) -> Piece:
        index = len(self.anonymous_targets)
        self.anonymous_targets.append(address)
        return lambda: (
            spelling if self._moved.get(index, index) == index else self.anonymous_targets[self._moved[index]]
        )

    def reorder(self, first: int, links: Sequence[Mark]) -> bool:
        """Make the targets follow the anonymous links from number `first` on, if they can."""
        places = range(first, first + len(links))
        origins = [self.anonymous_links.index(link, first) for link in links]
        is_paired = len(self.anonymous_links) == len(self.anonymous_targets)
        if origins != list(places) and not (is_paired and all(self.anonymous_targets[at] for at in places)):
            return False
        self._moved.update(zip(places, origins, strict=True))
        return True
