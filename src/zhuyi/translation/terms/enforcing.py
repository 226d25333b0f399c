"""Making a model use a glossary's terms, with no retraining.

If its own translation lacks a term, three ways of steering it are tried, and the model itself picks the
most fluent result:
- forcing: it must write the term where it was about to translate that word, and goes on freely from there;
- code-switching: the term takes the source word's place, and the model copies and inflects it;
- a stand-in, as for protected text.
"""

import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import regex

from zhuyi.config import Decoding
from zhuyi.text.edits import Edit, Edited
from zhuyi.text.sentences import STARTS_IN_CJK
from zhuyi.translation.alignment.attention import Alignment, words
from zhuyi.translation.batching import Candidate, Question, ScoreQuestion, Task, ask, gather
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.protection.stand_ins import Masked, Slot, stand_in_sets
from zhuyi.translation.terms.glossary import Term

# Added for each token when ranking. With none, leaving words out would win; a mean would reward padding.
_LENGTH_REWARD = 0.5
# Added for each of the unaided translation's other words that is still there: steering should change little.
_KEEPING_REWARD = 1.5


def _pattern(translation: str) -> regex.Pattern[str]:
    """The term as a word. Its first letter may be a capital, and a plural's ending may follow."""
    first, rest = regex.escape(translation[0]), regex.escape(translation[1:])
    start = "" if STARTS_IN_CJK.match(translation) else r"(?<![\p{Latin}\p{Cyrl}\p{Grek}\d])"
    end = "" if STARTS_IN_CJK.match(translation[-1]) else r"(?:e?[sn]?)(?![\p{Latin}\p{Cyrl}\p{Grek}\d])"
    return regex.compile(rf"{start}(?:{first}|(?<=^\W*){regex.escape(translation[0].upper())}){rest}{end}")


def _missing(terms: Sequence[Term], candidate: Candidate) -> list[Term]:
    written = {term.translation: len(_pattern(term.translation).findall(candidate.text)) for term in terms}
    due: Counter[str] = Counter()
    missing = []
    for term in terms:
        due[term.translation] += 1
        if due[term.translation] > written[term.translation]:
            missing.append(term)
    return missing


def enforce(leg: OneWayModel, text: str, terms: Sequence[Term], options: Decoding) -> Task[list[Candidate]]:
    """Translations of `text` that hold every term, the best first."""
    unaided = yield from ask(Question(text, options, aligned=True))
    if obedient := [candidate for candidate in unaided if not _missing(terms, candidate)]:
        return obedient
    rank = partial(_ranked, text, _other_words(text, terms, unaided[0]))
    if leg.is_home_grown and any(_is_strange(leg, t) for t in _missing(terms, unaided[0])):
        # A small model loses its place after a word that it cannot spell, and misjudges all that follows.
        copied = yield from _stand_in(leg, text, terms, options)
        if not _is_last_resort(copied[0]):
            return (yield from rank(copied))
    ways = [
        _force(text, terms, options, unaided[0], rank),
        _code_switch(text, terms, options),
        _stand_in(leg, text, terms, options),
    ]
    steered = [candidate for candidates in (yield from gather(ways)) for candidate in candidates]
    sound = [candidate for candidate in steered if not _is_last_resort(candidate)]
    return (yield from rank(sound or steered))


def _is_last_resort(candidate: Candidate) -> bool:
    return any(warning.kind == "placement" for warning in candidate.warnings)


def _is_strange(leg: OneWayModel, term: Term) -> bool:
    return len(leg.target_ids(term.translation)) > 2 * len(words(term.translation))


def _other_words(text: str, terms: Sequence[Term], unaided: Candidate) -> Counter[str]:
    """The words of the model's own translation that do not render a missing term."""
    if unaided.alignment is None or not unaided.text:
        return Counter()
    alignment = unaided.alignment.by_words(text, unaided.text)
    renderings = {index for term in _missing(terms, unaided) for index in _rendering(alignment, term)}
    return Counter(
        unaided.text[start:end]
        for index, (start, end) in enumerate(alignment.target)
        if index not in renderings
    )


def _rendering(alignment: Alignment, term: Term) -> list[int]:
    """The words of the translation that drew most on `term`, in order."""
    drawn = alignment.drawn_from(term.start, term.end)
    return [index for index, weight in enumerate(drawn) if weight >= 0.5 * drawn.max()]


def _ranked(text: str, other_words: Counter[str], candidates: list[Candidate]) -> Task[list[Candidate]]:
    """By the model's score for each as a translation of the true source, and by how little each loses."""

    def merit(candidate: Candidate, log_probs: list[float]) -> float:
        kept = other_words & Counter(candidate.text[start:end] for start, end in words(candidate.text))
        return sum(log_probs) + _LENGTH_REWARD * len(log_probs) + _KEEPING_REWARD * kept.total()

    distinct = list({candidate.text: candidate for candidate in candidates}.values())
    log_probs = yield [ScoreQuestion(text, candidate.text) for candidate in distinct]
    ranking = sorted(zip(distinct, log_probs, strict=True), key=lambda pair: -merit(*pair))
    return [replace(candidate, score=statistics.fmean(scores)) for candidate, scores in ranking]


def _force(
    text: str,
    terms: Sequence[Term],
    options: Decoding,
    candidate: Candidate,
    rank: Callable[[list[Candidate]], Task[list[Candidate]]],
) -> Task[list[Candidate]]:
    """A term at a time, from the left, since forcing one rewrites all that follows it."""
    for _ in range(len(terms) + 1):
        prefixes = [_prefixes(text, term, candidate) for term in _missing(terms, candidate)]
        if not prefixes or not all(prefixes):
            break
        earliest = min(prefixes)
        answers = yield [Question(text, options, True, prefix) for _, prefix in earliest]
        finished = [answer[0] for answer in answers if answer[0].finished]
        if not finished:
            break
        candidate = (yield from rank(finished))[0]
    return [] if _missing(terms, candidate) else [candidate]


def _prefixes(text: str, term: Term, candidate: Candidate) -> list[tuple[int, str]]:
    """The translation up to each word that looks like its rendering of `term`, followed by the term."""
    if candidate.alignment is None or not candidate.text:
        return []
    alignment = candidate.alignment.by_words(text, candidate.text)
    strongest = int(alignment.drawn_from(term.start, term.end).argmax())
    places = list(dict.fromkeys([_rendering(alignment, term)[0], strongest]))
    starts = [alignment.target[place][0] for place in places]
    return [(start, _continued(candidate.text[:start], term.translation)) for start in starts]


def _continued(beginning: str, translation: str) -> str:
    if not beginning and translation.islower():
        return translation[0].upper() + translation[1:]
    return beginning + translation


def _code_switch(text: str, terms: Sequence[Term], options: Decoding) -> Task[list[Candidate]]:
    switched = Edited(text, [Edit(*term) for term in terms])
    candidates = yield from ask(Question(switched.text, options, aligned=True))
    return [candidate.for_source(switched) for candidate in candidates if not _missing(terms, candidate)]


def _stand_in(leg: OneWayModel, text: str, terms: Sequence[Term], options: Decoding) -> Task[list[Candidate]]:
    stand_ins = next(stand_in_sets(leg, text, len(terms)))
    named = zip(terms, stand_ins, strict=True)
    masked = Masked(
        text, [Slot(term.start, term.end, name, term.translation, "term") for term, name in named]
    )
    candidates = yield from ask(Question(masked.text, options, aligned=True))
    faithful = [candidate for candidate in candidates if not masked.faults(candidate)]
    return list(map(masked.restored, faithful or [min(candidates, key=masked.faults)]))
