import json

import pytest
from documents.stand_ins import Rewriter, translate, upper

icu = pytest.importorskip("icu", reason="PyICU is not installed")


def translated(text, **languages):
    return json.loads(translate(upper(**languages), json.dumps({"a": text}), "a.arb"))["a"]


def formatted(text, language, number):
    return icu.MessageFormat(text, icu.Locale(language)).format(["n"], [icu.Formattable(number)])


@pytest.mark.parametrize(
    "target", ["zh", "ja", "de", "fr", "pt", "ru", "pl", "cs", "ar", "he", "lv", "cy", "sl"]
)
def test_a_message_gets_the_categories_that_icu_has_for_the_target(target):
    source = "{n, plural, one {one cat} other {# cats}}"
    output = translated(source, target=target)
    labels = [word for word in output.split() if word.isalpha() and word.islower()]
    assert sorted(labels) == sorted(icu.PluralRules.forLocale(icu.Locale(target)).getKeywords())
    # No form that spells out "one" is shown for another number.
    assert [number for number in range(130) if "ONE" in formatted(output, target, number)] in ([], [1])
    assert translate(Rewriter(target=target), json.dumps([source]), "a.json") == json.dumps([source])


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("one{# cat} other{# cats}", "ru", "one{# CAT} few{# CATS} many{# CATS} other{# CATS}"),
        ("=1{a cat} other{# cats}", "de", "=1{A CAT} other{# CATS}"),
        ("=0{none} one{a cat} other{# cats}", "fr", "=0{NONE} one{A CAT} many{# CATS} other{# CATS}"),
        ("other{# cats} one{a cat} =0{none}", "zh", "other{# CATS} =0{NONE}"),
        ("one{a cat} other{# cats}", "qaa", "one{A CAT} other{# CATS}"),
    ],
)
def test_each_form_comes_from_the_one_that_fits(source, target, expected):
    assert translated(f"{{n, plural, {source}}}", target=target) == f"{{n, plural, {expected}}}"


def test_ordinals_and_a_source_with_one_form():
    ordinal = "{n, selectordinal, one {#st day} two {#nd day} few {#rd day} other {#th day}}"
    assert translated(ordinal) == "{n, selectordinal, other {#TH DAY}}"
    output = translated("{n, plural, other {# cats}}", source="zh", target="en")
    assert output == "{n, plural, one {# CATS} other {# CATS}}"
