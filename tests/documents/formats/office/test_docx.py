import shutil
import subprocess
import zipfile
from io import BytesIO

import docx
import pytest
from documents.stand_ins import HOSTILE, Rewriter, Shuffler, marked, upper, writing
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from zhuyi.documents import translate_bytes
from zhuyi.errors import ZhuyiError

NAMESPACES = f'{nsdecls("w")} xmlns:v="urn:schemas-microsoft-com:vml"'
CHANGE = 'w:id="7" w:author="editor" w:date="2024-01-01T00:00:00Z"'


def run(text, properties="", revision="00A1"):
    return (
        f'<w:r w:rsidR="{revision}"><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'
    )


def field(instruction, shown):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(shown)}{end}"


BOOKMARK = '<w:bookmarkStart w:id="1" w:name="here"/><w:bookmarkEnd w:id="1"/>'
LINK = '<w:hyperlink w:anchor="here">' + run("the link", '<w:u w:val="single"/>') + "</w:hyperlink>"
SPLIT_RUNS = [
    *(run("Tu"), '<w:proofErr w:type="spellStart"/>', run("rn t", '<w:lang w:val="en-US"/>', "00B2")),
    *(BOOKMARK, run("he "), run("red ", "<w:b/>"), run("lamp", "<w:b/>", "00C3"), run(" off now.")),
]
FIELDS = run("See page ") + field("PAGEREF here", "3") + run(" or ") + field('HYPERLINK \\l "here"', "this")
DELETION = f"<w:del {CHANGE}><w:r><w:delText>old</w:delText></w:r></w:del>"
TEXT_BOX = (
    '<w:r><w:pict><v:shape type="#_x0000_t202" style="width:90pt;height:40pt"><v:textbox><w:txbxContent>'
    f"<w:p>{run('In a box')}</w:p></w:txbxContent></v:textbox></v:shape></w:pict></w:r>"
)
PARAGRAPHS = {
    "".join(SPLIT_RUNS): ["Turn the⟦⟧⟦⟧ ‹red lamp› off now."],
    run("Follow ") + LINK + run(" today."): ["Follow ‹‹the link›› today."],
    FIELDS: ["See page ⟦3⟧ or ‹this›"],
    run("Name") + "<w:r><w:tab/><w:t>Place</w:t><w:br/><w:t>Time</w:t></w:r>": ["Name", "Place", "Time"],
    run("It is ") + DELETION + f"<w:ins {CHANGE}>{run('new')}</w:ins>": ["It is ⟦⟧‹new›"],
    run("A claim.") + '<w:r><w:footnoteReference w:id="2"/></w:r>' + TEXT_BOX: ["In a box", "A claim."],
    f"<w:sdt><w:sdtPr/><w:sdtContent>{run('A control')}</w:sdtContent></w:sdt>": ["A control"],
    run("Add 10") + run("6", '<w:vertAlign w:val="superscript"/>') + run(" drops."): ["Add ⟦106⟧ drops."],
    run("It rained.") + run("2", '<w:position w:val="8"/>') + run(" We left."): ["It rained.⟦⟧ We left."],
}


def document(*paragraphs):
    word = docx.Document()
    for content in paragraphs:
        word.element.body.sectPr.addprevious(parse_xml(f"<w:p {NAMESPACES}>{content}</w:p>"))
    return word


def saved(word):
    file = BytesIO()
    word.save(file)
    return file.getvalue()


@pytest.fixture(scope="module")
def report():
    word = document(*PARAGRAPHS)
    word.add_heading("A heading")
    word.add_table(1, 1).cell(0, 0).text = "A cell"
    word.sections[0].header.paragraphs[0].text = "A header"
    word.sections[0].footer.paragraphs[0].text = "A footer"
    note = f'<w:footnote w:id="2"><w:p>{run("A note")}</w:p></w:footnote>'
    notes = f"<w:footnotes {NAMESPACES}>{note}</w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), word.part.package)
    word.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    return saved(word)


