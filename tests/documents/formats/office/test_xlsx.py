from io import BytesIO

import openpyxl
import pytest
import xlsxwriter
from documents.formats.office.samples import chinese, members, saved, to_chinese, translated, workbook, zipped
from documents.stand_ins import HOSTILE, Rewriter, upper, writing
from lxml import etree
from python_calamine import CalamineWorkbook

from zhuyi.documents import translate_bytes
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits

BOOK = workbook()


def opened(data, **options):
    return openpyxl.load_workbook(BytesIO(data), **options)


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def rows_of(data):
    return CalamineWorkbook.from_filelike(BytesIO(data)).get_sheet_by_index(0).to_python()


def test_openpyxl_reads_the_translation():
    assert translated(BOOK, "a.xlsx", Rewriter()) == BOOK
    output = translated(BOOK, "a.xlsx")
    book = opened(output, rich_text=True)
    sheet = book["Orders"]
    assert [cell.value for cell in sheet[3]] == [chinese("Pear"), "Open", "Urgent call", 5, "South"]
    assert (sheet["B2"].value, sheet["B5"].value) == ("Done", chinese("Late"))
    assert [run.text for run in sheet["A8"].value if getattr(run, "font", None) and run.font.b] == [
        chinese("red lamp")
    ]
    assert sheet["A9"].value == chinese("First line\nSecond line")
    assert sheet["A1"].comment.text == chinese("Ask the buyer.")
    assert sheet.oddHeader.left.text == chinese("Salt && pepper")
    assert sheet.oddHeader.right.text == f"{chinese('Page')} &P {chinese('of')} &N"
    (rule,) = sheet.data_validations.dataValidation
    assert (rule.formula1, rule.prompt) == ('"Done,Open"', chinese("Choose one."))
    assert sheet.tables["Sales"].column_names == [cell.value for cell in sheet[1]]
    assert book["My checks"]["A5"].value == f"=SUM(Sales[{chinese('Unit price')}])"
    parts = members(output)
    assert chinese("In a box") in parts["xl/drawings/drawing1.xml"].decode()
    cache = etree.fromstring(parts["xl/charts/chart1.xml"]).iterfind(".//{*}strCache//{*}v")
    assert [each.text for each in cache] == [sheet[at].value for at in ("D1", "A2", "A3", "A4", "A5")]


def test_what_stays_gets_a_warning():
    warnings = list(map(str, translate_bytes(to_chinese(), BOOK, "a.xlsx")[1].warnings))
    for start in (
        "Orders!B2: 'Done', 'Open' left",
        "Orders!E2: 'North'",
        "My checks!E1: 'Basil'",
        "sheets keep",
    ):
        assert any(warning.startswith(start) for warning in warnings), warnings


def test_a_shared_string_stays_only_where_a_formula_needs_it():
    file = BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Done", "Done"])
        sheet.write_formula("C1", '=COUNTIF(B:B,"Done")', None, 1)
        sheet.write_formula("D1", '=A1&"!"', None, "Done!")
    assert rows_of(translated(file.getvalue(), "a.xlsx")) == [[chinese("Done"), "Done", 1, chinese("Done!")]]


def test_a_shared_formula_reaches_each_of_its_rows():
    parts = members(saved(book_of(["Yes", '=IF(A1="No",1,2)'], ["No", "=0"], ["No"])))
    sheet = parts["xl/worksheets/sheet1.xml"].replace(b"<f>0</f>", b'<f t="shared" si="0"/>')
    parts["xl/worksheets/sheet1.xml"] = sheet.replace(b"<f>", b'<f t="shared" ref="B1:B2" si="0">')
    assert [row[0] for row in rows_of(translated(zipped(parts), "a.xlsx"))] == [
        chinese("Yes"),
        "No",
        chinese("No"),
    ]


def test_texts_that_are_compared_stay_different():
    book = book_of(["Client", "=COUNTIF(A:A,A1)", "Client"], ["Customer", None, "Customer"], ["client"])
    rows = rows_of(translated(saved(book), "a.xlsx", writing("客户")))
    assert [(row[0], row[2]) for row in rows] == [("客户", "客户"), ("客户 (Customer)", "客户"), ("客户", "")]


def test_a_criterion_does_not_become_a_pattern():
    data = saved(book_of(["Any", "=COUNTIF(A:A,A1)"], ["Other"]))
    assert [row[0] for row in rows_of(translated(data, "a.xlsx", writing("全*")))] == ["Any", "全*"]


@pytest.mark.parametrize("text", [*HOSTILE, "=1+1", "_x000A_ &P"])
def test_model_output_stays_text(text):
    output = translated(BOOK, "a.xlsx", writing(text))
    sheet = opened(output)["Orders"]
    assert rows_of(output)[8][0] == f"{text}\n{text}"
    assert {cell.data_type for row in sheet["A1:A9"] for cell in row if cell.value} == {"s"}
    assert len(set(sheet.tables["Sales"].column_names)) == 5


def test_a_message_too_long_for_excel_stays():
    output, result = translate_bytes(writing("long " * 60), BOOK, "a.xlsx")
    assert opened(output)["Orders"].data_validations.dataValidation[0].prompt == "Choose one."
    assert any("only 255 characters" in warning.message for warning in result.warnings)


@pytest.mark.parametrize("column", ["remark", "B", "2"])
def test_only_the_chosen_columns_change(column):
    data = saved(book_of(["Stock list"], [], ["Name", "Remark", "Count"], ["Lamp", "Lamp", 4]))
    assert rows_of(translated(data, "a.xlsx", columns=[column])) == [
        *rows_of(data)[:3],
        ["Lamp", chinese("Lamp"), 4],
    ]


def test_a_chosen_cell_still_matches_one_that_was_not_chosen():
    sheet = opened(translated(BOOK, "a.xlsx", columns=["Fruit"]))["Orders"]
    assert [cell.value for cell in sheet["A"][:5]] == ["Fruit", "Apple", chinese("Pear"), "apple", "Plum"]


def test_an_unknown_column_is_refused():
    with pytest.raises(ZhuyiError, match=r"no column 'Colour'.*'Fruit'"):
        translated(BOOK, "a.xlsx", columns=["Colour"])


def test_too_many_cells_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 20)
    with pytest.raises(ZhuyiError, match="more than 20 paragraphs, cells"):
        translated(saved(book_of(*([f"Go {number}"] for number in range(22)))), "a.xlsx")


@pytest.mark.parametrize("name", ["inlineStr_with_value", "inventory-table", "richtext-namespaced", "rph"])
def test_other_programs_files(shared, name):
    data = (shared / "formats" / f"{name}.xlsx").read_bytes()
    assert translated(data, "a.xlsx", Rewriter()) == data
    expected = [[each.upper() if isinstance(each, str) else each for each in row] for row in rows_of(data)]
    assert rows_of(translated(data, "a.xlsx", upper())) == expected
