import gettext
import shutil
import subprocess

import polib
import pytest
from documents.stand_ins import HOSTILE, Rewriter, Shuffler, pairs_in, segments_of, translate, upper, writing
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.documents import translate_bytes, translate_file
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording

TEMPLATE = r"""# A title.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: demo 1.0\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. a verb
#: main.c:1
msgctxt "menu"
msgid "&Open..."
msgstr ""

#: main.c:2
#, c-format
msgid "%s has %d files, 5%% done\n"
msgstr ""

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#, python-format
msgid "Copy %s to line %d"
msgstr ""

#, python-brace-format
msgid "Hello {name}, use {{braces}}"
msgstr ""

msgid ""
"\n"
"This is a long sentence that the programmer has\n"
"wrapped by hand.\n"
"  -a, --all    show \"everything\"\n"
msgstr ""
"""


def entries(text):
    return {entry.msgid: entry for entry in polib.pofile(text)}


@pytest.fixture
def msgfmt(tmp_path):
    """Compiles a catalogue with every check on, fuzzy entries included."""
    if not shutil.which("msgfmt"):
        pytest.skip("msgfmt is not installed")

    def compile_catalogue(data):
        (tmp_path / "check.po").write_bytes(data)
        command = ["msgfmt", "-c", "--use-fuzzy", "-o", "check.mo", "check.po"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        assert run.returncode == 0, run.stderr.decode(errors="replace")
        return tmp_path / "check.mo"

    return compile_catalogue


def test_a_template_becomes_a_catalogue():
    output = translate(upper(target="zh"), TEMPLATE, "a.pot")
    catalogue = polib.pofile(output)
    assert catalogue.metadata["Language"] == "zh_CN"
    assert catalogue.metadata["Plural-Forms"] == "nplurals=1; plural=0;"
    assert all(entry.fuzzy for entry in catalogue)
    assert '#. a verb\n#: main.c:1\n#, fuzzy\nmsgctxt "menu"\nmsgid "&Open..."\nmsgstr "&OPEN..."\n' in output
    assert [entry.msgstr or entry.msgstr_plural for entry in catalogue][1:] == [
        "%s HAS %d FILES, 5%% DONE\n",
        {0: "%d FILES"},
        "COPY %s TO LINE %d",
        "HELLO {name}, USE {{BRACES}}",
        "\nTHIS IS A LONG SENTENCE THAT THE PROGRAMMER HAS\nWRAPPED BY HAND.\n"
        '  -a, --all    SHOW "EVERYTHING"\n',
    ]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("de", {1: "ONE FILE", 21: "%d FILES"}),
        ("ru", {21: "%d FILES"}),
        ("ar", {0: "%d FILES", 1: "ONE FILE"}),
    ],
)
def test_plural_forms_are_the_targets(msgfmt, target, expected):
    with msgfmt(translate(upper(target=target), TEMPLATE, "a.pot").encode()).open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    assert {count: compiled.ngettext("One file", "%d files", count) for count in expected} == expected


@pytest.mark.parametrize(
    "translator", [Shuffler(), Shuffler(seed=1), writing("\n100% {\n", target="ja"), *map(writing, HOSTILE)]
)
def test_msgfmt_accepts_whatever_the_model_writes(msgfmt, translator):
    output, _ = translate_bytes(translator, TEMPLATE.encode("utf-8-sig"), "a.pot")
    assert len(polib.mofile(str(msgfmt(output)))) == 6


def test_reordered_directives_are_numbered():
    output = entries(translate(Shuffler(), TEMPLATE, "a.pot"))
    assert output["%s has %d files, 5%% done\n"].msgstr == " FILES, 5%% DONE%2$d HAS %1$s\n"


def test_a_shortcut_key_follows_chinese_custom():
    translator = writing("打开…", target="zh")
    assert entries(translate(translator, TEMPLATE, "a.pot"))["&Open..."].msgstr == "打开(&O)…"
    assert "Open..." in translator.texts


def test_the_source_languages_own_catalogue_is_translated():
    source = 'msgid ""\nmsgstr "Language: en\\n"\n\nmsgid "menu.open"\nmsgstr "Open it"\n'
    assert entries(translate(upper(), source, "en.po"))["menu.open"].msgstr == "OPEN IT"


def test_a_narrow_charset_gives_way(msgfmt):
    source = TEMPLATE.replace("CHARSET", "ISO-8859-1").replace("A title", "Café").encode("latin-1")
    for word, encoding in (("grün", "iso8859-1"), ("绿色", "utf-8")):
        output, result = translate_bytes(writing(word), source, "a.po")
        assert result.encoding == encoding
        assert "Café" in output.decode(encoding)
        assert polib.mofile(str(msgfmt(output))).find("One file").msgstr_plural[0] == word