def members(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_runs_are_joined_into_sentences(report):
    translator = Rewriter()
    assert translate_bytes(translator, report, "a.docx")[0] == report
    expected = [segment for segments in PARAGRAPHS.values() for segment in segments]
    expected += ["A heading", "A cell", "A header", "A footer", "A note"]
    assert sorted(map(marked, translator.seen)) == sorted(expected)


def test_styles_follow_their_words(report):
    output, _ = translate_bytes(upper(), report, "a.docx")
    word = docx.Document(BytesIO(output))
    assert word.paragraphs[0].text == "TURN THE RED LAMP OFF NOW."
    assert [each.text for each in word.paragraphs[0].runs if each.bold] == ["RED LAMP"]
    assert [link.text for link in word.paragraphs[1].hyperlinks] == ["THE LINK"]
    assert word.paragraphs[3].text == "NAME\tPLACE\nTIME"
    assert (word.paragraphs[-1].text, word.paragraphs[-1].style.name) == ("A HEADING", "Heading 1")
    assert word.tables[0].cell(0, 0).text == "A CELL"
    assert word.sections[0].header.paragraphs[0].text == "A HEADER"
    assert word.styles.element.xpath("w:docDefaults//w:lang/@w:val") == ["de"]
    before, after = members(report), members(output)
    assert list(after) == list(before)
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {
        f"word/{name}.xml" for name in ("document", "header1", "footer1", "footnotes", "styles")
    }


def test_warnings_name_the_paragraph(report):
    _, result = translate_bytes(Rewriter(warn_of="A note"), report, "a.docx")
    assert [(warning.kind, warning.location) for warning in result.warnings] == [
        ("tracked-changes", "document, paragraph 5"),
        ("odd", "footnotes, paragraph 1"),
    ]


def test_model_output_stays_text():
    hostile = " ".join(HOSTILE)
    output, _ = translate_bytes(writing(hostile), saved(document(run("Text"))), "a.docx")
    assert docx.Document(BytesIO(output)).paragraphs[0].text == hostile


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_the_output(report, tmp_path):
    (tmp_path / "a.docx").write_bytes(translate_bytes(Shuffler(), report, "a.docx")[0])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "fodt", "a.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=200)
    text = "".join(etree.parse(tmp_path / "a.fodt").getroot().itertext())
    for words in (
        "RED LAMP",
        "THE LINK",
        "IN A BOX",
        "A CELL",
        "A HEADER",
        "A FOOTER",
        "A NOTE",
        "A CONTROL",
    ):
        assert words in text


@pytest.mark.parametrize("data", [b"\xd0\xcf\x11\xe0\xa1\xb1", b"PK\x03\x04 cut short", b""])
def test_other_files_are_refused(data):
    with pytest.raises(ZhuyiError, match=r"a\.docx"):
        translate_bytes(upper(), data, "a.docx")


@settings(derandomize=True, deadline=None, max_examples=4)
@given(st.randoms(use_true_random=True))
def test_nothing_is_lost_in_any_word_order(random):
    pieces = [*PARAGRAPHS, BOOKMARK, LINK, run(" and "), run("it", "<w:i/>"), "<w:r><w:br/></w:r>"]
    source = saved(document(*("".join(random.choices(pieces, k=4)) for _ in range(30))))
    output, _ = translate_bytes(Shuffler(seed=random.random()), source, "a.docx")
    contents = []
    for data in (source, output):
        body = etree.fromstring(members(data)["word/document.xml"])[0]
        kept = (
            "hyperlink",
            "bookmarkStart",
            "fldChar",
            "tab",
            "ins",
            "del",
            "pict",
            "footnoteReference",
            "sdt",
        )
        contents.append(
            [
                (
                    sorted("".join("".join(paragraph.itertext()).upper().split())),
                    sorted(each.tag for each in paragraph.iter(*(f"{{*}}{name}" for name in kept))),
                )
                for paragraph in body
            ]
        )
    assert contents[0] == contents[1]


def ruby(base, reading):
    parts = f"<w:rubyPr/><w:rt>{run(reading)}</w:rt><w:rubyBase>{run(base)}</w:rubyBase>"
    return f"<w:r><w:ruby>{parts}</w:ruby></w:r>"


def ruby_field(base, reading):
    return field(rf'EQ \* jc2 \* "Font:宋体" \* hps10 \o\ad(\s\up 9({reading}),{base})', "")


@pytest.mark.parametrize("spelled", [ruby, ruby_field])
def test_ruby_is_read_as_its_base(spelled):
    source = saved(document(run("我是") + spelled("学", "xué") + spelled("生", "shēng") + run("。")))
    assert translate_bytes(Rewriter(), source, "a.docx")[0] == source
    output, _ = translate_bytes(Rewriter({"我是学生。": "I am a student."}.get), source, "a.docx")
    assert docx.Document(BytesIO(output)).paragraphs[0].text == "I am a student."
    assert "xué" not in members(output)["word/document.xml"].decode()


def test_the_name_of_an_icon_stays():
    source = saved(document(run("home", '<w:rFonts w:ascii="Material Icons"/>') + run(" Go home")))
    output, _ = translate_bytes(upper(), source, "a.docx")
    assert docx.Document(BytesIO(output)).paragraphs[0].text == "home GO HOME"
