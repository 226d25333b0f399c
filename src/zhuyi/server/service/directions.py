"""Which way a text or a document goes, where its client names no source."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from zhuyi.documents import DocumentTranslator
from zhuyi.models.store.catalogue import ENGLISH
from zhuyi.server.service.detection import detect
from zhuyi.server.service.served_models import ServedModels
from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment
from zhuyi.translation import Translation
from zhuyi.translation.results import SegmentTranslation
from zhuyi.translation.routing import LanguagePair

_SAMPLE_LINES = 50
# Of a document's prose. One that is half translated is sent for the sake of its other half.
_NEARLY_ALL = 0.75


def possible_sources(models: ServedModels, target: Language) -> list[Language]:
    """The languages that can be turned into `target`, and then its own."""
    return [*models.sources_for(target), *(each for each in models.languages if each.code == target.code)]


def other_way(models: ServedModels, source: Language, target: Language) -> Language:
    """The target, unless the text is in that language already. Then English, or else the first there is."""
    foreign = [each for each in models.targets(source) if each.code != source.code]
    if source.code != target.code or not foreign:
        return target
    return ENGLISH if ENGLISH in foreign else foreign[0]


def document_direction(models: ServedModels, sample: str, target: Language, either_way: bool) -> LanguagePair:
    lines = [line for line in sample.splitlines() if any(map(str.isalpha, line))]
    lines = lines[:: len(lines) // _SAMPLE_LINES + 1]
    candidates = possible_sources(models, target)
    sides: dict[bool, list[str]] = {False: [], True: []}
    sizes: Counter[bool] = Counter()
    for line in lines:
        is_done = detect(line, candidates).code == target.code
        sides[is_done].append(line)
        sizes[is_done] += len(line.encode(errors="replace"))  # in bytes, Chinese is about as long as English
    if sizes[True] > _NEARLY_ALL * sizes.total():
        source = detect("\n".join(sides[True]), [each for each in candidates if each.code == target.code])
        turned = other_way(models, source, target) if either_way else target
        if turned != source:
            return source, turned
    return models.choose(models.choices(None, target), "\n".join(sides[False]))


@dataclass(frozen=True)
class Undirected:
    """Stands for a document's translator until a sample of its text has chosen one."""

    choose: Callable[[str], DocumentTranslator]
    source: None = None
    target: None = None

    def for_text(self, text: str, /) -> DocumentTranslator:
        return self.choose(text)

    def translate_segments(self, segments: Sequence[Segment], /) -> Sequence[SegmentTranslation]:
        return self.choose("").translate_segments(segments)

    def translate_lines(self, lines: Iterable[str], /) -> Iterator[Translation]:
        return self.choose("").translate_lines(lines)
