"""Translating a sentence can take several rounds with the model, yet the model is fast only in batches.

So each sentence is a task: a generator that reads as if it were alone, yields its questions for the model,
and is sent the answers. `gather` runs tasks side by side and pools their questions.
"""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from zhuyi.config import Decoding
from zhuyi.text.edits import Edited
from zhuyi.translation.alignment.attention import Alignment
from zhuyi.translation.results import Match, TranslationWarning


@dataclass(frozen=True)
class Candidate:
    """One translation of a sentence, on its way out."""

    text: str
    score: float
    finished: bool = True
    alignment: Alignment | None = None
    warnings: tuple[TranslationWarning, ...] = ()
    confidence: float = 1  # until it has been judged
    match: Match | None = None

    def edited(self, change: Edited) -> "Candidate":
        alignment = self.alignment and self.alignment.with_target(change.forward)
        return replace(self, text=change.text, alignment=alignment)

    def for_source(self, change: Edited) -> "Candidate":
        """This translation of a changed source, aligned with the original instead."""
        return replace(self, alignment=self.alignment and self.alignment.with_source(change.backward))

    def has_warning(self, *kinds: str) -> bool:
        return any(warning.kind in kinds for warning in self.warnings)

    def warned(self, kind: str, message: str) -> "Candidate":
        return replace(self, warnings=(*self.warnings, TranslationWarning(kind, message)))


class Question(NamedTuple):
    """Answered with the best translations of `text` that begin with `prefix`, the best first."""

    text: str
    options: Decoding
    aligned: bool = False
    prefix: str = ""
    # For a model with markers:
    terms: tuple[tuple[int, int, str], ...] = ()  # ranges of `text`, in order, and how to translate them
    match: str = ""  # the translation of a similar sentence


class ScoreQuestion(NamedTuple):
    """Answered with the log-probability of each token of `translation`."""

    text: str
    translation: str


T = TypeVar("T")
Task = Generator[list[Question | ScoreQuestion], list[Any], T]
Translating = Task[list[Candidate]]  # ends with a text's translations, the best first
Translate = Callable[[str], Translating]
Answerer = Callable[[list[Question | ScoreQuestion]], list[Any]]

_TASKS_FOR_A_WORKER = 64  # in a share: enough for full batches, and few enough that Ctrl-C need not wait long


def ask(question: Question) -> Translating:
    answers: list[list[Candidate]] = yield [question]
    return answers[0]


def gather(tasks: Sequence[Task[T]]) -> Task[list[T]]:
    results: dict[int, T] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(tasks)))
    while True:
        asked = {}
        for index, reply in replies.items():
            try:
                asked[index] = tasks[index].send(reply)
            except StopIteration as finished:
                results[index] = finished.value
        if not asked:
            return [results[index] for index in range(len(tasks))]
        answers = iter((yield [question for questions in asked.values() for question in questions]))
        replies = {index: [next(answers) for _ in questions] for index, questions in asked.items()}


def run(tasks: Sequence[Task[T]], answer: Answerer) -> list[T]:
    gathered = gather(tasks)
    try:
        questions = next(gathered)
        while True:
            questions = gathered.send(answer(questions))
    except StopIteration as finished:
        return list(finished.value)


def run_overlapping(tasks: Sequence[Task[T]], answer: Answerer, workers: int) -> list[T]:
    """Like `run`, but in shares, two at a time: the `workers` decode one while the other is checked."""
    size = _TASKS_FOR_A_WORKER * workers
    if workers == 1 or len(tasks) <= size:
        return run(tasks, answer)
    shares = [tasks[first : first + size] for first in range(0, len(tasks), size)]
    with ThreadPoolExecutor(2) as pool:
        context = copy_context()  # so that the caller hears their notices
        found = pool.map(lambda share: context.copy().run(run, share, answer), shares)
        return [result for results in found for result in results]
