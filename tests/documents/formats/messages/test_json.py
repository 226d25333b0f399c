import json

import pytest
from documents.stand_ins import (
    HOSTILE,
    Rewriter,
    Shuffler,
    segments_of,
    translate,
    upper,
    warnings_of,
    writing,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.errors import ZhuyiError


def translated(translator, tree, name="a.json"):
    return json.loads(translate(translator, json.dumps(tree), name))


def test_only_values_change():
    source = '{\r\n\t"menu" : {"open":"%s", "n": 1.50},  // a "remark"\r\n "list": ["%s", null,],\r\n}'
    assert translate(upper(), source % ("Open \\u00e9", "two"), "a.json") == source % ("OPEN É", "TWO")


def test_notes_for_the_translator_stay():
    def chrome(text):
        return {
            "hi": {"message": text, "description": "greeting", "placeholders": {"who": {"content": "$1"}}}
        }

    assert translated(upper(), chrome("Hello $who$")) == chrome("HELLO $who$")
    arb = {"@@locale": "en", "hi": "Hello", "@hi": {"description": "greeting"}}
    assert translated(upper(), arb, "a.arb") == arb | {"@@locale": "de", "hi": "HELLO"}


def test_a_description_is_prose_in_other_files():
    tree = {"title": "Shop", "error": {"message": "Oops", "description": "Try again"}}
    assert translated(upper(), tree)["error"] == {"message": "OOPS", "description": "TRY AGAIN"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "You have {n, plural, offset:1 =0 {no mail} one {one} other {# new {kind} letters}} today.",
            "YOU HAVE {n, plural, offset:1 =0 {NO MAIL} one {ONE} other {# NEW {kind} LETTERS}} TODAY.",
        ),
        (
            "{g, select, male {He has {n, plural, one {a cat} other {# cats}}} other {It''s '{'odd'}'}}",
            "{g, select, male {HE HAS {n, plural, one {A CAT} other {# CATS}}} other {IT'S '{'ODD'}'}}",
        ),
        (
            "Hi {{user.name}}, see $t(app.name) on {d, date, short}",
            "HI {{user.name}}, SEE $t(app.name) ON {d, date, short}",
        ),
        (
            'Read <a href="{url}">the terms</a> &amp; <1>sign</1>',
            'READ <a href="{url}">THE TERMS</a> &amp; <1>SIGN</1>',
        ),
        ("no apples | one apple | {n} apples", "NO APPLES | ONE APPLE | {n} APPLES"),
        ("\nFirst line\nsecond <file>\n", "\nFIRST LINE\nSECOND <file>\n"),
    ],
)
def test_message_syntax_stays(source, expected):
    assert translated(upper(), [source]) == [expected]
    assert translated(Rewriter(), [source]) == [source]


def test_tags_in_a_message_are_marks():
    assert segments_of('["Turn <b>the lamp</b> off, {name}."]', "a.json") == [
        "Turn ‹the lamp› off, ⟦{name}⟧."
    ]


def test_unnumbered_placeholders_keep_their_order():
    source = '{\n"a": "%s has %d"}'
    assert translate(Shuffler(), source, "a.json") == source.replace("has", "HAS")
    assert warnings_of(Shuffler(), source, "a.json") == [("placeholder-order", 2)]


def test_model_output_cannot_break_a_message():
    assert translated(writing("l'"), ["the {x}"]) == ["l’{x}"]
    assert translated(writing("} # {", target="zh"), ["{n, plural, other {a}}"]) == [
        "{n, plural, other {'}' '#' '{'}}"
    ]
    assert translated(writing("<script>"), ["<b>a</b>"]) == ["<b>&lt;script&gt;</b>"]
    for hostile in HOSTILE:
        assert translated(writing(hostile), {"key": "text"}) == {"key": hostile}


def test_faults_are_named():
    assert warnings_of(upper(), '["{n, plural, one {a cat"]', "a.json") == [("malformed", 1)]
    with pytest.raises(ZhuyiError, match=r"a\.json, line 2: not valid JSON"):
        translate(upper(), '{"a": "b"\n "c": "d"}', "a.json")
    for deep in ("[" * 100_000, json.dumps(["{a, select, other {" * 500 + "}}" * 500])):
        with pytest.raises(ZhuyiError, match="nested more than"):
            translate(upper(), deep, "a.json")


TREES = st.recursive(
    st.none() | st.integers() | st.text() | st.text("ab {}<>/%s'\n\"\\:,"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def shape(tree):
    if isinstance(tree, dict):
        return {key: shape(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return list(map(shape, tree))
    return "" if isinstance(tree, str) else tree


@settings(derandomize=True, deadline=None, max_examples=100)
@given(TREES, st.booleans(), st.sampled_from([None, 2]))
def test_any_file_keeps_its_shape(tree, ascii_only, indent):
    source = json.dumps([tree], ensure_ascii=ascii_only, indent=indent)
    assert translate(Rewriter(), source, "a.json") == source
    assert shape(json.loads(translate(Shuffler(seed=0), source, "a.json"))) == shape([tree])


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        ("$1 has $2 books for $3.50", ["⟦$1⟧ has ⟦$2⟧ books for $3.50"]),
        ("The :attribute is due at 10:am", ["The ⟦:attribute⟧ is due at 10:am"]),
        ("Read <1>it</1> or <link>go home</link>.", ["Read ‹it› or ‹go home›."]),
        ("Usage: ls [OPTION]... now", ["Usage: ls ⟦[OPTION]...⟧ now"]),
        ("%b %e %Y, %H:%M", []),
        ("MMM D, YYYY h:mm A", []),
        ("dd/MM/yyyy", []),
        ("rtl", []),
        ("Do a", ["Do a"]),
    ],
)
def test_what_a_program_reads_is_kept_from_the_model(text, segments):
    assert segments_of(json.dumps([text]), "a.json") == segments


def test_a_declared_locale_becomes_the_target():
    tree = {"locale": "en-US", "language": "Language"}
    assert translated(upper(target="zh-Hant"), tree) == {"locale": "zh-Hant", "language": "LANGUAGE"}


def test_one_odd_entry_does_not_expose_the_notes_of_the_others():
    def chrome(text):
        return {f"key{n}": {"message": text, "description": "note"} for n in range(5)}

    odd = {"odd": {"description": "note"}}
    assert translated(upper(), chrome("one") | odd) == chrome("ONE") | odd


def test_i18next_gains_the_forms_of_the_target():
    tree = {"cat_one": "a cat", "cat_other": "{{count}} cats", "step_one": "go", "kind_other": "other"}
    expected = {key: text.upper().replace("COUNT", "count") for key, text in tree.items()}
    assert translated(upper(target="zh"), tree) == expected
    forms = dict.fromkeys(["cat_one", "cat_few", "cat_many"], "{{count}} CATS")
    assert translated(upper(target="ru"), [tree, tree]) == [expected | forms] * 2
