"""From a format's tokens to the segments that the translator takes, and back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise

import regex

from zhuyi.documents.segments.dividing import divide, without_trailing_space
from zhuyi.documents.segments.outcomes import Outcome
from zhuyi.documents.segments.pieces import spell
from zhuyi.documents.segments.spacing import WHITESPACE, joint
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_letters, has_role, text_of
from zhuyi.support import limits
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment, plain_text
from zhuyi.translation.results import joint_match

_CONTROL = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# What a small figure belongs to, as in 10², km² or H₂O. After any other word a raised one is a footnote's.
_BASE = {
    "sup": regex.compile(r"(?r)(?:[0-9]+|\b(?:[A-Za-z]|[kcdm]m|ft|mc))\Z", regex.ASCII),
    "sub": regex.compile(r"(?r)[A-Za-z0-9]+\Z"),
}


@dataclass
class Pair:
    opening: Mark
    children: list["Node"]
    closing: Mark
    depth: int  # 1 with no pair inside it


Node = Token | Pair


def flatten(nodes: Iterable[Node | list[Node]]) -> Iterator[Token]:
    for node in nodes:
        if isinstance(node, list):
            yield from flatten(node)
        elif isinstance(node, Pair):
            yield node.opening
            yield from flatten(node.children)
            yield node.closing
        else:
            yield node


def nest(tokens: Iterable[Token], name: str, line: int) -> list[Node]:
    """Match the pairs. A tag without a partner, or one that overlaps another pair, becomes a pinned spot."""
    nodes: list[Node] = []
    openings: defaultdict[str, list[tuple[int, Mark]]] = defaultdict(list)  # by name, with their places
    for token in chain.from_iterable(map(_with_edges_apart, tokens)):
        if isinstance(token, Mark) and token.role is Role.OPEN:
            openings[token.name].append((len(nodes), token))
        nodes.append(token)
        while isinstance(token, Mark) and token.role is Role.CLOSE and openings[token.name]:
            start, opening = openings[token.name].pop()
            if start < len(nodes) and nodes[start] is opening:  # else another pair has taken it in
                depth = 1 + max((node.depth for node in nodes[start:] if isinstance(node, Pair)), default=0)
                limits.check_depth(depth, name, line)
                limits.spend(limits.NESTING, depth * (depth - 1))
                nodes[start:] = [Pair(opening, _pin_strays(nodes[start + 1 : -1]), token, depth)]
                break
    return _pin_strays(nodes)


def _pin_strays(nodes: list[Node]) -> list[Node]:
    return [
        replace(node, role=Role.SPOT, pinned=True)
        if isinstance(node, Mark) and node.role in (Role.OPEN, Role.CLOSE)
        else node
        for node in nodes
    ]


def _with_edges_apart(token: Token) -> list[Token]:
    """White space at the edge of some words may be the file's layout, to be left out of the passage."""
    if isinstance(token, Mark) or not token.text.strip(WHITESPACE):
        return [token]
    text, raw = _edges(token.text), _edges(token.raw or token.text)
    if list(map(bool, raw)) != list(map(bool, text)):
        return [token]
    spelled = zip(text, raw, strict=True)
    return [Words(part, token.raw and spelling, token.line) for part, spelling in spelled if part]


def _edges(text: str) -> tuple[str, str, str]:
    start, end = len(text) - len(text.lstrip(WHITESPACE)), len(text.rstrip(WHITESPACE))
    return text[:start], text[start:end], text[end:]


def _words_of(node: Node) -> str:
    return text_of(token for token in flatten([node]) if isinstance(token, Words))


def _is_aside(node: Node) -> bool:
    """A pair that is no part of the sentence: a heading's ¶ link, or a footnote's raised number."""
    if not isinstance(node, Pair) or has_letters(words := _words_of(node)):
        return False
    marks = [token for token in flatten([node]) if isinstance(token, Mark)]
    if any(mark.text for mark in marks):
        return False
    is_link = any(mark.standalone for mark in marks)
    if any(mark.script == "sup" for mark in marks):
        return is_link or "[" in words  # else it may be a power
    return is_link and not any(map(str.isalnum, words))


def _script_of(node: Node) -> str:
    """`sup` or `sub` for a raised or lowered figure."""
    return node.opening.script if isinstance(node, Pair) and not has_letters(_words_of(node)) else ""


def _with_formulas(nodes: Sequence[Node]) -> list[Node | list[Node]]:
    """Group each small figure with its base, for the model would read 10⁶ as 106."""
    grouped: list[Node | list[Node]] = []
    for node in nodes:
        last = grouped[-1] if grouped else None
        script = "" if _is_aside(node) else _script_of(node)
        if script and isinstance(last, list):
            last.append(node)
        elif script and isinstance(last, Words) and (base := _BASE[script].search(last.text)):
            grouped[-1:] = [Words(last.text[: base.start()]), [Words(base[0]), node]]
        elif (
            isinstance(last, list) and isinstance(node, Words) and (rest := re.match("[A-Za-z]+", node.text))
        ):
            last.append(Words(rest[0]))
            grouped += [Words(node.text[rest.end() :])] if node.text != rest[0] else []
        else:
            grouped.append(node)
    return grouped


