"""The memories and glossaries that a server was started with, and which directions each is for."""

import threading
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.corpus.readers.units import read_units
from zhuyi.errors import ZhuyiError
from zhuyi.server.service.detection import detect
from zhuyi.server.service.served_models import ServedModels
from zhuyi.support.notices import notify, recording
from zhuyi.text.chinese import script_of, to_script
from zhuyi.text.detection import script_pattern, script_share
from zhuyi.text.languages import Language
from zhuyi.text.markup import plain_text
from zhuyi.text.normalise import normalise
from zhuyi.translation import Translator
from zhuyi.translation.resources import read_glossary
from zhuyi.translation.results import Query
from zhuyi.translation.routing import LanguagePair
from zhuyi.translation.terms.glossary import Glossary

Pairs = list[tuple[str, str]]

_READ_AT_THE_START = 8  # directions; a multilingual model has thousands, and the rest are read when asked for
_SAMPLE_PAIRS = 200
_LEAST_IN_SCRIPT = 0.2


class Direction(NamedTuple):
    translator: Translator  # with the memories and the terms
    terms: Glossary


class References:
    """Of several files, the first wins. Each is used only for the languages that it holds."""

    def __init__(self, models: ServedModels, memories: Sequence[str], glossaries: Sequence[str]) -> None:
        self._models, self._memories, self._glossaries = models, memories, glossaries
        self._directions: dict[LanguagePair, Direction] = {}
        self._reading = threading.Lock()
        self._used: set[str] = set()
        self._objections: dict[str, str] = {}
        self._said: set[str] = set()
        if not (paths := [*memories, *glossaries]):
            return
        pairs = list(islice(models.direct_pairs(), _READ_AT_THE_START + 1))
        for pair in pairs[:_READ_AT_THE_START]:
            self.direction(*pair)
        for path in paths:
            may_serve_later = len(pairs) > _READ_AT_THE_START and Path(path).expanduser().exists()
            if path not in self._used and not may_serve_later:
                raise ZhuyiError(self._objections[path])

    def direction(self, source: Language, target: Language) -> Direction:
        if not self._memories and not self._glossaries:
            return Direction(self._models.translator(source, target), Glossary())
        if (source, target) not in self._directions:
            with self._reading:
                if (source, target) not in self._directions:
                    self._directions[source, target] = self._open(source, target)
        return self._directions[source, target]

    def _open(self, source: Language, target: Language) -> Direction:
        translator = self._models.translator(source, target)
        memories = [path for path in self._memories if self._pairs(_first_units, path, source, target)]
        glossaries = [self._pairs(read_glossary, path, source, target) for path in self._glossaries]
        terms = [entry for entries in reversed(glossaries) for entry in entries]
        translator = translator.with_options(memory=memories or None, glossary=terms or None)
        translator.recall_segments([Query(())])  # so that no request waits for an index to be built
        return Direction(translator, Glossary(terms))

    def _pairs(
        self, read: Callable[[Path, Language, Language], Pairs], path: str, source: Language, target: Language
    ) -> Pairs:
        try:
            with recording(quietly=True) as notices:
                pairs = read(Path(path).expanduser(), source, target)
            if not pairs or not self._suits(path, pairs, source, target):
                raise ZhuyiError(
                    f"{path} does not seem to hold {source.name} and {target.name}. "
                    f"If it does, head its columns {source} and {target}."
                )
        except ZhuyiError as error:
            self._objections.setdefault(path, str(error))
            notify(f"{path} is not used from {source} to {target}.")
            return []
        for notice in (*notices, f"{path} is used from {source} to {target}."):
            if notice not in self._said:
                self._said.add(notice)
                notify(notice)
        self._used.add(path)
        return pairs

    def _suits(self, path: str, pairs: Pairs, source: Language, target: Language) -> bool:
        """A table with no headings reads as any two languages, so its words have to show which they are."""
        sample = list(islice((pair for pair in pairs if pair[0] not in ("", pair[1])), _SAMPLE_PAIRS))
        if not sample:  # names to be kept, in any language
            return True
        is_likeliest = True
        for side, language in zip(zip(*sample, strict=True), (source, target), strict=True):
            if (
                language.usual_script
                and script_pattern(language)
                and script_share(side, language) < _LEAST_IN_SCRIPT
            ):
                return False
            rivals = [each for each in self._models.languages if each.code not in (source.code, target.code)]
            is_likeliest &= detect("\n".join(side), [language, *rivals]).code == language.code
        return is_likeliest or _names_its_languages(path, source)


def _first_units(path: Path, source: Language, target: Language) -> Pairs:
    """Enough to tell a memory's languages by. The translator reads it whole, and says what it finds."""
    with recording(quietly=True):
        pairs = (
            (plain_text(unit.source), plain_text(unit.target)) for unit in read_units(path, source, target)
        )
        return list(islice((pair for pair in pairs if all(map(normalise, pair))), _SAMPLE_PAIRS))


def _names_its_languages(path: str, source: Language) -> bool:
    """Such a file refuses to be read with a target that is reserved for private use."""
    try:
        with recording(quietly=True):
            next(read_pairs(path, source, Language("qtz")))
    except ZhuyiError:
        return True
    return False


def in_scripts(pairs: Pairs, source: Language, target: Language) -> Pairs:
    """Pairs that were written for one script of Chinese serve the other too."""

    def converted(side: Sequence[str], language: Language) -> Sequence[str]:
        scripts = list(map(script_of, side[:_SAMPLE_PAIRS])) if language.code == "zh" else []
        is_other = len(scripts) - scripts.count("") > 2 * scripts.count(language.script)
        return [to_script(text, language.script) for text in side] if is_other else side

    sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return list(zip(converted(sources, source), converted(targets, target), strict=True))
