"""LibreOffice makes these files, and reads their translations back."""

import zipfile
from io import BytesIO

import docx
import openpyxl
import pptx
import pytest
from documents.formats.office.samples import (
    CHECKS,
    chinese,
    converted,
    deck,
    members,
    saved,
    to_chinese,
    translated,
    workbook,
    zipped,
)
from documents.stand_ins import HOSTILE, Rewriter, Shuffler, marked, upper, writing
from lxml import etree

from zhuyi.errors import ZhuyiError
from zhuyi.support import limits

NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "style", "table")
)
STYLES = (
    '<office:automatic-styles><style:style style:name="T1" style:family="text">'
    '<style:text-properties xmlns:o="http://openoffice.org/2009/office" o:rsid="001"/></style:style>'
    "</office:automatic-styles>"
)
NOTE = "<text:note><text:note-body><text:p>A note</text:p></text:note-body></text:note>"
NESTED = '<text:span text:style-name="B">big <text:span text:style-name="I">red</text:span></text:span>'
PARAGRAPHS = {
    'Tu<text:span text:style-name="T1">rn it</text:span> off.': ["Turn it off."],
    f"A {NESTED} lamp is on.": ["A ‹big ›‹red› lamp is on."],
    'Go<text:s text:c="2"/>on<text:tab/>Stop<text:line-break/>Wait': ["Go  on", "Stop", "Wait"],
    "Page <text:page-number>3</text:page-number> has <text:a>a link</text:a>.": ["Page ⟦3⟧ has ‹a link›."],
    f"A claim{NOTE} here.": ["A note", "A claim⟦⟧ here."],
    'See <text:bookmark-ref text:ref-name="b">Plans</text:bookmark-ref>': ["Plans", "See ⟦Plans⟧"],
}


def text_document(*paragraphs):
    body = "".join(f"<text:p>{each}</text:p>" for each in paragraphs)
    content = f"{STYLES}<office:body><office:text>{body}</office:text></office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f"<office:document-content {NAMESPACES}>{content}</office:document-content>",
        }
    )


def pivot():
    def cell(value):
        kind = 'string"' if isinstance(value, str) else f'float" office:value="{value}"'
        return f'<table:table-cell office:value-type="{kind}><text:p>{value}</text:p></table:table-cell>'

    def table(name, *rows):
        body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{body}</table:table>'

    return (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document {NAMESPACES} office:version="1.3" '
        'office:mimetype="application/vnd.oasis.opendocument.spreadsheet">'
        "<office:body><office:spreadsheet>"
        + table("Data", ("Fruit", "Cost"), ("Pear", 1), ("Plum", 2), ("Pear", 4))
        + table("Sums", ("Fruit", "Cost"), ("Pear", 5), ("Plum", 2))
        + '<table:data-pilot-tables><table:data-pilot-table table:name="P" table:show-filter-button="false" '
        'table:target-range-address="Sums.A1:Sums.B4">'
        '<table:source-cell-range table:cell-range-address="Data.A1:Data.B4"/>'
        '<table:data-pilot-field table:source-field-name="Fruit" table:orientation="row"/>'
        '<table:data-pilot-field table:source-field-name="Cost" table:orientation="data" '
        'table:function="sum"/>'
        "</table:data-pilot-table></table:data-pilot-tables>"
        "</office:spreadsheet></office:body></office:document>"
    ).encode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("libreoffice")


@pytest.mark.parametrize(("paragraph", "segments"), PARAGRAPHS.items(), ids=range(len(PARAGRAPHS)))
def test_spans_are_joined_into_sentences(paragraph, segments):
    source, translator = text_document(paragraph), Rewriter()
    assert translated(source, "a.odt", translator) == source
    assert list(map(marked, translator.seen)) == segments
    before, after = (
        sorted("".join(etree.fromstring(members(data)["content.xml"]).itertext()).replace(" ", ""))
        for data in (source, translated(source, "a.odt", Shuffler(chinese)))
    )
    assert after == sorted(map(chinese, before))


def test_model_output_stays_text():
    output = translated(text_document("Go"), "a.odt", writing(" ".join(HOSTILE)))
    assert "".join(etree.fromstring(members(output)["content.xml"]).itertext()) == " ".join(HOSTILE)
    first = zipfile.ZipFile(BytesIO(output)).infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)


