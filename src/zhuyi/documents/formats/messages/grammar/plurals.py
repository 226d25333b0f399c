"""Giving a plural message the forms that the target language has. The rules are CLDR's, through Babel."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import regex
from babel import Locale, localedata

from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate, spell
from zhuyi.text.languages import Language

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_NUMBERS = (1, 0, *range(2, 200))  # the first that falls in a category stands for it
_PLACEHOLDER_SIGN = re.compile("[%{#\ufffe]")


class Form(NamedTuple):
    """One form of a plural message, and where it lies in the source with its label."""

    label: str  # a category, or an exact number such as =0
    text: str
    start: int
    end: int
    translate: Callable[[str], Piece]  # all from start to end, under the label that it is given


@cache
def numbers_by_category(language: Language | None, ordinal: bool = False) -> dict[str, list[int]]:
    """Each category with its small whole numbers, of which one for fractions has none. Empty if unknown."""
    names = [f"{language.code}_{language.region}", language.code] if language else []
    if not (name := next(filter(localedata.exists, names), "")):
        return {}
    locale = Locale.parse(name)
    rule = locale.ordinal_form if ordinal else locale.plural_form
    return {
        category: [number for number in _NUMBERS if rule(number) == category]
        for category in CATEGORIES
        if category in rule.tags or category == "other"
    }


def omits_count(text: str, plural: str) -> bool:
    """As "One file" does beside "%d files", so that it can't serve for 21."""
    return len(_PLACEHOLDER_SIGN.findall(text)) < len(_PLACEHOLDER_SIGN.findall(plural))


def mentions_count(text: str) -> bool:
    return bool(re.search(r"(?i)[{%<][ .]*(?:plural|smart_)?count\b", text))


def target_forms(
    texts: Mapping[str, str], draft: Draft, *, ordinal: bool = False, keep: Collection[str] = ()
) -> dict[str, str]:
    """The labels that the translation needs, each with the label of the form to translate it from.

    `keep` are categories that stay though the target lacks them, as `zero` does where it means exactly 0.
    """
    wanted = numbers_by_category(draft.translator.target, ordinal)
    if not wanted or "other" not in texts:
        return {label: label for label in texts}
    exact = {int(found[1]): label for label in texts if (found := re.fullmatch(r"=?(\d{1,9})", label))}
    if "zero" in texts and ("zero" in keep or "zero" in wanted):
        exact.setdefault(0, "zero")
    own = numbers_by_category(draft.translator.source, ordinal) or wanted
    label_of = {number: label for label in own if label in texts for number in own[label]} | exact
    sources = {label: label for label in texts if label not in CATEGORIES or label in keep}
    for category, numbers in wanted.items():
        left = [number for number in numbers if exact.get(number, category) == category]
        if numbers and not left and category not in texts:
            continue
        source = label_of.get(numbers[0], "other") if numbers and category != "other" else "other"
        serves_others = any(label_of.get(number, "other") != source for number in left)
        if category in texts and not left:
            source = category
        elif serves_others and omits_count(texts[source], texts["other"]):
            source = "other"
        sources[category] = source
        if left and source == "other" != category:
            message = (
                f"some plural forms of {draft.translator.target} copy the general one; check their grammar"
            )
            draft.warn("plural", message)
    return sources


def plural_edits(
    text: str,
    forms: Sequence[Form],
    draft: Draft,
    *,
    comma: str = "",
    gap: str = "",
    ordinal: bool = False,
    keep: Collection[str] = (),
) -> list[Edit]:
    """Translate `forms`, add those that the target needs, and take out those that it has no use for.

    After a new form come `comma` and `gap`, which is by default the white space before its neighbour.
    """
    by_label = {form.label: form for form in forms}
    if len(by_label) < len(forms):
        return unchanged_forms(forms)
    sources = target_forms({form.label: form.text for form in forms}, draft, ordinal=ordinal, keep=keep)
    kept = [form for form in forms if form.label in sources]
    added = [label for label in CATEGORIES if label in sources and label not in by_label]
    between = r"\s*,?\s*" if comma else r"\s*"
    have_own_lines = not comma and all(_before(r"[\r\n][ \t]*", text, form.start) for form in forms)
    edits: list[Edit] = []
    for form in forms:
        if form.label in sources:
            earlier = CATEGORIES[: CATEGORIES.index(form.label)] if form.label in CATEGORIES else ()
            labels = [*(label for label in added if label in earlier), form.label]
            added = [label for label in added if label not in earlier]
            separator = comma + (gap or _before(r"(?:\r\n?|\n)?[ \t]*", text, form.start))
            pieces = [
                each for label in labels for each in (separator, by_label[sources[label]].translate(label))
            ]
            edits.append((form.start, form.end, concatenate(pieces[1:])))
        elif form.start < kept[-1].start and not have_own_lines:
            after = re.compile(between).match(text, form.end)
            edits.append((form.start, after.end() if after else form.end, ""))
        else:
            edits.append((form.start - len(_before(between, text, form.start)), form.end, ""))
    return [once_changed(edit, text, draft) for edit in edits]


def unchanged_forms(forms: Sequence[Form]) -> list[Edit]:
    """Translate each form under its own label."""
    return [(form.start, form.end, form.translate(form.label)) for form in forms]


def once_changed(edit: Edit, text: str, draft: Draft) -> Edit:
    """An edit that is made only if something in the file was translated."""
    start, end, piece = edit
    return start, end, lambda: spell(piece) if draft.changed else text[start:end]


def _before(pattern: str, text: str, position: int) -> str:
    found = regex.compile(f"(?r){pattern}").match(text, 0, position)
    return found[0] if found else ""
