import re

import pytest
from documents.stand_ins import HOSTILE, Rewriter, Shuffler, pairs_in, segments_of, translate, upper, writing
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from zhuyi.documents import translate_bytes, translate_file
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording

MACHINE = ' state="needs-review-translation" state-qualifier="mt-suggestion"'


def version_1(*units):
    body = "".join(f"\n  <trans-unit id='{index}'>{unit}</trans-unit>" for index, unit in enumerate(units))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!-- <a> -->\n'
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file original="a" source-language="en"><body>{body}\n</body></file></xliff>\n'
    )


def version_2(*units):
    body = "".join(
        f"\n<unit id='u{index}'><segment>{unit}</segment></unit>" for index, unit in enumerate(units)
    )
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">'
        f'<file id="f">{body}</file></xliff>'
    )


def targets(text):
    return re.findall(r"<target[^>]*(?<!/)>(.*?)</target>", text, re.DOTALL)


def test_only_targets_and_the_language_are_added():
    source = version_1(
        "\n   <source>Hello</source>%s\n   <note>a note</note>", "<source>a</source><target>b</target>"
    )
    expected = (source % f"\n   <target{MACHINE}>HELLO</target>").replace(
        '"en">', '"en" target-language="de">'
    )
    assert translate(upper(), source % "", "a.xlf") == expected


def test_version_2_marks_the_segment():
    output = translate(upper(), version_2("<source>Hello</source><target/>"), "a.xlf")
    assert 'trgLang="de"' in output
    assert (
        '<segment state="translated" subState="zhuyi:mt"><source>Hello</source><target>HELLO</target>'
        in output
    )


@pytest.mark.parametrize(
    ("wrap", "content", "segments"),
    [
        (
            version_1,
            'Turn <g id="1">the lamp</g> off<x id="2" ctype="lb"/> now',
            ["Turn ‹the lamp› off⟦⟧ now"],
        ),
        (
            version_1,
            'A <bpt id="1">&lt;b></bpt>red<ept id="1">&lt;/b></ept> <ph id="2">%s</ph>',
            ["A ‹red› ⟦%s⟧"],
        ),
        (
            version_1,
            'Ask <mrk mtype="protected">Acme</mrk> <x id="I" equiv-text="{{n}}"/>',
            ["Ask ⟦Acme⟧ ⟦{{n}}⟧"],
        ),
        (version_1, 'A <x id="START_BOLD_TEXT"/>red<x id="CLOSE_BOLD_TEXT"/> lamp', ["A ‹red› lamp"]),
        (version_1, "<![CDATA[<p>A <b>red</b> lamp</p>]]>", ["A ‹red› lamp"]),
        (version_2, "A sentence\n     that is wrapped", ["A sentence that is wrapped"]),
        (
            version_2,
            'A <pc id="1">red</pc> <sc id="2"/>lamp<ec startRef="2"/> <ph id="3"/>',
            ["A ‹red› ‹lamp› ⟦{3}⟧"],
        ),
    ],
)
def test_inline_codes(wrap, content, segments):
    source = wrap(f"<source>{content}</source>")
    assert segments_of(source, "a.xlf") == segments


def test_a_segmented_source_gives_a_segmented_target(tmp_path):
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    source = version_1(f"<source>One. Two.</source><seg-source>{marks.format('One.', 'Two.')}</seg-source>")
    output = translate(Shuffler(), source, "a.xlf")
    assert f"</seg-source><target{MACHINE}>{marks.format('ONE.', 'TWO.')}</target>" in output
    reviewed = pairs_in(tmp_path / "a.xlf", output.replace(MACHINE, "").encode())
    assert reviewed == [("One.", "ONE."), ("Two.", "TWO.")]


def test_a_target_that_only_copies_the_source_is_translated():
    source = version_1(
        '<source>Hi</source><target state="new">Hi</target>', "<source>Ok</source><target>Ok</target>"
    )
    assert targets(translate(upper(), source, "a.xlf")) == ["HI", "Ok"]


@pytest.mark.parametrize("hostile", [*HOSTILE, "a\x00\x0bb"])
def test_model_output_stays_text(hostile):
    output = translate(
        writing(hostile), version_1("<source>a</source>", '<source><x id="1"/>a</source>'), "a.xlf"
    )
    written = ["".join(target.itertext()) for target in etree.fromstring(output.encode()).iter("{*}target")]
    assert written == [re.sub("[\x00\x0b]", " ", hostile)] * 2


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_the_declared_encoding_stays_true(encoding):
    data = version_1("<source>café</source>").replace("UTF-8", encoding).encode(encoding)
    output, _ = translate_bytes(writing("咖啡"), data, "a.xlf")
    assert etree.fromstring(output).findtext(".//{*}target") == "咖啡"


