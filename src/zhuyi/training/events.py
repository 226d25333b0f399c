"""What a run tells whoever is watching. `str` of an event is its line in a plain log."""

import sys
from collections.abc import Callable

import msgspec

from zhuyi.support.notices import Note
from zhuyi.training.budget import format_duration

_SHOWN = 150  # characters of a sample; a young model's loops would fill the screen


class _Event(msgspec.Struct, frozen=True, kw_only=True, tag=str.lower, tag_field="event"):
    pass


class Progress(_Event, frozen=True, kw_only=True):
    step: int
    seconds: float  # of working time, across resumes
    loss: float  # mean -log p per target token since the last report
    learning_rate: float
    tokens_per_second: float
    fraction: float  # of the budget
    seconds_left: float

    def __str__(self) -> str:
        return (
            f"step {self.step}  {self.fraction:.0%}  loss {self.loss:.3f}  "
            f"{self.tokens_per_second:,.0f} tokens/s  {format_duration(self.seconds_left)} left"
        )


class Example(msgspec.Struct, frozen=True):
    """A validation pair, and what the model made of it."""

    source: str
    reference: str
    translation: str


class Validation(_Event, frozen=True, kw_only=True):
    """The averaged weights on the validation pairs, decoded greedily; with two directions, their mean."""

    step: int
    seconds: float
    loss: float
    bleu: float
    chrf: float
    sample_source: str
    sample_translation: str
    examples: tuple[Example, ...] = ()  # the same few pairs each time; the sample is the first

    def __str__(self) -> str:
        return (
            f"step {self.step}  validation loss {self.loss:.3f}  BLEU {self.bleu:.1f}  chrF {self.chrf:.1f}\n"
            f"  {self.sample_source[:_SHOWN]}\n  -> {self.sample_translation[:_SHOWN]}"
        )


class Score(_Event, frozen=True, kw_only=True):
    """What `zhuyi evaluate` gives for a set of pairs."""

    name: str  # test, validation or general
    source: str
    target: str
    pairs: int
    bleu: float
    chrf: float
    signature: str
    before: tuple[float, float] | None = None  # the BLEU and chrF of the model that fine-tuning began with
    role: str = ""  # in distillation: student or teacher
    sentences_per_second: float | None = None  # likewise; text to text, with the model loaded

    def __str__(self) -> str:
        bleu, chrf = (f"{score:.1f} -> " for score in self.before) if self.before else ("", "")
        speed = f", {self.sentences_per_second:,.1f} sentences/s" if self.sentences_per_second else ""
        return (
            f"{self.role} {self.name} {self.source}-{self.target} ({self.pairs:,} pairs): "
            f"BLEU {bleu}{self.bleu:.1f}, chrF {chrf}{self.chrf:.1f}{speed}"
        ).lstrip()


Event = Note | Progress | Validation | Score
Monitor = Callable[[Event], None]


def print_event(event: Event) -> None:
    print(event, file=sys.stderr, flush=True)