def test_refusals(monkeypatch):
    with pytest.raises(ZhuyiError, match="password"):
        translated(zipped({"META-INF/manifest.xml": "<manifest:encryption-data/>"}), "a.odt")
    monkeypatch.setattr(limits, "MAX_COST", limits.MEGABYTE)
    with pytest.raises(ZhuyiError, match="too much to hold"):
        translated(text_document('Go<text:s text:c="900000"/>on'), "a.odt")


def test_text(folder):
    word = docx.Document()
    word.add_heading("A heading")
    word.add_paragraph("Turn  the ").add_run("lamp").bold = True
    word.add_table(1, 1).cell(0, 0).text = "A cell"
    word.sections[0].header.paragraphs[0].text = "A header"
    source = converted(folder, "odt", {"text.docx": saved(word)})["text"]
    word = docx.Document(
        BytesIO(converted(folder, "docx", {"text.odt": translated(source, "a.odt")})["text"])
    )
    assert [each.text for each in word.paragraphs[:2]] == [chinese("A heading"), chinese("Turn  the lamp")]
    assert [run.text for run in word.paragraphs[1].runs if run.bold] == [chinese("lamp")]
    assert word.tables[0].cell(0, 0).text == chinese("A cell")
    assert word.sections[0].header.paragraphs[0].text == chinese("A header")
    assert word.styles.element.xpath("w:docDefaults//w:lang/@w:eastAsia") == ["zh-CN"]
    assert word.styles.element.xpath("w:docDefaults//w:rFonts/@w:eastAsia")[0] in (
        "SimSun",
        "Microsoft YaHei",
    )


def test_slides(folder):
    source = converted(folder, "odp", {"deck.pptx": deck()})["deck"]
    assert translated(source, "a.odp", Rewriter()) == source
    output = converted(folder, "pptx", {"deck.odp": translated(source, "a.odp", upper())})["deck"]
    first, second = pptx.Presentation(BytesIO(output)).slides
    assert first.shapes[1].text_frame.paragraphs[0].text == "TURN THE RED LAMP OFF, AND READ THE GUIDE."
    assert "SPEAK SLOWLY." in [shape.text for shape in first.notes_slide.shapes if shape.has_text_frame]
    assert second.shapes[0].table.cell(0, 0).text == "A CELL"
    assert list(second.shapes[-1].chart.plots[0].categories) == ["SPRING", "SUMMER"]


@pytest.fixture(scope="module")
def recalculated(folder):
    made = converted(folder, "ods", {"book.xlsx": workbook(), "pivot.fods": pivot()})
    assert translated(made["book"], "a.ods", Rewriter()) == made["book"]
    files = {"source.xlsx": workbook(), "pivot.ods": made["pivot"]}
    files["translated_pivot.ods"] = translated(made["pivot"], "a.ods")
    for name, data in {"excel.xlsx": workbook(), "calc.ods": made["book"]}.items():
        files[name] = translated(data, name)
        files[f"alike_{name}"] = translated(data, name, to_chinese(lambda _: "It's [the] #1 同?"))
    return converted(folder, "xlsx", files)


@pytest.mark.parametrize("name", ["excel", "calc", "alike_excel", "alike_calc"])
def test_formulas_give_what_they_gave(recalculated, name):
    before, after = (
        openpyxl.load_workbook(BytesIO(recalculated[each]), data_only=True) for each in ("source", name)
    )
    results = [[cell.value for cell in book["My checks"]["A"][: len(CHECKS)]] for book in (before, after)]
    assert results[0] == results[1] == [2, 10, 11, 1, 26, 11, 2, 3, 1, 2]
    for address in ("A1", "A2", "A3", "A8", "C2"):
        assert not after["Orders"][address].value.isascii()
    assert not after["Orders"]["A1"].comment.text.isascii()


def test_a_pivot_table_follows_its_cells(recalculated):
    for data in (translated(recalculated["pivot"], "a.xlsx"), recalculated["translated_pivot"]):
        book = openpyxl.load_workbook(BytesIO(data))
        (table,) = book["Sums"]._pivots
        assert [each.name for each in table.cache.cacheFields] == [chinese("Fruit"), chinese("Cost")]
        items = [each.v for each in table.cache.cacheFields[0].sharedItems._fields]
        assert items == [chinese("Pear"), chinese("Plum")]
        assert list(book["Sums"].values)[1] == (chinese("Pear"), 5)
