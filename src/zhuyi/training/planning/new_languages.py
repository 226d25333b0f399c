"""Tags for the languages that fine-tuning adds to a multilingual model."""

from zhuyi.models.directions import between, find_tags
from zhuyi.models.settings import Direction, LanguageTag, ModelSettings, TokenizerFiles
from zhuyi.models.weights import Weights
from zhuyi.text.languages import Language
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.training.data.loading import Data


def _new_tag(settings: ModelSettings, language: Language) -> str:
    """Spelled so that the family's importer knows it, once exported."""
    return f"__{language}__" if settings.forced_length else f"<2{language}>"


def with_tags(
    tokenizers: tuple[Tokenizer, Tokenizer], settings: ModelSettings, data: Data
) -> tuple[Tokenizer, Tokenizer]:
    """A multilingual model gets a tag for each language that it needs one for, and lacks."""
    if not settings.is_multilingual:
        return tokenizers
    old, lacking = tokenizers[0], []
    for source, target in map(data.languages, range(data.ways)):
        read, written = find_tags(settings, source, target)
        lacking += [source] * bool(not read and settings.source_tags[0].prefix_ids) + [target] * (not written)
    tags = [
        tag for tag in dict.fromkeys(_new_tag(settings, each) for each in lacking) if tag not in old.pieces
    ]
    control_ids = {*old.control_ids, *range(len(old), len(old) + len(tags))}
    new = Tokenizer(old.model, [*old.pieces, *tags], old.unknown_id, control_ids)
    return new, new


def with_control_ids(settings: ModelSettings, tokenizer: Tokenizer) -> dict[str, TokenizerFiles]:
    files = settings.source.updated({"control_ids": sorted(tokenizer.control_ids)})
    return {"source": files, "target": files} if settings.is_multilingual else {}


def start_new_tags(weights: Weights, settings: ModelSettings, tokenizer: Tokenizer) -> None:
    """As the mean of the other tags: some language, but none in particular."""
    if new := sorted(tokenizer.control_ids - {*settings.source.control_ids}) * settings.is_multilingual:
        table = weights["embedding.weight"]
        old = [(tag.prefix_ids + tag.target_prefix_ids)[-1] for tag in settings.target_tags]
        table[new] = table[old].mean(0) + (table[new] - table.mean(0))  # with their noise, to tell two apart


def tagged_direction(
    settings: ModelSettings, tokenizer: Tokenizer, source: Language, target: Language
) -> Direction:
    """For a new language, its own tag stands where another language's would."""

    def new(language: Language, other: LanguageTag) -> LanguageTag:
        def swapped(ids: tuple[int, ...]) -> tuple[int, ...]:
            return (*ids[:-1], tokenizer.pieces.index(_new_tag(settings, language))) if ids else ()

        ids = {name: swapped(getattr(other, name)) for name in ("prefix_ids", "target_prefix_ids")}
        return LanguageTag(language=str(language), **ids)

    read, written = find_tags(settings, source, target)
    return between(
        read or new(source, settings.source_tags[0]), written or new(target, settings.target_tags[0])
    )
