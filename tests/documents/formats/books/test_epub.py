import io
import json
import shutil
import subprocess
import zipfile

import pytest
from documents.stand_ins import HOSTILE, Rewriter, Shuffler, upper, writing
from lxml import etree

from zhuyi.documents import translate_bytes
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits

CONTAINER = """<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="book/content.opf" media-type="application/oebps-package+xml"/></rootfiles></container>"""
PACKAGE = """<?xml version="1.0" encoding="UTF-8"?>
<package xmlns="http://www.idpf.org/2007/opf" version="3.0" unique-identifier="id" xml:lang="en">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:identifier id="id">urn:example:tea</dc:identifier>
<dc:title>Tea &amp; cake</dc:title><dc:language id="language">en</dc:language>
<dc:creator>Anonymous</dc:creator>
<dc:description>&lt;p&gt;All about tea.&lt;/p&gt;</dc:description>
<meta property="dcterms:modified">2020-01-01T00:00:00Z</meta></metadata>
<manifest><item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>
<item id="css" href="a.css" media-type="text/css"/>
<item id="one" href="text/%E8%8C%B6.xhtml" media-type="application/xhtml+xml" properties="mathml"/></manifest>
<spine toc="ncx"><itemref idref="one"/></spine>
<guide><reference type="text" title="The start" href="text/%E8%8C%B6.xhtml"/></guide></package>"""
NCX = """<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" version="2005-1" xml:lang="en">
<head><meta name="dtb:uid" content="urn:example:tea"/></head><docTitle><text>Tea &amp; cake</text></docTitle>
<docAuthor><text>Anonymous</text></docAuthor><navMap><navPoint id="a" playOrder="1"><navLabel>
<text>Green tea</text></navLabel><content src="text/%E8%8C%B6.xhtml#top"/></navPoint></navMap></ncx>"""
XHTML = """<!DOCTYPE html><html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops"
xml:lang="en"><head><title>Tea</title></head><body>{}</body></html>"""
NAV = """<nav epub:type="toc"><h1>Contents</h1><ol><li><span>Part one</span><ol>
<li><a href="text/%E8%8C%B6.xhtml#top">Green <i>tea</i></a></li></ol></li></ol></nav>
<nav epub:type="page-list"><ol><li><a href="text/%E8%8C%B6.xhtml#p4">iv</a></li></ol></nav>"""
CHAPTER = """<h1 id="top">Green tea</h1><p id="first">Boil the <span
epub:type="pagebreak" id="p4" title="iv"/>water,
<br></br>and <b>wait</b> for <m:math xmlns:m="http://www.w3.org/1998/Math/MathML"><m:mi>t</m:mi></m:math>
minutes.<a epub:type="noteref" id="r" href="#n"><sup>1</sup></a></p><pre>{{</pre><p>Pour it.</p><pre>}}</pre>
<ol><li>Drink it.</li></ol><table><tr><td>A cup</td></tr></table>
<aside epub:type="footnote" id="n"><p>Or longer.</p></aside>"""
ONE, OPF = "book/text/茶.xhtml", "book/content.opf"
MEMBERS = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": CONTAINER,
    OPF: PACKAGE,
    "book/toc.ncx": NCX,
    "book/nav.xhtml": XHTML.format(NAV),
    "book/a.css": "p { margin: 0 }",
    ONE: XHTML.format(CHAPTER),
}


def book(changes=()):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (MEMBERS | dict(changes)).items():
            if content is not None:
                archive.writestr(name, content)
    return file.getvalue()


def translated(data, translator=None, **options):
    content, result = translate_bytes(translator or upper(), data, "a.epub", **options)
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}, result.warnings


def texts(content, name):
    return ["".join(element.itertext()) for element in etree.fromstring(content).iter("{*}" + name)]


def encryption(algorithm):
    return {
        "META-INF/encryption.xml": '<encryption><EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#">'
        f'<EncryptionMethod Algorithm="{algorithm}"/></EncryptedData></encryption>'
    }


def test_chapters_contents_title_and_language_are_translated():
    members, warnings = translated(book())
    assert not warnings and list(members) == list(MEMBERS)
    assert [texts(members[OPF], name) for name in ("title", "language", "creator", "description")] == [
        ["TEA & CAKE"],
        ["de"],
        ["Anonymous"],
        ["<p>ALL ABOUT TEA.</p>"],
    ]
    assert b'title="THE START"' in members[OPF]
    assert texts(members["book/toc.ncx"], "text") == ["TEA & CAKE", "Anonymous", "GREEN TEA"]
    assert texts(members["book/nav.xhtml"], "a") == ["GREEN TEA", "iv"]
    assert texts(members[ONE], "p")[1:] == ["POUR IT.", "OR LONGER."]
    assert texts(members[ONE], "mi") == ["t"] and b'title="iv"' in members[ONE]
    assert not any(b'lang="en"' in content for content in members.values())


