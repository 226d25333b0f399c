"""Making a model use a glossary's terms, with no retraining.

If its own translation lacks a term, several ways of steering it are tried, and the model itself picks the
most fluent result:
- forcing: it must write the term where it was about to translate that word, and goes on freely from there;
- code-switching: the term takes the source word's place, and the model copies and inflects it;
- a stand-in, as for protected text;
- markers round the term, for a model that was taught to obey them.
"""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import regex

from zhuyi.config import Decoding
from zhuyi.text.edits import Edit, Edited
from zhuyi.text.sentences import STARTS_IN_CJK
from zhuyi.translation.alignment.attention import Alignment, words
from zhuyi.translation.batching import Candidate, Question, ScoreQuestion, Translating, ask, gather
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.protection.stand_ins import Masked, Slot, stand_in_sets, translate_masked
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


def missing(terms: Sequence[Term], translation: str) -> list[Term]:
    """A term that the source has twice must be written twice."""
    unclaimed = {term.translation: _pattern(term.translation).finditer(translation) for term in terms}
    return [term for term in terms if next(unclaimed[term.translation], None) is None]


def _missing(terms: Sequence[Term], candidate: Candidate) -> list[Term]:
    return missing(terms, candidate.text)


def intruders(forbidden: Sequence[str], terms: Sequence[Term], translation: str) -> list[str]:
    """The forbidden words that `translation` has, other than inside a required term."""

    def is_in(word: str) -> bool:
        rest = translation
        for term in terms:
            if word.lower() in term.translation.lower():
                rest = _pattern(term.translation).sub(" ", rest)
        return bool(_pattern(word.lower()).search(rest.lower()))

    return list(filter(is_in, forbidden))


def enforce(model: OneWayModel, text: str, terms: Sequence[Term], options: Decoding) -> Translating:
    """Translations of `text` that hold every term, the best first."""
    unaided = yield from ask(Question(text, options, aligned=True))
    if obedient := [candidate for candidate in unaided if not _missing(terms, candidate)]:
        return obedient
    other_words = _other_words(text, terms, unaided[0])
    marked = yield from _marked(model, text, terms, options)
    if model.is_home_grown and any(_is_strange(model, t) for t in _missing(terms, unaided[0])):
        # A small model loses its place after a word that it cannot spell, and misjudges all that follows.
        copied = yield from _stand_in(model, text, terms, options)
        if not copied[0].has_warning("placement"):
            return (yield from _ranked(text, other_words, [*copied, *marked]))
    ways = [
        _force(text, terms, options, unaided[0], other_words),
        _code_switch(text, terms, options),
        _stand_in(model, text, terms, options),
    ]
    steered = [candidate for found in (*(yield from gather(ways)), marked) for candidate in found]
    sound = [candidate for candidate in steered if not candidate.has_warning("placement")]
    return (yield from _ranked(text, other_words, sound or steered))


def _is_strange(model: OneWayModel, term: Term) -> bool:
    return len(model.target_ids(term.translation)) > 2 * len(words(term.translation))


def _other_words(text: str, terms: Sequence[Term], unaided: Candidate) -> Counter[str]:
    """The words of the model's own translation that do not render a missing term."""
    if unaided.alignment is None or not unaided.text:
        return Counter()
    alignment = unaided.alignment.by_words(text, unaided.text)
    renderings = {index for term in _missing(terms, unaided) for index in _rendering(alignment, term)}
    others = (word for index, word in enumerate(alignment.target) if index not in renderings)
    return Counter(unaided.text[start:end] for start, end in others)


def _rendering(alignment: Alignment, term: Term) -> list[int]:
    """The words of the translation that drew most on `term`, in order."""
    drawn = alignment.drawn_from(term.start, term.end)
    return [index for index, weight in enumerate(drawn) if weight >= 0.5 * drawn.max()]


def _ranked(text: str, other_words: Counter[str], candidates: list[Candidate]) -> Translating:
    """By the model's score for each as a translation of the true source, and by how little each loses."""

    def merit(candidate: Candidate, log_probs: list[float]) -> float:
        kept = other_words & Counter(candidate.text[start:end] for start, end in words(candidate.text))
        return sum(log_probs) + _LENGTH_REWARD * len(log_probs) + _KEEPING_REWARD * kept.total()

    distinct = list({candidate.text: candidate for candidate in candidates}.values())
    log_probs = yield [ScoreQuestion(text, candidate.text) for candidate in distinct]
    ranking = sorted(zip(distinct, log_probs, strict=True), key=lambda pair: -merit(*pair))
    return [replace(candidate, score=statistics.fmean(scores)) for candidate, scores in ranking]


def _force(
    text: str, terms: Sequence[Term], options: Decoding, candidate: Candidate, other_words: Counter[str]
) -> Translating:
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
        candidate = (yield from _ranked(text, other_words, finished))[0]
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


def _marked(model: OneWayModel, text: str, terms: Sequence[Term], options: Decoding) -> Translating:
    if not model.settings.markers:
        return []
    candidates = yield from ask(Question(text, options, aligned=True, terms=tuple(terms)))
    return [candidate for candidate in candidates if candidate.finished and not _missing(terms, candidate)]


def _code_switch(text: str, terms: Sequence[Term], options: Decoding) -> Translating:
    switched = Edited(text, [Edit(*term) for term in terms])
    candidates = yield from ask(Question(switched.text, options, aligned=True))
    return [candidate.for_source(switched) for candidate in candidates if not _missing(terms, candidate)]


def _stand_in(model: OneWayModel, text: str, terms: Sequence[Term], options: Decoding) -> Translating:
    named = zip(terms, next(stand_in_sets(model, text, len(terms))), strict=True)
    masked = Masked(text, [Slot(term.start, term.end, name, term.translation) for term, name in named])

    def translate(shown: str) -> Translating:
        return ask(Question(shown, options, aligned=True))

    return translate_masked([masked], translate, translate)
