import pytest
from babel import localedata
from documents.app_support import awkward_texts, numbered, run
from documents.stand_ins import Rewriter, segments_of, translate, upper, writing
from lxml import etree

from zhuyi.documents.formats.messages.qt import form_count
from zhuyi.documents.segments.draft import NoDocument
from zhuyi.text.languages import Language


def catalogue(*messages, language=""):
    tags = {False: "<message>", True: '<message numerus="yes">'}
    body = "".join(f"{tags['%n' in each]}{each}</message>\n" for each in messages)
    return f'<!DOCTYPE TS>\n<TS version="2.1"{language}><context><name>A</name>\n{body}</context></TS>'


def released(text, folder):
    """The translations that a program would load, by their sources."""
    (folder / "a.ts").write_bytes(text.encode())
    assert "Removed plural forms" not in run("lrelease", folder / "a.ts", "-qm", folder / "a.qm")
    run("lconvert", folder / "a.qm", "-o", folder / "b.ts")
    return {
        each.findtext("source"): [form.text for form in each.iter("numerusform")]
        or each.findtext("translation")
        for each in etree.parse(folder / "b.ts").iter("message")
    }


@pytest.mark.parametrize(("target", "tag", "count"), [("zh", "zh_CN", 1), ("ru", "ru", 3), ("tr", "tr", 1)])
def test_a_file_from_lupdate(target, tag, count, tmp_path):
    (tmp_path / "a.cpp").write_text(
        'void f() { QObject::tr("&Open"); QObject::tr("Copy %1 to %L2"); QObject::tr("%n file(s)", "", n); }'
    )
    run("lupdate", tmp_path / "a.cpp", "-ts", tmp_path / "app.ts")
    source = (tmp_path / "app.ts").read_text()
    assert segments_of(source, "a.ts") == ["Open", "Copy ⟦%1⟧ to ⟦%L2⟧", "⟦%n⟧ file(s)"]
    output = translate(upper(target=target), source, "a.ts")
    assert f'language="{tag}' in output
    assert output.count('type="unfinished"') == 3
    assert released(output, tmp_path) == {
        "&Open": "&OPEN",
        "Copy %1 to %L2": "COPY %1 TO %L2",
        "%n file(s)": ["%n FILE(S)"] * count,
    }


def test_peoples_work_and_old_messages_stay():
    kept = [
        "<source>One</source><translation>Eins</translation>",
        '<source>Two</source><translation type="unfinished">Zwei</translation>',
        '<source>Old</source><translation type="vanished"/>',
    ]
    half = '<source>%n cats</source><translation type="unfinished">'
    half += "<numerusform>Katze</numerusform>{}</translation>"
    source = catalogue(*kept, half.format("<numerusform/>"), language=' language="de_DE"')
    expected = catalogue(
        *kept, half.format("<numerusform>%n CATS</numerusform>"), language=' language="de_DE"'
    )
    assert translate(upper(), source, "a.ts") == expected


def test_the_source_languages_own_file_is_translated_from_its_translations(tmp_path):
    forms = "<numerusform>%n cat</numerusform><numerusform>%n cats</numerusform>"
    source = catalogue(
        f"<source>%n cat(s)</source><translation>{forms}</translation>", language=' language="en"'
    )
    assert released(translate(upper(target="pl"), source, "a.ts"), tmp_path) == {
        "%n cat(s)": ["%n CAT", "%n CATS", "%n CATS"]
    }


def test_the_models_text_stays_text(tmp_path):
    words = numbered(awkward_texts())
    source = catalogue(*(f"<source>{text}</source>" for text in words))
    assert released(translate(Rewriter(words.get), source, "a.ts"), tmp_path) == words
    assert "％2" in translate(writing("a %2"), catalogue("<source>Hi %1</source>"), "a.ts")


def test_designers_rich_text():
    page = (
        '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.0//EN"><html><head><style type="text/css">\n'
        "p, li { white-space: pre-wrap; }\n</style></head><body><p>Hi <b>you</b></p></body></html>"
    )
    assert segments_of(catalogue(f"<source><![CDATA[{page}]]></source>"), "a.ts") == ["Hi ‹you›"]


def test_forms_are_counted_as_qt_counts_them(tmp_path):
    codes = [code for code in localedata.locale_identifiers() if len(code) == 2]
    for code in codes:
        (tmp_path / f"{code}.ts").write_text(catalogue(language=f' language="{code}"'))
    (tmp_path / "a.cpp").write_text('void f() { QObject::tr("%n", "", n); }')
    run("lupdate", tmp_path / "a.cpp", "-ts", *tmp_path.glob("*.ts"))
    for code in codes:
        path = tmp_path / f"{code}.ts"
        if path.read_text().count("<numerusform") != form_count(Language(code)):
            assert "Plural-Forms" not in run("lconvert", path, "-of", "po"), code  # Qt has no rule for it


@pytest.mark.parametrize("text", ['export const a: string = "<TS>";', "G@\x00\x10\x00"])
def test_typescript_and_video_are_refused(text):
    with pytest.raises(NoDocument, match=r"TypeScript.*\.json"):
        translate(upper(), text, "a.ts")