def test_a_rerun_keeps_peoples_work(tmp_path, msgfmt):
    template, output = tmp_path / "a.pot", tmp_path / "de.po"
    template.write_text(TEMPLATE, encoding="utf-8")
    translate_file(upper(), template, output)
    first = output.read_bytes()
    assert translate_file(writing("never"), template, output).translated == 0
    assert output.read_bytes() == first

    edited = polib.pofile(str(output))
    edited.metadata["Language-Team"] = "German"
    for msgid, msgstr in (("&Open...", "Ö&ffnen…"), ("Copy %s to line %d", "%s in Zeile %d")):
        entry = edited.find(msgid)
        entry.msgstr, entry.fuzzy, entry.tcomment = msgstr, False, "checked"
    edited.save()
    template.write_text(TEMPLATE.replace("Copy", "Move").replace("main.c:1", "main.c:9"), encoding="utf-8")
    result = translate_file(upper(), template, output, overwrite=True)
    assert (result.translated, result.kept) == (1, 5)
    merged = polib.pofile(str(output))
    kept = merged.find("&Open...")
    assert (kept.msgstr, kept.fuzzy, kept.tcomment) == ("Ö&ffnen…", False, "checked")
    assert kept.occurrences == [("main.c", "9")]
    assert merged.metadata["Language-Team"] == "German"
    assert [entry.msgstr for entry in merged.obsolete_entries()] == ["%s in Zeile %d"]
    msgfmt(output.read_bytes())

    template.write_text(TEMPLATE, encoding="utf-8")
    assert translate_file(upper(), template, output).translated == 0
    assert polib.pofile(str(output)).find("Copy %s to line %d").msgstr == "%s in Zeile %d"
    msgfmt(output.read_bytes())


def test_another_languages_catalogue_is_not_merged_into(tmp_path):
    template, output = tmp_path / "a.pot", tmp_path / "de.po"
    template.write_text(TEMPLATE, encoding="utf-8")
    translate_file(upper(), template, output)
    with pytest.raises(ZhuyiError, match=r"into de, not fr.*--overwrite"):
        translate_file(upper(target="fr"), template, output)
    assert translate_file(upper(target="fr"), template, output, overwrite=True).kept == 0


@pytest.mark.parametrize("name", ["af-pootle.po", "test_utf8.po"])
def test_real_catalogues(shared, msgfmt, name):
    path = shared / "formats" / name
    output, _ = translate_bytes(Rewriter(), path.read_bytes(), name)
    before, after = polib.pofile(str(path)), polib.pofile(output.decode())
    assert [entry.msgid for entry in after] == [entry.msgid for entry in before]
    assert after.translated_entries() == before.translated_entries()
    assert len(after.fuzzy_entries()) == len(before.fuzzy_entries() + before.untranslated_entries())
    if not before.untranslated_entries():
        assert output == path.read_bytes()
    msgfmt(output)


def test_pairs_are_the_same_from_po_and_mo(shared, msgfmt, tmp_path):
    data = (shared / "formats" / "test_utf8.po").read_bytes()
    languages = "en", "es"
    pairs = pairs_in(tmp_path / "a.po", data, languages)
    assert sorted(pairs) == sorted(pairs_in(msgfmt(data), languages=languages))


def test_a_template_round_trips():
    assert segments_of(TEMPLATE, "a.pot")


def test_machine_output_is_not_read_as_a_corpus(tmp_path):
    output = translate(upper(), TEMPLATE, "a.pot").encode()
    with recording() as notes, pytest.raises(ZhuyiError, match="holds no pairs"):
        pairs_in(tmp_path / "a.po", output)
    assert notes == [f"{tmp_path / 'a.po'}: skipped 6 fuzzy."]
    with pytest.raises(ZhuyiError, match=r"marked as de\."):
        pairs_in(tmp_path / "a.po", languages=("en", "fr"))


@pytest.mark.parametrize("text", ['msgid "a"\nmsgstr "b', '\nmsgid "a"\n', "\nplain text"])
def test_faults_are_named_with_their_line(text):
    with pytest.raises(ZhuyiError, match=r"a\.po, line 2"):
        translate(upper(), text, "a.po")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('ab 中"\\\n\t%<>{}&', min_size=1), min_size=1, max_size=4, unique=True))
def test_any_message_round_trips(msgids):
    template = polib.POFile()
    template.extend(polib.POEntry(msgid=msgid) for msgid in msgids)
    segments_of(str(template), "a.pot")
    output = translate(Rewriter(), str(template), "a.pot")
    assert [entry.msgid for entry in polib.pofile(output)] == msgids
    assert translate(upper(), output, "a.po") == output


@pytest.mark.parametrize(
    ("label", "expected"),
    [("Pre_view", "看(_V)"), ("Save _as", "看(_A)"), ("user_name", "看"), ("Set max_size", "看")],
)
def test_a_shortcut_key_on_a_small_letter(label, expected):
    output = translate(writing("看", target="zh"), f'msgid "{label}"\nmsgstr ""\n', "a.pot")
    assert entries(output)[label].msgstr == expected


def test_the_translators_credits_are_left_to_people():
    entry = entries(translate(upper(), 'msgid "translator-credits"\nmsgstr ""\n', "a.pot"))[
        "translator-credits"
    ]
    assert (entry.msgstr, entry.fuzzy) == ("", False)
