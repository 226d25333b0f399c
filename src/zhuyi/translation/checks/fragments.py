"""Words that were translated only in part, as in 厄dogan or Con沃尔, or copied wrongly, as in Montrealal.

A model that meets a rare name may begin to spell it in the other script, and then fall back on copying it.
"""

from collections.abc import Iterator

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.languages import Language
from zhuyi.text.sentences import Range

# In brackets or quotation marks, characters are shown on purpose.
_CHINESE = lazy_pattern(r"""[(“‘"']\p{Han}+[)”’"'](*SKIP)(*FAIL)|\p{Han}+""")
_LETTERS = lazy_pattern(r"(?V1)[\p{L}--[\p{Han}\p{Hira}\p{Kana}]]{2,}")
_TELLING_LETTERS = 5  # a word that begins with so many of another's is a copy of it


def half_translated(source: str, translation: str, languages: tuple[Language, Language]) -> list[Range]:
    """The words of `source` that left a fragment in `translation`. Neither text may hold syntax."""
    read, written = languages
    if read.code == "zh" and written.spaced and written.code != "ko":
        return [(at, at + len(run)) for run in _CHINESE.findall(translation) if (at := source.find(run)) >= 0]
    return list(_miscopied(source, translation)) if read.spaced and written.code == "zh" else []


def _miscopied(source: str, translation: str) -> Iterator[Range]:
    """Chinese may keep a whole word, or the beginning of one, as in URL for URLs."""
    if kept := _LETTERS.findall(translation):
        words = list(_LETTERS.finditer(source))
        strays = [run for run in kept if not any(word[0].lower().startswith(run.lower()) for word in words)]
        openings = tuple(run[:_TELLING_LETTERS] for run in strays if len(run) > _TELLING_LETTERS)
        for word in words:
            if word[0] not in kept and (word[0].endswith(tuple(strays)) or word[0].startswith(openings)):
                yield word.span()
