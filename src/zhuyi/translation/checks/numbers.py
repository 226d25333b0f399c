"""What to say of numbers that differ, and what to protect when the sentence is tried again."""

from collections.abc import Sequence
from decimal import Decimal

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit
from zhuyi.text.languages import Language
from zhuyi.text.numbers import names
from zhuyi.text.numbers.amounts import RANGE_MARK
from zhuyi.text.numbers.comparison import compare_numbers
from zhuyi.text.numbers.finding import find_quantities, folded
from zhuyi.text.numbers.quantity import Quantity
from zhuyi.text.spans import blanked
from zhuyi.translation.terms.glossary import Term

_SCALED = lazy_pattern(
    r"(?i)\d[\d.,]*+(?:[ -]?(?:[mb]|tr)illion|[mb]n?\b| ?[十百千]?个?[万亿]++(?:\d++[十百千]?万?)?)"
)
_OPENS_RANGE = lazy_pattern(rf"(?r)\d(?:{RANGE_MARK})")  # in "5 to 6 million", both are millions


class NumberCheck:
    """Outside the glossary's terms, which may well lose or gain a number: 24/7 is "rund um die Uhr"."""

    def __init__(
        self, source: str, translation: str, languages: tuple[Language, Language], terms: Sequence[Term]
    ) -> None:
        self._source, self._translation, self._target = source, translation, languages[1]
        for term in terms:
            translation = translation.replace(term.translation, " " * len(term.translation), 1)
        self._lost, self._invented = compare_numbers(blanked(source, terms, " "), translation, languages)

    def faults(self) -> str:
        """What the translation lacks, and has instead. Empty if the numbers agree."""
        lost, invented = _listed(self._lost, self._source), _listed(self._invented, self._translation)
        if lost and invented:
            return f"lacks {lost}, and has {invented}"
        return f"lacks {lost}" if lost else invented and f"has {invented}, which its source does not"

    def mends(self) -> list[list[Edit]]:
        """Ways to rewrite what was lost, for protecting: the values alone, and then with their units."""
        lost = [(each, each.figure) for each in self._lost if each.figure]
        values = [_as_written(figure, self._source, self._target) for _, figure in lost]
        with_units = [self._with_unit(each, value) for (each, _), value in zip(lost, values, strict=True)]
        return [values, with_units][: bool(values) + (with_units != values)]

    def _with_unit(self, quantity: Quantity, value: Edit) -> Edit:
        start, end = quantity.start, quantity.end
        before, after = self._source[start : value.start], self._source[value.end : end]
        if names.is_symbol(before + after):  # such as kg and $, which every language can use
            return Edit(start, end, before + value.text + after)
        # Of 元 and dollar, which stand for several currencies, the likeliest.
        units = {unit for _, unit in quantity.readings}
        units = units & {"CNY", "USD"} if "" not in units and len(units) > 1 else units
        text = len(units) == 1 and names.with_unit(value.text, units.pop(), self._target)
        return Edit(start, end, text) if text else value


def regrouped(source: str, language: Language, target: Language) -> list[Edit]:
    """Its large amounts as the translation must write them, if only one language counts in ten thousands."""
    codes = {language.code, target.code}
    if not ("zh" in codes and len(codes & names.WELL_KNOWN) == 2 and _SCALED.search(source)):
        return []
    text = folded(source)
    return [
        _as_written(each.figure, source, target)
        for each in find_quantities(text, language.code)
        if each.figure and _SCALED.fullmatch(text, each.figure.start, each.figure.end)
        if not _OPENS_RANGE.match(text, 0, each.start)
    ]


def _as_written(figure: Edit, source: str, target: Language) -> Edit:
    """As the translation should write it: 三万亿 as 3 trillion."""
    is_new = figure.text.isdecimal() and figure.text != source[figure.start : figure.end]
    return figure._replace(text=names.written(Decimal(figure.text), target)) if is_new else figure


def _listed(quantities: Sequence[Quantity], text: str) -> str:
    return ", ".join(dict.fromkeys(f"“{text[each.start : each.end]}”" for each in quantities))
