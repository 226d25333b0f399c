"""Where a translation came from, and how far to trust it."""

from dataclasses import dataclass

from zhuyi.translation.results import Match, TranslationWarning


@dataclass(frozen=True)
class Outcome:
    confidence: float | None = None  # None where no translator has said
    match: Match | None = None
    warnings: tuple[TranslationWarning, ...] = ()

    @property
    def is_from_memory(self) -> bool:
        return bool(self.match and self.match.percent == 100)

    @property
    def is_finished(self) -> bool:
        """A person wrote it, for this very text, and nothing casts doubt on it."""
        return self.is_from_memory and not self.warnings

    @property
    def near_match(self) -> Match | None:
        return None if self.is_from_memory else self.match

    @property
    def remarks(self) -> list[str]:
        """Its warnings, a line each, for a file's comments."""
        return [" ".join(f"{each.kind}: {each.message}".split()) for each in self.warnings]
