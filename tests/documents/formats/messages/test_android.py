import re

import pytest
from documents.app_support import awkward_texts, numbered, run
from documents.stand_ins import Rewriter, Shuffler, segments_of, translate, upper, warnings_of, writing

from zhuyi.documents.segments.draft import NoDocument


def resources(body):
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">\n{body}\n</resources>\n'
    )


def compiled(text, folder):
    """What aapt2 makes of the file, as it lists it."""
    (folder / "values").mkdir(exist_ok=True)
    (folder / "values/strings.xml").write_bytes(text.encode())
    (folder / "AndroidManifest.xml").write_text('<manifest package="a.b"/>')
    run("aapt2", "compile", folder / "values/strings.xml", "-o", folder)
    table, apk = folder / "values_strings.arsc.flat", folder / "a.apk"
    run("aapt2", "link", table, "--manifest", folder / "AndroidManifest.xml", "-o", apk)
    return run("aapt2", "dump", "resources", apk)


SAMPLE = r"""
<!-- The home screen -->
<string name="app" translatable="false">Notes</string>
<string name="alias">@string/app</string>
<string name="empty"/>
<string name="quote">«Don»\'«t say» \"«no»\" &amp; «go»\n«Next line»</string>
<string name="styled">«Turn» <b>«the lamp»</b> «off»<!-- a remark --> «now»</string>
<string name="kept">«Hi» <xliff:g id="a">%1$s</xliff:g>, «see» <xliff:g>Play Store</xliff:g></string>
<string name="html"><![CDATA[«Read» <a href="https://a.example/b">«the terms»</a> «now»]]></string>
<string name="escaped">«Read» &lt;a href=\"b\"&gt;«this»&lt;/a&gt; «now»</string>
<string name="share">%1$,d%% «of» %2$.1f «done»</string>
<item type="string" name="item">«Open»</item>
<string-array name="sizes"><item>«Small»</item><item>@string/app</item></string-array>
<string-array name="size_values"><item>small</item></string-array>
<plurals name="songs">
    <item quantity="one">«One song»</item>
    <item quantity="other">%d «songs»</item>
</plurals>
<color name="red">#f00</color>"""


def test_only_the_prose_changes(tmp_path):
    source = resources(re.sub("[«»]", "", SAMPLE))
    output = translate(upper(), source, "strings.xml")
    assert output == resources(re.sub("«(.*?)»", lambda words: words[1].upper(), SAMPLE))
    assert "Hi ⟦%1$s⟧, see ⟦Play Store⟧" in segments_of(source, "strings.xml")
    assert warnings_of(upper(), source, "strings.xml") == [("untranslated", 16)]
    assert '"DON\'T SAY "NO" & GO' in compiled(output, tmp_path)
    compiled(translate(Shuffler(target="ar"), source, "strings.xml"), tmp_path)


def test_white_space_and_quotes_are_read_as_aapt_reads_them(tmp_path):
    spellings = ['"  It\'s  so "', "\n  a\n   b\n", r"\@a \u00e9\tb\u0020", 'a " b  " c', r"\?a \\ b"]
    source = resources("".join(f'<string name="s{n}">{each}</string>' for n, each in enumerate(spellings)))
    output = translate(upper(), source, "a.xml")
    assert compiled(output, tmp_path).upper() == compiled(source, tmp_path).upper()
    assert compiled(output, tmp_path) != compiled(source, tmp_path)


@pytest.mark.parametrize("wrap", ["{}", "<![CDATA[{}]]>"])
def test_the_models_text_stays_text(wrap, tmp_path):
    words = numbered(awkward_texts())
    body = "".join(f'<string name="s{n:03}">{wrap.format(text)}</string>' for n, text in enumerate(words))
    listing = compiled(translate(Rewriter(words.get), resources(body), "a.xml"), tmp_path)
    assert re.findall(r'(?m)^ +\(\) "(.*)"$', listing) == list(words.values())


@pytest.mark.parametrize(
    ("target", "forms"),
    [("zh", ["other"]), ("ru", ["one", "few", "many", "other"]), ("de", ["one", "other"])],
)
def test_plurals_are_the_targets(target, forms, tmp_path):
    source = resources(re.sub("[«»]", "", SAMPLE))
    assert translate(Rewriter(target=target), source, "a.xml") == source
    found = re.findall(
        r'(\w+)="(.*SONGS?)"', compiled(translate(upper(target=target), source, "a.xml"), tmp_path)
    )
    assert dict(found) == dict.fromkeys(forms, "%d SONGS") | ({"one": "ONE SONG"} if target == "de" else {})


def test_directives_are_numbered_when_they_move_and_per_cent_signs_doubled():
    source = resources('<string name="a" formatted="false">%s has %d</string>')
    assert ">%2$d HAS %1$s<" in translate(Shuffler(), source, "a.xml")
    assert ">%s5%%%d<" in translate(writing("5% x"), source, "a.xml").replace(" x", "")


@pytest.mark.parametrize(
    "text", ["<LinearLayout/>", '<resources><color name="a">#fff</color></resources>', "<a><resources/></a>"]
)
def test_other_xml_is_refused(text):
    with pytest.raises(NoDocument, match="no Android strings"):
        translate(upper(), text, "a.xml")
