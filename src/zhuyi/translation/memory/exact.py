"""Exact matches: a text that a person has translated comes back in their words."""

from collections.abc import Iterable
from dataclasses import replace

from zhuyi.config import Decoding
from zhuyi.text.edits import Edited
from zhuyi.text.normalise import normalise
from zhuyi.text.tidy import tidy
from zhuyi.translation.batching import Candidate, Question, Task, ask
from zhuyi.translation.one_way import OneWayModel

_MOST_FORCED_TOKENS = 500


class Memory:
    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        # Readers give the newest entry last, so it wins.
        self.pairs = {_key(source): translation for source, translation in pairs}

    def __contains__(self, source: str) -> bool:
        return bool(self.pairs) and _key(source) in self.pairs

    def __getitem__(self, source: str) -> str:
        return self.pairs[_key(source)].strip()


def _key(source: str) -> str:
    return normalise(tidy(source))


def aligned_match(model: OneWayModel, source: str, translation: str) -> Task[Candidate]:
    """Tags need attention, which the model gives by being made to write the remembered translation."""
    if model.token_count(source + translation) >= _MOST_FORCED_TOKENS:
        return Candidate(translation, 0)
    forced, *_ = yield from ask(Question(source, Decoding(beam=1), aligned=True, prefix=translation))
    return replace(forced.edited(Edited.between(forced.text, translation)), score=0)