@pytest.mark.parametrize("wrap", [version_1, version_2])
def test_a_rerun_keeps_peoples_work(tmp_path, wrap):
    source, output = tmp_path / "a.xlf", tmp_path / "de.xlf"
    source.write_text(wrap("<source>One</source>", "<source>Two</source>"), encoding="utf-8")
    translate_file(upper(), source, output)
    first = output.read_text(encoding="utf-8")
    with recording() as notes, pytest.raises(ZhuyiError, match="holds no pairs"):
        pairs_in(output)
    assert notes == [f"{output}: skipped 2 fuzzy."]
    translate_file(writing("never"), source, output)
    assert output.read_text(encoding="utf-8") == first

    edited = re.sub(f'{MACHINE}| state="translated" subState="zhuyi:mt"', ' state="final"', first)
    output.write_text(edited.replace("ONE", "Eins").replace("TWO", "Zwei"), encoding="utf-8")
    source.write_text(wrap("<source>New</source>", "<source>One</source>"), encoding="utf-8")
    result = translate_file(upper(), source, output)
    assert targets(output.read_text(encoding="utf-8")) == ["NEW", "Eins"]
    assert pairs_in(output) == [("One", "Eins")]
    assert [(warning.kind, "Zwei" in warning.message) for warning in result.warnings] == [("dropped", True)]


@pytest.mark.parametrize(
    ("wrap", "old", "new"),
    [
        (version_1, "</target>", "</target><note>checked</note>"),
        (version_2, "<segment", "<notes><note>checked</note></notes><segment"),
    ],
)
def test_a_rerun_keeps_peoples_notes(tmp_path, wrap, old, new):
    source, output = tmp_path / "a.xlf", tmp_path / "de.xlf"
    source.write_bytes(wrap("<source>One</source>").encode())
    edited = translate(upper(), wrap("<source>One</source>"), "a.xlf").replace(old, new).encode()
    output.write_bytes(edited)
    translate_file(upper(), source, output)
    assert output.read_bytes() == edited


@pytest.mark.parametrize(("name", "added"), [("en-xx.xlf", 4), ("ex.9.5.xlf", 6)])
def test_real_files(shared, name, added):
    source = (shared / "formats" / name).read_bytes().decode()
    output = translate(Rewriter(), source, name)
    assert len(list(filter(None, targets(output)))) == len(list(filter(None, targets(source)))) + added
    ours = r'\s*<target.*?</target>| (state|subState|trgLang|target-language|approved)="[^"]*"'
    assert re.sub(ours, "", output, flags=re.DOTALL) == re.sub(ours, "", source, flags=re.DOTALL)
    assert translate(upper(), output, name) == output


def test_entities_and_other_xml_are_refused():
    with pytest.raises(ZhuyiError, match="entities are never expanded"):
        translate(upper(), '<!DOCTYPE xliff [<!ENTITY a "b">]>' + version_2("<source>&a;</source>"), "a.xlf")
    with pytest.raises(ZhuyiError, match="not XLIFF"):
        translate(upper(), "<tmx/>", "a.xlf")


CONTENT = st.recursive(
    st.sampled_from(
        ["red ", "&amp;", "\n", '<x id="1"/>', '<bx id="2"/>', '<ex id="2"/>', '<ph id="3">&lt;</ph>']
    ),
    lambda inner: st.tuples(
        st.sampled_from(["<g id='4'>%s</g>", "<mrk mtype='seg'>%s</mrk>"]), st.lists(inner, max_size=4)
    ).map(lambda element: element[0] % "".join(element[1])),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(CONTENT, max_size=4).map("".join), st.integers(0, 99))
def test_codes_survive_any_word_order(content, seed):
    source = version_1(f"<source>A {content}</source>")
    assert targets(translate(Rewriter(), source, "a.xlf")) == [f"A {content}"]
    root = etree.fromstring(translate(Shuffler(seed=seed), source, "a.xlf").encode())
    codes = [
        sorted(code.tag for code in side.iterdescendants()) for side in root.iter("{*}source", "{*}target")
    ]
    assert codes[0] == codes[1]


@pytest.mark.parametrize(
    ("wrap", "content"),
    [
        (version_1, '{VAR_PLURAL, plural, =0 {«no books»} other {<x id="INTERPOLATION"/> «books»}}'),
        (
            version_2,
            '{VAR_PLURAL, plural, =1 {«a book»} other {<ph id="0" disp="{{ n }}"/> «books» &amp; «maps»}}',
        ),
        (
            version_2,
            '«See» <pc id="1">{g, select, a {{n, plural, other {# <pc id="2">«new»</pc> «ones»}}}}</pc>',
        ),
        (
            version_1,
            '{g, select, a {<x id="START_TAG_B"/>«he»<x id="CLOSE_TAG_B"/> «left»} other {<x id="I"/>}}',
        ),
        (version_1, '{0} «No books»|[1,*] <ph id="1">{n} | x</ph> «books»'),
    ],
)
def test_the_branches_of_a_message_with_codes_are_translated(wrap, content):
    source = wrap(f"<source>{re.sub('[«»]', '', content)}</source>")
    expected = re.sub("«(.*?)»", lambda words: words[1].upper(), content)
    assert targets(translate(upper(target="zh"), source, "a.xlf")) == [expected]
    assert not any(re.search("[\ufffe|]", re.sub("⟦.*?⟧", "", each)) for each in segments_of(source, "a.xlf"))