def test_a_bilingual_book_has_both_languages():
    members, _ = translated(book(), bilingual=True)
    assert texts(members[OPF], "language") == ["en", "de"]
    assert texts(members[OPF], "title") == ["Tea & cake / TEA & CAKE"]
    assert (
        texts(members["book/toc.ncx"], "text")[-1]
        == texts(members["book/nav.xhtml"], "a")[0]
        == "Green tea / GREEN TEA"
    )
    assert texts(members[ONE], "p")[2:4] == ["Pour it.", "POUR IT."]


@pytest.mark.parametrize("bilingual", [False, True])
def test_a_translator_that_changes_nothing_gives_the_book_back(bilingual):
    data = book()
    assert translate_bytes(Rewriter(), data, "a.epub", bilingual=bilingual)[0] == data


@pytest.mark.parametrize("text", HOSTILE)
def test_the_models_words_stay_words(text):
    members, _ = translated(book(), writing(text))
    for name, element in ((OPF, "title"), ("book/toc.ncx", "text"), (ONE, "h1")):
        assert texts(members[name], element)[0] == text


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f'<?xml version="1.0" encoding="ISO-8859-1"?>{text}'.encode("latin-1"),
    ],
)
def test_a_chapter_saved_another_way_reads_the_same(saved):
    members, _ = translated(book({ONE: saved(XHTML.format("<p>A\ncafé.</p>"))}), Rewriter("{}茶".format))
    assert texts(members[ONE], "p") == ["A café.茶"]


def test_a_file_name_in_unmarked_utf8_is_found():
    data = book({ONE: None, "book/text/###.xhtml": MEMBERS[ONE]}).replace(b"###", "茶".encode())
    assert texts(translated(data)[0][ONE], "h1") == ["GREEN TEA"]


def test_a_book_set_in_columns_is_set_in_lines_for_english():
    package = PACKAGE.replace("<spine", '<spine page-progression-direction="rtl"')
    data = book({OPF: package, "book/a.css": "html { -epub-writing-mode: vertical-rl }"})
    for target, mode, direction in (("en", b"horizontal-tb", b'"ltr"'), ("ja", b"vertical-rl", b'"rtl"')):
        members, _ = translated(data, upper(source="zh", target=target))
        assert mode in members["book/a.css"] and direction in members[OPF]


def test_warnings_name_the_chapter():
    assert [warning.location for warning in translated(book(), upper(warn_of="Pour"))[1]] == [
        f"{ONE}, paragraph 4"
    ]
    assert "does not hold it" in translated(book({ONE: None}))[1][0].message


def test_scrambled_fonts_are_not_drm():
    assert texts(translated(book(encryption("http://www.idpf.org/2008/embedding")))[0][ONE], "h1") == [
        "GREEN TEA"
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (book(encryption("http://www.w3.org/2001/04/xmlenc#aes128-cbc")), "locked with DRM"),
        (book({"rights.xml": "<kdrm/>", ONE: bytes(range(40, 250))}), "locked with DRM"),
        (b"BOOKMOBI", "not an EPUB"),
        (book({"META-INF/container.xml": None}), "not an EPUB"),
        (book({OPF: None}), "lost its package file"),
        (book({OPF: PACKAGE[:-5]}), "content.opf in a.epub.*not well-formed"),
        (book()[:900], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_book_that_cannot_be_read_gets_a_message(data, message):
    with pytest.raises(ZhuyiError, match=message):
        translated(data)


def test_the_limit_on_paragraphs_is_for_the_whole_book(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 12)
    with pytest.raises(ZhuyiError, match="more than 12 paragraphs"):
        translated(book())


def epubcheck_errors(path):
    program = shutil.which("epubcheck")
    if program is None:
        pytest.skip("needs epubcheck on PATH")
    command = (
        ["java", "-XX:TieredStopAtLevel=1", "-jar", program] if zipfile.is_zipfile(program) else [program]
    )
    report = json.loads(subprocess.run([*command, path, "-q", "--json", "-"], capture_output=True).stdout)
    return [each["message"] for each in report["messages"] if each["severity"] in ("FATAL", "ERROR")]


def test_epubcheck_accepts_a_translation_and_then_a_bilingual_copy_of_that(tmp_path):
    """One check serves for both, as epubcheck is slow and the second book holds all of the first."""
    first = translate_bytes(Shuffler(target="zh"), book(), "a.epub")[0]
    translator = Shuffler(lambda words: words + HOSTILE[2], seed=1, source="zh", target="ar")
    (tmp_path / "a.epub").write_bytes(translate_bytes(translator, first, "a.epub", bilingual=True)[0])
    assert epubcheck_errors(tmp_path / "a.epub") == []


def test_a_real_book_of_epub_2_stays_valid(shared, tmp_path):
    data = (shared / "formats" / "Liber_Esther.epub").read_bytes()
    first = translate_bytes(Shuffler(source="la", target="zh"), data, "a.epub")[0]
    assert texts(translated(first, Rewriter())[0]["OEBPS/content.opf"], "language") == ["zh"]
    translator = Shuffler(str.lower, source="zh", target="en")
    (tmp_path / "a.epub").write_bytes(translate_bytes(translator, first, "a.epub", bilingual=True)[0])
    assert epubcheck_errors(tmp_path / "a.epub") == []