def _is_translated(pair: Pair) -> bool:
    """A link that is only a number, such as #123, stays whole."""
    return has_letters(_words_of(pair)) if pair.opening.standalone else bool(_words_of(pair))


def _is_visible(node: Node) -> bool:
    if isinstance(node, Words) and node.raw and not node.text:  # an annotation belongs with its words
        return True
    return bool(text_of(flatten([node])).strip()) and not _is_aside(node)


def _are_separate_texts(nodes: Sequence[Node]) -> bool:
    """Whether all the words are in pairs that stand side by side, as the links of a menu do."""
    lettered = [node for node in nodes if has_letters(_words_of(node))]
    return all(
        isinstance(node, Pair)
        # A style sheet may make a block of any element, and then only the capitals show it.
        and (node.opening.standalone or len(nodes) == 1 or (len(lettered) > 1 and _is_capitalised(node)))
        for node in lettered
    )


def _is_capitalised(node: Node) -> bool:
    return _words_of(node).lstrip()[:2].istitle() and len(_words_of(node).strip()) > 1


def trim(nodes: Sequence[Node]) -> tuple[Sequence[Node], Sequence[Node], Sequence[Node]]:
    """What comes before the first word, the words with all between them, and what comes after."""
    visible = [index for index, node in enumerate(nodes) if _is_visible(node)]
    start, end = (visible[0], visible[-1] + 1) if visible else (0, 0)
    return nodes[:start], nodes[start:end], nodes[end:]


def _sentence_goes_on(before: Sequence[Node], after: Sequence[Node]) -> bool:
    last, first = text_of(flatten(before)).rstrip()[-1:], text_of(flatten(after)).lstrip()[:1]
    return bool(last and first) and (last in ",，、" or (first.islower() and last not in ".!?:"))


def _split_at_breaks(nodes: Sequence[Node]) -> Iterator[Sequence[Node]]:
    breaks = [index for index, node in enumerate(nodes) if has_role(node, Role.BREAK)]
    lines = [nodes[start + 1 : end] for start, end in pairwise([-1, *breaks, len(nodes)])]
    start = 0
    for index, (before, after) in zip(breaks, pairwise(lines), strict=True):
        if not _sentence_goes_on(before, after):
            yield nodes[start:index]
            start = index
    yield nodes[start:]


def _cuts(node: Node) -> bool:
    return any(map(_cuts, node.children)) if isinstance(node, Pair) else has_role(node, Role.CUT)


def find_passages(nodes: Sequence[Node], line: int, part: str) -> Iterator["Token | Passage"]:
    """All of `nodes`, in order, with each stretch that is translated as a whole made a passage."""
    for cuts, group in groupby(nodes, _cuts):
        run = list(group)
        if cuts:
            yield from _each_by_itself(run, line, part)
            continue
        for stretch in _split_at_breaks(run):
            head, body, tail = trim(stretch)
            yield from flatten(head)
            if _are_separate_texts(body):
                yield from _each_by_itself(body, line, part)
            else:
                yield Passage(body, line, part)
            yield from flatten(tail)


def _each_by_itself(nodes: Sequence[Node], line: int, part: str) -> Iterator["Token | Passage"]:
    for node in nodes:
        if isinstance(node, Pair):
            yield from (node.opening, *find_passages(node.children, line, part), node.closing)
        else:
            yield node


