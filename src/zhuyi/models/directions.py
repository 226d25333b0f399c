"""Which of a model's directions serves the languages that a user asked for."""

from zhuyi.models.settings import Direction, ModelSettings
from zhuyi.text.languages import Language


def _fit(offered: Language, asked: Language) -> int:
    """0 where `offered` cannot serve; otherwise higher the closer it is."""
    if offered.code != asked.code:
        return 0
    same_script = offered.usual_script == asked.usual_script
    can_convert = {offered.usual_script, asked.usual_script} <= {"Hans", "Hant"}
    if not (same_script or can_convert) and offered.script and asked.script:
        return 0
    return 1 + 4 * same_script + 2 * (offered.script == asked.script) + (offered.region == asked.region)


def find_direction(settings: ModelSettings, source: Language, target: Language) -> Direction | None:
    def fit(direction: Direction) -> int:
        target_fit = _fit(direction.target_language, target)
        return target_fit and target_fit * max(_fit(read, source) for read in direction.source_languages)

    best = max(settings.directions, key=fit)
    return best if fit(best) else None


def language_pairs(settings: ModelSettings) -> list[tuple[Language, Language]]:
    """Every source and target that the model offers."""
    pairs = ((source, way.target_language) for way in settings.directions for source in way.source_languages)
    return list(dict.fromkeys(pairs))
