"""What repeats other text in a Word document: its contents, cross-references, charts, and --bilingual."""

from io import BytesIO

import docx
import pytest
from documents.formats.office.samples import chinese, deck, members, saved, translated
from documents.formats.office.test_docx import PARAGRAPHS, document, field, run
from documents.stand_ins import Rewriter, Shuffler, upper
from docx.enum.text import WD_BREAK
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from lxml import etree


def bookmark(name, content):
    return (
        f'<w:bookmarkStart w:id="{len(name)}" w:name="{name}"/>{content}<w:bookmarkEnd w:id="{len(name)}"/>'
    )


def body_of(data):
    return etree.fromstring(members(data)["word/document.xml"])[0]


def texts_of(data):
    return ["".join(each.text for each in p.iter("{*}t")) for p in body_of(data).iterfind("{*}p")]


def test_the_contents_and_cross_references_say_what_their_headings_do():
    line = run("Our plans") + "<w:r><w:tab/></w:r>" + field("PAGEREF _Toc1", "2")
    entry = f'<w:hyperlink w:anchor="_Toc1">{line}</w:hyperlink>'
    source = saved(
        document(
            field("TOC \\o", "ENTRY").replace(run("ENTRY"), entry),
            run("See ") + field("REF _Ref22 \\h", "Our plans"),
            f'<w:fldSimple w:instr="REF _Ref333">{run("Table 1")}</w:fldSimple>',
            field("REF _Ref22 \\r", "Part A"),
            bookmark("_Toc1", bookmark("_Ref22", run("Our plans"))),
            bookmark("_Ref333", run("Table ") + field("SEQ Table", "1")) + run(": Costs"),
        )
    )
    assert translated(source, "a.docx", Rewriter()) == source
    plans, table = chinese("Our plans"), chinese("Table ")
    assert texts_of(translated(source, "a.docx", Shuffler(chinese))) == [
        *(f"{plans}2", plans + chinese("See "), f"1{table}".strip(), "Part A", plans),
        f"{chinese(': Costs')}1{table}",
    ]


def test_a_chart_is_translated():
    word = docx.Document()
    chart = next(content for name, content in members(deck()).items() if name.startswith("ppt/charts/c"))
    part = Part(PackURI("/word/charts/chart1.xml"), CONTENT_TYPE.DML_CHART, chart, word.part.package)
    word.part.relate_to(part, RELATIONSHIP_TYPE.CHART)
    chart = etree.fromstring(members(translated(saved(word), "a.docx", upper()))["word/charts/chart1.xml"])
    assert [each.text for each in chart.iter("{*}t", "{*}v")] == [
        "THE WEATHER",
        "RAIN",
        "SPRING",
        "SUMMER",
        "3",
        "1",
    ]


def test_chinese_gets_its_font_and_its_quotation_marks():
    source = saved(document(run("Go", '<w:rFonts w:ascii="Arial" w:eastAsia="Arial"/>')))
    output = translated(source, "a.docx", Rewriter(lambda _: "“走”", target="zh"))
    word = docx.Document(BytesIO(output))
    (fonts,) = word.element.xpath("//w:rFonts")
    assert sorted(fonts.values()) == ["Arial", "Microsoft YaHei", "eastAsia"]
    assert word.settings.element.xpath("w:themeFontLang/@w:eastAsia") == ["zh-CN"]


@pytest.fixture(scope="module")
def report():
    word = document(*PARAGRAPHS, run("Table ") + field("SEQ Table", "1"))
    word.add_paragraph("Buy milk", "List Number")
    word.add_paragraph("The end").add_run().add_break(WD_BREAK.PAGE)
    return saved(word)


def test_bilingual_puts_each_translation_after_its_source(report):
    assert translated(report, "a.docx", Rewriter(), bilingual=True) == report
    output = translated(report, "a.docx", upper(), bilingual=True)
    before, after = (docx.Document(BytesIO(data)).paragraphs for data in (report, output))
    assert [each.text for each in after[::2]] == [each.text for each in before]
    alone = docx.Document(BytesIO(translated(report, "a.docx", upper()))).paragraphs
    assert [each.text for each in after[1:8:2]] == [each.text for each in alone[:4]]
    assert [each.text for each in after[1].runs if each.bold] == ["RED LAMP"]
    assert [link.text for link in after[3].hyperlinks] == ["THE LINK"]
    assert set(after[1]._p.xpath(".//w:lang/@w:val")) == {"de"}
    assert texts_of(output)[10:12] == ["A claim.In a boxIN A BOX", "A CLAIM."]


def test_bilingual_doubles_nothing_but_the_words(report):
    output = translated(report, "a.docx", Shuffler(), bilingual=True)
    for name in ("bookmarkStart", "bookmarkEnd", "footnoteReference", "pict", "ins", "del", "sdt"):
        counts = {len(body_of(data).findall(f".//{{*}}{name}")) for data in (report, output)}
        assert len(counts) == 1
        assert counts != {0}
    assert members(output)["word/document.xml"].count(b"SEQ Table") == 1
    item, translation, end, last = docx.Document(BytesIO(output)).paragraphs[-4:]
    assert (item._p.xpath(".//w:numId"), translation._p.xpath(".//w:numId/@w:val")) == ([], ["0"])
    assert translation.paragraph_format.left_indent.twips == 360
    assert [len(each._p.xpath(".//w:br")) for each in (end, last)] == [0, 1]


def test_bilingual_ends_a_section_after_the_translation():
    source = saved(document("<w:pPr><w:pageBreakBefore/><w:sectPr/></w:pPr>" + run("Go")))
    word = docx.Document(BytesIO(translated(source, "a.docx", upper(), bilingual=True)))
    assert [len(each._p.xpath(".//w:sectPr")) for each in word.paragraphs] == [0, 1]
    assert [each.paragraph_format.page_break_before for each in word.paragraphs] == [True, False]
