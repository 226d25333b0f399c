"""Remove from a corpus what would teach a model the wrong thing, and account for every pair removed."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress

from zhuyi.corpus.cleaning.agreement import digits_differ, numbers_differ, placeholders_differ
from zhuyi.corpus.cleaning.faithfulness import faithfulness
from zhuyi.corpus.cleaning.misalignment import Alignment
from zhuyi.corpus.cleaning.report import Lengths, Report
from zhuyi.corpus.cleaning.wrong_language import find_wrong_language, fits_badly, is_prose
from zhuyi.corpus.pairs import Pair, counted
from zhuyi.text.chinese import script_of, to_script
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise

# A fault in more of the corpus than this is the corpus's nature (a copy task, a dialect) or a wrong option.
_MOST_FAULTY_SHARE = 0.5
_LEAST_MIXED_SHARE = 0.01

_SCRIPT_NAMES = {"Hans": "Simplified", "Hant": "Traditional"}


@dataclass(frozen=True)
class Cleaned:
    pairs: list[Pair]
    report: Report
    scripts: tuple[str, str]  # each side's Chinese script, Hans or Hant; empty for other languages


def clean_pairs(
    pairs: Iterable[Pair],
    source: Language,
    target: Language,
    *,
    thorough: bool = False,
    unify: bool = False,
    min_faithfulness: float = 0,
) -> Cleaned:
    """Normalise `pairs` and drop the clearly bad.

    `thorough` checks every line's language, numbers and placeholders, which is too slow for training.
    With `unify`, they are part of a corpus that is known to mix the Chinese scripts. Meanings are compared
    only with a `min_faithfulness`, for that needs the whole corpus.
    """
    sources: list[str] = []
    targets: list[str] = []
    lines: list[int] = []
    for pair in pairs:
        sources.append(normalise(pair.source))
        targets.append(normalise(pair.target))
        lines.append(pair.line)
    report = Report(read=len(lines))
    source_script, source_strays = _unify_script(sources, source, unify, report)
    target_script, target_strays = _unify_script(targets, target, unify, report)

    faults: dict[int, str] = {}  # by place; a pair is counted under its first fault only

    def remove(finding: str, places: Iterable[int]) -> None:
        for place in places:
            faults.setdefault(place, finding)

    def remaining() -> list[int]:
        return [place for place in range(len(lines)) if place not in faults]

    alignment = Alignment(sources, targets)
    remove("empty", (place for place in remaining() if not (sources[place] and targets[place])))
    remove("misaligned", _misaligned(alignment, lines, report))
    remove("duplicate", _repeated(sources, targets, remaining()))
    remove("copied", _copied(sources, targets, remaining(), report))
    candidates = remaining()
    for texts, language in ((sources, source), (targets, target)):
        remove("wrong_language", _wrong_language(texts, candidates, language, thorough, report))
    remove("length_mismatch", alignment.gross_mismatches())
    if min_faithfulness:
        rest = [Pair(sources[place], targets[place], place) for place in remaining()]
        scores = faithfulness(lambda: rest, len(rest))
        remove("meaning_differs", (pair.line for pair in compress(rest, scores < min_faithfulness)))

    kept = remaining()
    for finding in set(faults.values()):
        report.lines[finding] = [lines[place] for place in sorted(faults) if faults[place] == finding]
    report.lines["other_script"] = [
        lines[p] for p in sorted({*source_strays, *target_strays} - faults.keys())
    ]

    def where(differ: Callable[[str, str], bool]) -> list[int]:
        return [lines[place] for place in kept if differ(sources[place], targets[place])]

    if thorough:
        report.lines["numbers_differ"] = where(partial(numbers_differ, languages=(source, target)))
        report.lines["placeholders_differ"] = where(placeholders_differ)
    elif len(differing := where(digits_differ)) <= len(kept) * _MOST_FAULTY_SHARE:
        report.lines["numbers_differ"] = differing
    report.kept = len(kept)
    report.source_lengths, report.target_lengths = (
        _lengths([len(texts[place]) for place in kept]) for texts in (sources, targets)
    )
    cleaned = [Pair(sources[place], targets[place], lines[place]) for place in kept]
    return Cleaned(cleaned, report, (source_script, target_script))


def _unify_script(texts: list[str], language: Language, unify: bool, report: Report) -> tuple[str, list[int]]:
    """Convert mixed Chinese in place. Returns its script, and the places that were in the other one."""
    if language.code != "zh":
        return "", []
    scripts = list(map(script_of, texts))
    counts = Counter(filter(None, scripts))
    asked = "Hant" if language.script == "Hant" else "Hans"
    mixed = unify or min(counts["Hans"], counts["Hant"]) > counts.total() * _LEAST_MIXED_SHARE
    script = asked if mixed or not counts else counts.most_common(1)[0][0]
    strays = [place for place, found in enumerate(scripts) if found and found != script]
    if mixed and strays:
        converted = to_script("\n".join(texts[place] for place in strays), script).split("\n")
        for place, text in zip(strays, converted, strict=True):
            texts[place] = text
        report.notes.append(f"The Chinese mixes two scripts; converted it all to {_SCRIPT_NAMES[script]}.")
    elif not mixed and language.script and script != asked:
        report.notes.append(
            f"The Chinese is {_SCRIPT_NAMES[script]}, not {_SCRIPT_NAMES[asked]}; left as it is."
        )
    return script, strays


def _misaligned(alignment: Alignment, lines: list[int], report: Report) -> list[int]:
    runs = alignment.shifted_runs()
    for start, stop, shift in runs[:5]:
        where = (
            f"{counted(abs(shift), 'line')} further {'down' if shift > 0 else 'up'}" if shift else "elsewhere"
        )
        report.notes.append(
            f"From about line {lines[start]} to {lines[stop - 1]}, each translation seems to be {where}. "
            "Look for a line that was lost or split where this starts."
        )
    if not runs and alignment.seems_unrelated():
        report.notes.append(
            "The lengths of the two sides are unrelated. Check that they are in the same order."
        )
    return [place for run in runs for place in range(run.start, run.stop)]


def _repeated(sources: list[str], targets: list[str], places: list[int]) -> list[int]:
    first: dict[tuple[str, str], int] = {}
    return [place for place in places if first.setdefault((sources[place], targets[place]), place) != place]


def _copied(sources: list[str], targets: list[str], places: list[int], report: Report) -> list[int]:
    copies = [place for place in places if sources[place] == targets[place]]
    if len(copies) > len(places) * _MOST_FAULTY_SHARE:
        report.notes.append(f"In {len(copies):,} of {len(places):,} pairs the sides are the same; kept them.")
        return []
    return [place for place in copies if is_prose(sources[place])]


def _wrong_language(
    texts: list[str], places: list[int], language: Language, thorough: bool, report: Report
) -> list[int]:
    # A sample first: it is quick, and tells a few stray lines from a side that is all something else.
    sample = [texts[place] for place in places[:: len(places) // 100 + 1]]
    if fits_badly(sample, language):
        report.notes.append(
            f"Much of the {language.name} side does not look like {language.name}; kept it. "
            "Check --from and --to."
        )
        return []
    wrong = find_wrong_language([texts[place] for place in places], language, thorough=thorough)
    return [places[place] for place in wrong]


def _lengths(lengths: list[int]) -> Lengths:
    if not lengths:
        return Lengths()
    return Lengths(statistics.median_low(lengths), round(statistics.fmean(lengths), 1), max(lengths))
