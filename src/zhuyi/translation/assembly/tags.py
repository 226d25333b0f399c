"""Carrying inline markup across: a segment is translated as plain text, and attention places its tags.

An atom that stands for a word travels through the model as a private-use character, which is protected.
A pair goes round the stretch of words that drew most on the words that it enclosed.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import count, filterfalse, pairwise

from zhuyi.support.lazy import lazy_pattern, np
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment
from zhuyi.text.sentences import Range
from zhuyi.translation.alignment.attention import Alignment, words
from zhuyi.translation.alignment.likeness import Likeness
from zhuyi.translation.results import SegmentTranslation, Translation, TranslationWarning

_FIRST_PRIVATE_CHARACTER = 0xF0000
_CERTAIN = 100.0  # outweighs any attention
_LIKENESS_WEIGHT = 3
_ENDING = lazy_pattern(r"(?r)[.!?:;。！？：；…]+\Z")
GUESSED = TranslationWarning("placement", "No words clearly match a tag; check where it was put.")


@dataclass
class _Node:
    """A pair or an atom, with its range in the source."""

    mark: Open | Atom | None  # None: the whole segment
    start: int
    end: int = 0
    children: list["_Node"] = field(default_factory=list)


class MarkedText:
    """A segment taken apart into `text`, for translating, and its markup."""

    def __init__(self, segment: Segment) -> None:
        taken = {character for part in segment if isinstance(part, str) for character in part}
        spare = filterfalse(taken.__contains__, map(chr, count(_FIRST_PRIVATE_CHARACTER)))
        self.atoms: dict[str, Atom] = {}  # by the characters that stand for them
        self._root = _Node(None, 0)
        self.text = ""
        self.edges: list[int] = []  # where in `text` the marks are that only attention can place
        open_nodes = [self._root]
        for part in segment:
            if not (isinstance(part, str) or (isinstance(part, Atom) and part.text)):
                self.edges.append(len(self.text))
            if isinstance(part, str):
                self.text += part
            elif isinstance(part, Close):
                open_nodes.pop().end = len(self.text)
            else:
                node = _Node(part, len(self.text))
                open_nodes[-1].children.append(node)
                if isinstance(part, Open):
                    open_nodes.append(node)
                elif part.text:
                    self.text += next(spare)
                    self.atoms[self.text[-1]] = part
                node.end = len(self.text)
        self._root.end = len(self.text)

    @property
    def has_markup(self) -> bool:
        return bool(self._root.children)

    def marked_up(self, translation: Translation, likeness: Likeness | None) -> SegmentTranslation:
        warnings, confidence, match = translation.warnings, translation.confidence, translation.match
        if not self.has_markup:
            words = (translation.text,) if translation.text else ()
            return SegmentTranslation(words, warnings, confidence, match)
        placer = _Placer(translation, _blocks(translation, likeness), set(self.atoms))
        content: list[Inline] = []
        for part in filter(None, placer.fill(self._root, 0, len(translation.text))):
            if isinstance(part, str) and content and isinstance(content[-1], str):
                content[-1] += part
            else:
                content.append(part)
        return SegmentTranslation(tuple(content), warnings + (GUESSED,) * placer.guessed, confidence, match)


@dataclass(frozen=True)
class _Block:
    """A sentence, or the stretch between two, with offsets into the whole segment."""

    source: Range
    target: Range
    alignment: Alignment | None  # between words; None where the characters correspond in proportion


def _blocks(translation: Translation, likeness: Likeness | None) -> list[_Block]:
    blocks, source_done, target_done = [], 0, 0
    for sentence in translation.sentences:
        (source_start, source_end), (start, end) = sentence.source_span, sentence.span
        blocks.append(_Block((source_done, source_start), (target_done, start), None))
        alignment = None
        if sentence.alignment and sentence.text and sentence.text != sentence.source:
            alignment = sharpened(sentence.alignment, sentence.source, sentence.text, likeness)
            alignment = alignment.shifted(source_start, start)
        blocks.append(_Block(sentence.source_span, sentence.span, alignment))
        source_done, target_done = source_end, end
    ends = len(translation.source), len(translation.text)
    return [*blocks, _Block((source_done, ends[0]), (target_done, ends[1]), None)]


def sharpened(alignment: Alignment, source: str, target: str, likeness: Likeness | None) -> Alignment:
    """Attention made more like a word alignment."""
    source_words = np.array([source[start:end].lower() for start, end in alignment.source])
    target_words = np.array([target[start:end].lower() for start, end in alignment.target])
    weights = alignment.weights.copy()
    if likeness and weights.size:
        weights += _LIKENESS_WEIGHT * likeness.between(source, target, alignment)
    # Heads with nothing to look at rest on punctuation, so it counts only for other punctuation.
    source_is_word, target_is_word = (
        np.array([*map(_is_word, side)]) for side in (source_words, target_words)
    )
    weights[target_is_word[:, None] != source_is_word] *= 0.1
    # A word that was copied, such as a name, is its own best evidence.
    weights[(target_words[:, None] == source_words) & target_is_word[:, None]] += 0.3
    # A source word that draws every word's attention says little about any.
    weights *= np.sqrt(weights / (weights.sum(0, keepdims=True) + 1e-6))
    return Alignment(alignment.source, alignment.target, weights / (weights.sum(1, keepdims=True) + 0.05))


def _is_word(word: str) -> bool:
    return word[:1].isalnum() or word >= chr(_FIRST_PRIVATE_CHARACTER)  # NumPy gives a NUL as ""


class _Placer:
    def __init__(self, translation: Translation, blocks: list[_Block], atoms: set[str]) -> None:
        self._source, self._text = translation.source, translation.text
        self._blocks = blocks
        self._atom_positions = {atom: at for at, atom in enumerate(self._text) if atom in atoms}
        self._hide_atoms = dict.fromkeys(map(ord, atoms))
        self.guessed = False

    def fill(self, parent: _Node, low: int, high: int) -> list[Inline]:
        """The translation from `low` to `high`, with the marks that `parent` holds."""
        places: dict[int, Range] = {}
        pairs = [index for index, node in enumerate(parent.children) if self._encloses_text(node)]
        # The surest pair chooses first; the others take the best of what is left.
        surety = {index: self._best_range(parent.children[index], [(low, high)])[0] for index in pairs}
        free = [(low, high)]
        for index in sorted(pairs, key=lambda index: -surety[index]):
            node = parent.children[index]
            fills_parent = not (self._source[parent.start : node.start] + self._source[node.end : parent.end])
            gain, (start, end) = (1.0, (low, high)) if fills_parent else self._best_range(node, free)
            self.guessed |= gain <= 0
            places[index] = start, end
            at = next(at for at, (a, b) in enumerate(free) if a <= start and end <= b)
            free[at : at + 1] = [(free[at][0], start), (end, free[at][1])]
        for index, node in enumerate(parent.children):
            if index not in places:
                wanted = self._wanted_position(node, parent, low, high)
                position = min((min(max(wanted, a), b) for a, b in free), key=lambda at: abs(at - wanted))
                places[index] = position, position
        parts: list[Inline] = []
        for index in sorted(places, key=lambda index: (*places[index], index)):
            node, (start, end) = parent.children[index], places[index]
            parts.append(self._text[low:start].translate(self._hide_atoms))
            if isinstance(node.mark, Open):
                parts += [node.mark, *self.fill(node, start, end), Close(node.mark.key)]
            elif node.mark:
                parts.append(node.mark)
            low = end
        return [*parts, self._text[low:high].translate(self._hide_atoms)]

    def _encloses_text(self, node: _Node) -> bool:
        return isinstance(node.mark, Open) and bool(self._source[node.start : node.end].strip())

    def _blocks_at(self, start: int, end: int) -> list[_Block]:
        first = bisect_right(self._blocks, start, key=lambda block: block.source[1])
        return self._blocks[first : bisect_left(self._blocks, end, key=lambda block: block.source[0])]

    def _gains(self, node: _Node) -> list[tuple[Range, float]]:
        """Stretches of the translation in order, each with how much better it is inside the pair than out."""
        gains: list[tuple[Range, float]] = []
        for block in self._blocks_at(node.start, node.end):
            (source_start, source_end), alignment = block.source, block.alignment
            is_whole = node.start <= source_start and source_end <= node.end
            if alignment is None or is_whole:
                start, end = (_in_proportion(block, at) for at in (node.start, node.end))
                stretch = self._text[start:end]
                gain = _CERTAIN if stretch.strip() else 0.01
                gains += [((start + a, start + b), gain) for a, b in pairwise(_cuts(stretch))]
                continue
            gain_by_word = 2 * alignment.drawn_from(node.start, node.end) - alignment.weights.sum(1) - 0.05
            gains += zip(alignment.target, gain_by_word.tolist(), strict=True)
        own = set(self._source[node.start : node.end])
        return [
            (word, (_CERTAIN if first in own else -_CERTAIN) if first in self._atom_positions else gain)
            for word, gain in gains
            for first in self._text[word[0]]
        ]

    def _best_range(self, node: _Node, free: list[Range]) -> tuple[float, Range]:
        """The run of words with the greatest total gain inside one free range, by Kadane's algorithm."""
        best: tuple[float, Range] = (-np.inf, (free[-1][1], free[-1][1]))
        total, first, current = 0.0, 0, -1
        for (start, end), gain in self._gains(node):
            at = bisect_right(free, start, key=lambda gap: gap[0]) - 1
            if at < 0 or end > free[at][1]:
                current = -1
                continue
            if at != current or total <= 0:
                total, first, current = 0, start, at
            total += gain
            if total > best[0]:
                best = total, (first, end)
        return best

    def _wanted_position(self, node: _Node, parent: _Node, low: int, high: int) -> int:
        if isinstance(node.mark, Atom) and node.mark.text:
            return self._atom_positions.get(self._source[node.start], high)
        if node.start == parent.start or node.end == parent.end:
            return low if node.start == parent.start else high
        block = self._blocks_at(node.start, node.start + 1)[0]
        alignment = block.alignment
        if alignment is None or node.start == block.source[0]:
            return _in_proportion(block, node.start)
        if not any(map(_is_word, self._source[node.start : block.source[1]])):  # before the full stop
            stop = _ENDING.search(self._text, *block.target)
            return stop.start() if stop else block.target[1]
        # The cut that leaves most attention on its own side.
        before = alignment.drawn_from(0, node.start)
        cut = int(np.concatenate([[0], np.cumsum(2 * before - alignment.weights.sum(1))]).argmax())
        if cut == len(alignment.target) or (cut and not self._source[node.start - 1].isspace()):
            return alignment.target[cut - 1][1]
        return alignment.target[cut][0]


def _cuts(text: str) -> list[int]:
    """Every boundary of a word, from 0 to the end; none for an empty text."""
    return sorted({0, len(text), *(edge for word in words(text) for edge in word)})


def _in_proportion(block: _Block, position: int) -> int:
    (source_start, source_end), (start, end) = block.source, block.target
    if position <= source_start or position >= source_end:
        return start if position <= source_start else end
    return start + (position - source_start) * (end - start) // (source_end - source_start)
