"""The memory's answers for a document: whole segments or their sentences, with their marks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from zhuyi.text.markup import Inline, Segment, plain_text
from zhuyi.text.sentences import joiner, split_sentences
from zhuyi.translation.assembly.tags import MarkedText
from zhuyi.translation.batching import Candidate, run
from zhuyi.translation.checks.findings import Side, placeholders
from zhuyi.translation.checks.symbols import quoted
from zhuyi.translation.memory.guiding import with_alignment
from zhuyi.translation.memory.lookup import Exact, Memory
from zhuyi.translation.memory.marks import CODE, Codes, balanced, has_marks, marks_of, merged
from zhuyi.translation.memory.mending import mended
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.results import (
    Query,
    SegmentTranslation,
    Sentence,
    Translation,
    TranslationWarning,
    joint_match,
)


class Piece(NamedTuple):
    source: Segment
    found: SegmentTranslation | None  # None: the model is to translate it
    gap: str = ""  # before it


@dataclass(frozen=True)
class SegmentMemory:
    memory: Memory
    route: Sequence[OneWayModel]

    def answer(self, query: Query) -> SegmentTranslation | None:
        exact = self.memory.exact(query.segment, query.context)
        if query.parts is not None and not (exact and exact.is_correction):
            parts = [self.memory.exact(part, query.context) for part in query.parts]
            if any(part and part.is_correction for part in parts) or (parts and all(parts) and not exact):
                return None
        if exact:
            return self._placed(query.segment, exact)
        return None if query.parts is None else self._mended(query.segment)

    def pieces(self, segment: Segment) -> list[Piece]:
        """It is cut into sentences only if that lets one of them keep a person's marks."""
        if not has_marks(segment):  # plain text is looked up as it is translated
            return [Piece(segment, None)]
        if exact := self.memory.exact(segment):
            return [Piece(segment, self._placed(segment, exact))]
        sentences = self._sentences(segment)
        pieces = [Piece(each, self._recalled(each), gap) for gap, each in sentences if len(sentences) > 1]
        if any(piece.found for piece in pieces) and all(piece.found for piece in pieces):
            return pieces
        whole = self._mended(segment)
        return pieces if not whole and any(piece.found for piece in pieces) else [Piece(segment, whole)]

    def _recalled(self, segment: Segment) -> SegmentTranslation | None:
        exact = self.memory.exact(segment)
        return self._placed(segment, exact) if exact else self._mended(segment)

    def _sentences(self, segment: Segment) -> list[tuple[str, Segment]]:
        """Each with the space before it. No cut falls inside a pair."""
        codes = Codes(marks_of(segment))
        text = codes.encode(segment)
        places = [at for at, c in enumerate(text) if not CODE.match(c) or plain_text(codes.decode(c))]
        words = "".join("X" if CODE.match(text[at]) else text[at] for at in places)
        cuts = [0]
        for (_, end), _ in pairwise(split_sentences(words, self.route[0].source)):
            # The first place after the sentence at which every pair is closed.
            for cut in range(places[end - 1] + 1, places[end] + 1):
                if balanced(part := codes.decode(text[cuts[-1] : cut])) == part:
                    cuts.append(cut)
                    break
        stretches = [text[start:end] for start, end in pairwise([*cuts, len(text)])]
        return [(each[: len(each) - len(each.lstrip())], codes.decode(each.lstrip())) for each in stretches]

    def _placed(self, segment: Segment, exact: Exact) -> SegmentTranslation:
        content, warnings = exact.fit.content, exact.warnings
        if exact.fit.lacks_pairs:
            placed = self._with_pairs_by_attention(segment, content)
            content, warnings = placed.content, warnings + placed.warnings
        if lost := [atom.text for atom in exact.fit.lost]:
            message = f"The memory's translation lacks {quoted(lost)}; check where it was put."
            warnings += (TranslationWarning("placement", message),)
        language = self.route[0].source
        warnings += tuple(
            placeholders(Side(plain_text(segment), language), Side(plain_text(content), language))
        )
        return SegmentTranslation(content, warnings, exact.match.percent / 100, exact.match)

    def _with_pairs_by_attention(self, segment: Segment, content: Segment) -> SegmentTranslation:
        marked, model, is_direct = MarkedText(segment), self.route[0], len(self.route) == 1
        characters: dict[Inline, str] = {atom: character for character, atom in marked.atoms.items()}
        text = "".join(part if isinstance(part, str) else characters.get(part, "") for part in content)
        alignment = None
        if is_direct:
            (found,) = run([with_alignment(model, marked.text, Candidate(text, 0))], model.answer)
            alignment = found.alignment and found.alignment.by_words(marked.text, text)
        sentence = Sentence(marked.text, text, (0, len(marked.text)), (0, len(text)), 0, alignment=alignment)
        translation = Translation(marked.text, text, model.source, self.route[-1].target, (sentence,))
        return marked.marked_up(translation, model.likeness if is_direct else None)

    def _mended(self, segment: Segment) -> SegmentTranslation | None:
        codes = Codes(marks_of(segment))
        text = codes.encode(segment)
        if not (example := self.memory.nearest(text)):
            return None
        example, is_whole = mended(text, example)
        content = codes.decode(example.target)
        has_its_marks = Counter(CODE.findall(example.target)) == Counter(CODE.findall(text))
        if not (is_whole and has_its_marks and balanced(content) == content):
            return None
        return SegmentTranslation(content, (), example.match.percent / 100, example.match)


def joined(pieces: list[Piece], translations: list[SegmentTranslation]) -> SegmentTranslation:
    if len(pieces) == 1:
        return translations[0]
    parts: list[Inline] = []
    for piece, translation in zip(pieces, translations, strict=True):
        before, after = plain_text(parts), plain_text(translation.content)
        parts += [joiner(before, piece.gap, after) if before and after else piece.gap, *translation.content]
    sources = (plain_text(piece.source) for piece in pieces)
    return SegmentTranslation(
        merged(parts),
        tuple(warning for each in translations for warning in each.warnings),
        min(each.confidence for each in translations),
        joint_match(zip(sources, (each.match for each in translations), strict=True)),
    )
