"""How the memory's own translators render a word or a phrase, judged from all the units that have it."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise

from zhuyi.text.chinese import HAN
from zhuyi.text.sentences import Range
from zhuyi.translation.confidence.support import simplified
from zhuyi.translation.memory.lookup import Memory
from zhuyi.translation.memory.marks import words_of
from zhuyi.translation.memory.wording import features, tokens

_MOST_UNITS = 30
_MOST_WEIGHED = 40
_LEAST_DICE = 0.25


def word_ranges(text: str) -> list[Range]:
    """Its tokens, but with the characters of a Chinese word together."""
    ranges = [(token.start, token.end) for token in tokens(text)]
    if not HAN.search(text):
        return ranges
    import rjieba

    cuts = set(accumulate(map(len, rjieba.cut(simplified(text)))))
    joined = ranges[:1]
    for (_, last_end), (start, end) in pairwise(ranges):
        if start == last_end and start not in cuts and HAN.match(text, start) and HAN.match(text, start - 1):
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return joined


class Concordance:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._known: dict[str, list[str]] = {}

    def renderings(self, phrase: str) -> list[str]:
        """The likeliest first. A phrase that the memory has only once, inside a sentence, has none."""
        if phrase not in self._known:
            self._known[phrase] = self._renderings(phrase) if features(phrase) else []
        return self._known[phrase]

    def _renderings(self, phrase: str) -> list[str]:
        """By Dice's coefficient: 2 * units with both / (units with the phrase + units with the rendering)."""
        wanted, length = features(phrase), len(word_ranges(phrase))
        targets: set[str] = set()
        total = 0.0
        for index in self._memory.indexes:
            found, count = index.with_words(wanted, _MOST_UNITS)
            units = list(found)
            having = [u for u in units if _run(wanted) in _run(features(words_of(u.source)))]
            targets.update(words_of(self._memory.in_script(u).target) for u in having if not u.is_part)
            total += count * len(having) / max(1, len(units))
        counts = Counter(
            run for target in sorted(targets) for run in dict.fromkeys(_runs(target, length + 1))
        )
        dice = {}
        for run, count in counts.most_common(_MOST_WEIGHED):
            both = total * count / len(targets)
            anywhere = sum(index.estimated_count(run.lower()) for index in self._memory.indexes)
            # What only two or three units share may be chance.
            dice[run] = 2 * both / (total + max(both, anywhere)) * (count - 1) / count

        def merit(run: str) -> float:
            size = len(run) / 2 if HAN.match(run) else len(word_ranges(run))
            return dice[run] - 0.02 * abs(size - length)

        ranked = sorted((run for run in dice if dice[run] >= _LEAST_DICE), key=merit, reverse=True)
        itself = self._memory.exact((phrase,))
        return ([itself.match.text.strip()] if itself else []) + ranked[:4]


def _run(found: list[str]) -> str:
    return f" {' '.join(found)} "


def _runs(text: str, longest: int) -> Iterator[str]:
    """Each run of whole words, up to this many."""
    ranges = word_ranges(text)
    for first, (start, _) in enumerate(ranges):
        for begin, end in ranges[first : first + longest]:
            if not text[begin].isalpha():
                break
            yield text[start:end]