def test_a_code_moves_only_within_its_branch():
    source = version_1('<source>{n, plural, one {a <x id="1"/>} other {<x id="2"/> b}}</source>')
    assert targets(translate(Shuffler(), source, "a.xlf")) == [
        '{n, plural, one {<x id="1"/>A } other { B<x id="2"/>}}'
    ]


def test_a_pair_that_leaves_its_branch_stays_well_formed():
    source = version_1('<source>So {n, select, other {a <g id="1">b}} c</g> d</source>')
    etree.fromstring(translate(Shuffler(), source, "a.xlf").encode())


def test_an_added_plural_form_has_codes_of_its_own():
    source = version_2('<source>{n, plural, =0 {none} other {<ph id="0" equiv="N"/> books}}</source>')
    root = etree.fromstring(translate(upper(target="ru"), source, "a.xlf").encode())
    codes = root.findall(".//{*}target/{*}ph")
    assert [code.get("equiv") for code in codes] == ["N"] * 4
    assert len({code.get("id") for code in codes}) == 4


def trados(*segments):
    """A paragraph, from each segment's source, target and state."""
    sides = [
        " ".join(f'<mrk mtype="seg" mid="{mid}">{row[side]}</mrk>' for mid, row in enumerate(segments))
        for side in (0, 1)
    ]
    states = "".join(f'<sdl:seg id="{mid}"{row[2]}/>' for mid, row in enumerate(segments))
    return version_1(
        f"<source>{' '.join(row[0] for row in segments)}</source><seg-source>{sides[0]}</seg-source>"
        f"<target>{sides[1]}</target><sdl:seg-defs>{states}</sdl:seg-defs>"
    ).replace('"en"', '"en" target-language="de-DE" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"')


DRAFT = ' conf="Draft" origin="mt" origin-system="Zhuyi"'


def test_trados_segments_are_filled_one_by_one():
    done, locked = ("One.", "Eins.", ' conf="Translated" origin="tm"'), ("Two.", "", ' locked="true"')
    bold = 'A <g id="5">red</g> lamp.'
    source = trados(done, locked, (bold, "", ""), ("Four.", "Four.", ' conf="Draft" origin="source"'))
    expected = trados(done, locked, (bold, 'A <g id="5">RED</g> LAMP.', DRAFT), ("Four.", "FOUR.", DRAFT))
    assert translate(upper(), source, "a.sdlxliff") == expected
    assert translate(writing("never"), expected, "a.sdlxliff") == expected


def test_a_trados_unit_with_no_target_gets_one():
    source = re.sub("<target>.*</target>", "", trados(("One.", "", ""), ("Two.", "", "")))
    assert translate(upper(), source, "a.sdlxliff") == trados(
        ("One.", "ONE.", DRAFT), ("Two.", "TWO.", DRAFT)
    )


def test_a_rerun_keeps_what_was_confirmed_in_trados(tmp_path):
    source, output = tmp_path / "a.sdlxliff", tmp_path / "de.sdlxliff"
    confirmed = ("One.", "Eins.", ' conf="Translated" origin="interactive"')
    source.write_text(trados(("One.", "", ""), ("Two.", "", "")))
    output.write_text(trados(confirmed, ("Two.", "", "")))
    translate_file(upper(), source, output)
    assert output.read_text() == trados(confirmed, ("Two.", "TWO.", DRAFT))
    comment = '<mrk mtype="x-sdl-comment" sdl:cid="c-17">Eins.</mrk>'
    output.write_text(output.read_text().replace("Eins.", comment))
    with pytest.raises(ZhuyiError, match="has comments"):
        translate_file(upper(), source, output)


def test_memoq_units_get_its_own_status(tmp_path):
    def memoq(status, target):
        code = '<ph id="1">&lt;mq:rxt displaytext="{n}" val="{n}" /&gt;</ph>'
        text = version_1(
            f'<source>Hi {code}</source><target xml:space="preserve">{target and target + code}</target>',
            "<source>Locked</source><target/>",
        )
        text = text.replace("id='0'", f"id='0' mq:status='{status}'").replace("'1'", "'1' mq:locked='locked'")
        return text.replace('"en"', '"en" target-language="de"').replace(
            "<xliff", '<xliff xmlns:mq="MQXliff"'
        )

    source, output, translator = tmp_path / "a.mqxliff", tmp_path / "de.mqxliff", upper()
    source.write_text(memoq("NotStarted", ""))
    translate_file(translator, source, output)
    assert output.read_text() == memoq("MachineTranslated", "HI ")
    assert translator.texts == ["Hi {n}"]
    output.write_text(memoq("ManuallyConfirmed", "Hallo "))
    translate_file(translator, source, output)
    assert output.read_text() == memoq("ManuallyConfirmed", "Hallo ")