class Passage:
    """One segment, and what its marks stand for. Until it is translated, `tokens` are the source's own."""

    def __init__(self, nodes: Sequence[Node], line: int, part: str = "") -> None:
        self.tokens, self.part, self.changed = list(flatten(nodes)), part, False
        marks = sum(isinstance(token, Mark) for token in self.tokens)
        characters = sum(len(token.text) for token in self.tokens if isinstance(token, Words))
        limits.check_passage(characters, marks, line, part)
        limits.spend(limits.PASSAGES)
        self.line = next((each.line for each in self.tokens if isinstance(each, Words) and each.line), line)
        self.spellings: dict[Inline, list[Token]] = {}
        self.segment = _joined(self._number(nodes))
        # What tells it from another with the same words: a message's key, or else which of them it is.
        self.context: tuple[str, ...] = ()
        self.translation: Segment | None = None  # once it has one, the draft leaves it alone
        self.outcome = Outcome()
        self.may_be_numbered = False  # its printf directives could move, if the program knew of %2$s

    def _number(self, nodes: Sequence[Node]) -> Iterator[Inline]:
        parts = _with_formulas(nodes)
        for index, node in enumerate(parts):
            key = len(self.spellings)
            is_silent = isinstance(node, Pair) and (_is_aside(node) or _script_of(node) == "sup")
            if isinstance(node, Words):
                yield node.text
            elif isinstance(node, Pair) and not is_silent and _is_translated(node):
                self.spellings |= {Open(key): [node.opening], Close(key): [node.closing]}
                yield from (Open(key), *self._number(node.children), Close(key))
            else:
                atom = Atom(key, "" if is_silent else text_of(flatten([node])))
                self.spellings[atom] = list(flatten([node]))
                if has_role(node, Role.BREAK):
                    before = text_of(flatten(parts[max(index - 1, 0) : index]))
                    after = text_of(flatten(parts[index + 1 : index + 2]))
                    if not before[-1:].isspace() and not after[:1].isspace():
                        yield joint(before, after)
                yield atom

    @property
    def is_numbered(self) -> bool:
        """A person's translation of a like message shows that the program does."""
        match = self.outcome.match
        return self.may_be_numbered and bool(match and re.search(r"%\d+\$", match.text))

    def accept(self, translation: Segment) -> list[str]:
        """Take the translation. Returns the placeholders that had to be put back in their first order."""
        translation = self.translation = _joined(translation)
        if translation == self.segment:
            return []
        source = plain_text(self.segment)
        rows = {mark: row for mark, tokens in self.spellings.items() if (row := _pinned_row(mark, tokens))}
        if self.is_numbered:
            rows = {mark: row for mark, row in rows.items() if not plain_text([mark]).startswith("%")}
        in_order = {row: iter([mark for mark in rows if rows[mark] == row]) for row in set(rows.values())}
        moved: list[str] = []
        tokens: list[Token] = []
        for part in translation:
            if isinstance(part, str):
                # No format can take a line end or a control character at any place that a model chooses.
                tokens.append(
                    Words(_CONTROL.sub(lambda found: found[0] if found[0] in source else " ", part))
                )
                continue
            mark = next(in_order[rows[part]]) if part in rows else part
            if mark != part and plain_text([mark]):
                moved.append(plain_text([mark]))
            tokens += self.spellings[mark]
        self.tokens, self.changed = _with_breaks_settled(tokens), True
        return moved


def outcome_of(passages: Sequence[Passage]) -> Outcome:
    """Of a message or a paragraph, from those of its passages."""
    outcomes = [passage.outcome for passage in passages]
    return Outcome(
        min((each.confidence for each in outcomes if each.confidence is not None), default=None),
        joint_match((plain_text(passage.segment), passage.outcome.match) for passage in passages),
        tuple(dict.fromkeys(warning for each in outcomes for warning in each.warnings)),
    )


def _pinned_row(mark: Inline, tokens: list[Token]) -> str:
    """Pinned marks trade places only with their like; empty for a mark that is free to move."""
    first = tokens[0]
    if not isinstance(mark, Atom) or not any(isinstance(token, Mark) and token.pinned for token in tokens):
        return ""
    if mark.text:
        return "words"
    return "tags" if isinstance(first, Mark) and first.name and len(tokens) == 1 else "spots"


def _joined(parts: Iterable[Inline]) -> Segment:
    joined: list[Inline] = []
    for is_text, group in groupby(filter(None, parts), lambda part: isinstance(part, str)):
        run = list(group)
        joined += [plain_text(run)] if is_text else run
    return tuple(joined)


def _with_breaks_settled(tokens: list[Token]) -> list[Token]:
    """Take the spaces from round each line break, and find a place for any left at either end."""
    visible = [index for index, token in enumerate(tokens) if token.text.strip()] or [0]
    lines: list[list[Token]] = [[]]
    breaks: list[Token] = []
    stranded: list[Token] = []
    for index, token in enumerate(tokens):
        if not has_role(token, Role.BREAK):
            if isinstance(token, Words) and breaks and not any(each.text for each in reversed(lines[-1])):
                token = Words(token.text.lstrip(" "))
            lines[-1].append(token)
        elif visible[0] < index < visible[-1]:
            breaks.append(token)
            lines.append([])
        else:
            stranded.append(token)
    for mark in stranded:
        longest = max(range(len(lines)), key=lambda index: len(text_of(lines[index])))
        halves = divide(lines[longest], [1, 1])
        if len(halves) == 2:
            lines[longest : longest + 1] = halves
            breaks.insert(longest, mark)
        elif spell(mark.raw or "").startswith("<"):  # a tag is harmless at the end; a bare line end is not
            lines[-1].append(mark)
    settled: list[Token] = []
    for line, mark in zip(lines, breaks, strict=False):
        settled += [*without_trailing_space(line), mark]
    return settled + lines[-1]
