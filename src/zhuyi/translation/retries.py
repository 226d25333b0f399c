"""What to try when a check finds fault with a translation. The rest of the beam is free, so comes first."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from zhuyi.config import Decoding
from zhuyi.text.edits import clear_of
from zhuyi.text.sentences import Range, halve
from zhuyi.translation.attempt import Attempt
from zhuyi.translation.batching import Candidate, Task, Translating

_BEAM_ROUND_FORBIDDEN = 16
_LEFT = "A term was left untranslated, since the model knows only a translation that the glossary forbids."


@dataclass(frozen=True)
class Retries:
    """Each method takes and returns a sentence's translations, the best first and checked."""

    attempt: Attempt
    options: Decoding
    in_halves: Callable[[tuple[Range, Range]], Task[Candidate]]

    def without_faults(self, found: list[Candidate]) -> Translating:
        failed = found[0]
        retried = (yield from self._retried(failed, found[1:])) if failed.warnings else []
        is_better = retried and len(retried[0].warnings) < len(failed.warnings)
        return retried if is_better and not _spoils_a_number(retried[0], failed) else found

    def _retried(self, failed: Candidate, rivals: list[Candidate]) -> Translating:
        attempt, options = self.attempt, self.options
        if failed.has_warning("term"):
            wider = options.updated({"beam": _BEAM_ROUND_FORBIDDEN})
            return self._free_of("term", (yield from attempt.search(wider)))
        if failed.has_warning("loop", "length_limit", "long"):
            best, *others = yield from attempt.search(options.updated({"no_repeat_ngram": 2}))
            return [attempt.checked(best), *others]
        if failed.has_warning("short") and (halves := halve(attempt.text, only_at_punctuation=True)):
            return [(yield from self.in_halves(halves))]
        if failed.has_warning("number"):
            return (yield from self._with_numbers(failed, rivals))
        if failed.has_warning("symbol"):
            return self._free_of("symbol", rivals)
        return (yield from self._with_whole_words(failed, rivals)) if failed.has_warning("fragment") else []

    def _with_whole_words(self, failed: Candidate, rivals: list[Candidate]) -> Translating:
        """Chinese can quote a foreign word whole. Chinese words would be no use to a reader of English."""
        found = self._free_of("fragment", rivals)
        if (found and not found[0].warnings) or not self.attempt.model.source.spaced:
            return found
        return self._free_of("fragment", (yield from self.attempt.keeping_whole(failed).search(self.options)))

    def _with_numbers(self, failed: Candidate, rivals: list[Candidate]) -> Translating:
        """What was lost is put in digits, and then protected. Only what passes the check is returned."""
        attempt, found = self.attempt, self._free_of("number", rivals)
        mends = attempt.numbers(failed).mends()
        ways = [(mend, True) for mend in mends]
        # The model knows that 1980年 is a year, but not that a stand-in before 年 is one.
        if mends and any(attempt.text[start:end] != digits for start, end, digits in mends[0]):
            ways.insert(0, (mends[0], False))
        for mend, protects in ways:
            if found and not found[0].warnings:
                break
            figures = [*clear_of(attempt.figures, mend), *mend]
            mended = replace(attempt, figures=figures, protects_figures=protects)
            found = self._free_of("number", (yield from mended.search(self.options))) or found
        return found

    def _free_of(self, kind: str, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Those without this fault, with the fewest others first. Checking ends when enough are faultless."""
        found: list[Candidate] = []
        for checked in map(self.attempt.checked, candidates):
            found += [checked] * (not checked.has_warning(kind))
            if sum(not each.warnings for each in found) == self.options.n_best:
                break
        return sorted(found, key=lambda each: len(each.warnings))

    def without_forbidden_terms(self, found: list[Candidate]) -> Translating:
        """As a last resort, the source's own words stand where the model insists on a forbidden term."""
        attempt = self.attempt
        if found[0].has_warning("term") and (
            glossary := attempt.glossary.leaving_forbidden(attempt.text, attempt.model.source)
        ):
            left = self._free_of(
                "term", (yield from replace(attempt, glossary=glossary).search(self.options))
            )
            return [each.warned("term", _LEFT) for each in left[:1]] or found
        return found

    def with_every_clause(self, found: list[Candidate]) -> Translating:
        """A model may skip a clause and still write most of a sentence. The halves then say more."""
        whole, verdict = found[0], self.attempt.verdict(found[0])
        if not (verdict.omits and (halves := halve(self.attempt.text, only_at_punctuation=True))):
            return found
        joined = yield from self.in_halves(halves)
        says_more = self.attempt.verdict(joined).signs.lacking < verdict.signs.lacking
        is_sound = len(joined.warnings) <= len(whole.warnings) and not _spoils_a_number(joined, whole)
        return [joined, *found] if says_more and is_sound else found


def _spoils_a_number(retried: Candidate, first: Candidate) -> bool:
    return retried.has_warning("number") and not first.has_warning("number")
