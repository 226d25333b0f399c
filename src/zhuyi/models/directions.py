"""Which of a model's directions serves the languages that a user asked for."""

from collections.abc import Iterable, Sequence
from itertools import product

from zhuyi.models.settings import Direction, LanguageTag, ModelSettings
from zhuyi.text.languages import Language, parse_language


def _fit(offered: Language, asked: Language) -> int:
    """0 where `offered` cannot serve; otherwise higher the closer it is."""
    if offered.code != asked.code:
        return 0
    same_script = offered.usual_script == asked.usual_script
    can_convert = {offered.usual_script, asked.usual_script} <= {"Hans", "Hant"}
    if not (same_script or can_convert) and offered.script and asked.script:
        return 0
    return 1 + 4 * same_script + 2 * (offered.script == asked.script) + (offered.region == asked.region)


def _best_tag(tags: Sequence[LanguageTag], asked: Language) -> LanguageTag | None:
    fits = {tag: fit for tag in tags if (fit := _fit(parse_language(tag.language), asked))}
    return max(fits, key=fits.__getitem__, default=None)


def find_tags(
    settings: ModelSettings, source: Language, target: Language
) -> tuple[LanguageTag | None, LanguageTag | None]:
    return _best_tag(settings.source_tags, source), _best_tag(settings.target_tags, target)


def between(read: LanguageTag, written: LanguageTag) -> Direction:
    return Direction(
        sources=(read.language,),
        target=written.language,
        prefix_ids=read.prefix_ids + written.prefix_ids,
        target_prefix_ids=written.target_prefix_ids,
    )


def find_direction(settings: ModelSettings, source: Language, target: Language) -> Direction | None:
    def fit(direction: Direction) -> int:
        target_fit = _fit(direction.target_language, target)
        return target_fit and target_fit * max(_fit(read, source) for read in direction.source_languages)

    read, written = find_tags(settings, source, target)
    tagged = [between(read, written)] if read and written and source.code != target.code else []
    best = max([*settings.directions, *tagged], key=fit, default=None)
    return best if best and fit(best) else None


def language_pairs(
    settings: ModelSettings, source: Language | None = None, target: Language | None = None
) -> list[tuple[Language, Language]]:
    """Every source and target that the model offers, or those of the languages given, in any script."""

    def offered(spellings: Iterable[str], asked: Language | None) -> list[Language]:
        return [each for each in map(parse_language, spellings) if each.code == (asked or each).code]

    listed = dict.fromkeys(
        pair
        for way in settings.directions
        for pair in product(offered(way.sources, source), offered([way.target], target))
    )
    reads = offered((tag.language for tag in settings.source_tags), source)
    writes = offered((tag.language for tag in settings.target_tags), target)
    tagged = [pair for pair in product(reads, writes) if pair[0].code != pair[1].code]
    return list(listed | dict.fromkeys(tagged)) if listed else tagged
