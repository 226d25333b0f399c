"""Office files made by the libraries that people use, and the means to read their translations back."""

import re
import shutil
import subprocess
import zipfile
from io import BytesIO

import pptx
import pytest
import xlsxwriter
from documents.stand_ins import Rewriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from zhuyi.documents import translate_bytes

_ALWAYS_RECALCULATE = "".join(
    '<item oor:path="/org.openoffice.Office.Calc/Formula/Load">'
    f'<prop oor:name="{kind}RecalcMode"><value>0</value></prop></item>'
    for kind in ("OOXML", "ODF")
)


def chinese(text):
    """A character for each letter. Unlike a change of case, it breaks any comparison with the source."""
    return re.sub("[A-Za-z]", lambda letter: chr(0x5C00 + ord(letter[0])), text)


def to_chinese(change=chinese):
    return Rewriter(change, target="zh")


def translated(data, name, translator=None, **options):
    return translate_bytes(translator or to_chinese(), data, name, **options)[0]


def members(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def saved(document):
    file = BytesIO()
    document.save(file)
    return file.getvalue()


def converted(folder, extension, files):
    """What LibreOffice makes of `files`, by their stems. It works out every formula again."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    settings = folder / "profile" / "user" / "registrymodifications.xcu"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{_ALWAYS_RECALCULATE}</oor:items>'
    )
    for name, data in files.items():
        (folder / name).write_bytes(data)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", extension, "--outdir", "out", *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=200)
    stems = [name.partition(".")[0] for name in files]
    return {stem: (folder / "out" / f"{stem}.{extension}").read_bytes() for stem in stems}


def deck():
    slides = pptx.Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[1])
    slide.shapes.title.text = "Our plans for the year"
    paragraph = slide.placeholders[1].text_frame.paragraphs[0]
    for text in ("Tu", "rn the ", "red lamp", " off, and read ", "the guide", "."):
        paragraph.add_run().text = text
    paragraph.runs[2].font.bold = True
    paragraph.runs[4].hyperlink.address = "https://example.com/"
    slide.placeholders[1].text_frame.add_paragraph().text = "First line\vSecond line\tAfter a tab"
    slide.notes_slide.notes_text_frame.text = "Speak slowly."
    slide = slides.slides.add_slide(slides.slide_layouts[6])
    box = [Inches(size) for size in (0.5, 0.5, 4, 1)]
    slide.shapes.add_table(1, 1, *box).table.cell(0, 0).text = "A cell"
    inner = slide.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(Inches(5), *box[1:]).text_frame.text = "In a group"
    data = CategoryChartData()
    data.categories = ["Spring", "Summer"]
    data.add_series("Rain", (3, 1))
    frame = slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *map(Inches, (0.5, 2, 8, 5)), data)
    frame.chart.chart_title.text_frame.text = "The weather"
    return saved(slides)


ORDERS = [
    ("Apple", "Done", "Red box", 3, "North"),
    ("Pear", "Open", "Urgent call", 5, "South"),
    ("apple", "Done", "Blue box", 7, "North"),
    ("Plum", "Late", "Call later", 11, "West"),
]
# Each gives a number that is not 0, and would give another if a text that it needs were changed.
CHECKS = [
    '=COUNTIF(Orders!B2:B5,"done")',
    "=SUMIF(Orders!A2:A5,C1,Orders!D2:D5)",
    "=VLOOKUP(C2,Orders!A2:D5,4,FALSE)",
    '=COUNTIF(Orders!C2:C5,"*urgent*")',
    "=SUM(Sales[Unit price])",
    "=SUMIF(Sales[Fruit],C2,Sales[Unit price])",
    '=SUMPRODUCT(--(LEFT(Orders!E2:E5,1)="N"))',
    '=INDIRECT(C3&"!D2")',
    '=IF(C5="Yes",1,0)',
    "=MATCH(C6,Letters)",
]


def workbook():
    file = BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True})
    orders, checks = book.add_worksheet("Orders"), book.add_worksheet("My checks")
    headings = [{"header": text} for text in ("Fruit", "State", "Remark", "Unit price", "Region")]
    orders.add_table("A1:E5", {"name": "Sales", "columns": headings, "data": ORDERS})
    rule = {"validate": "list", "source": ["Done", "Open"], "input_message": "Choose one."}
    orders.data_validation("B2:B5", rule)
    orders.write("A7", "Done")
    orders.write_rich_string("A8", "Turn the ", book.add_format({"bold": True}), "red lamp", " off.")
    orders.write("A9", "First line\nSecond line")
    orders.write_formula("A10", '=A7&"!"', None, "Done!")
    orders.write_comment("A1", "Ask the buyer.")
    orders.insert_textbox("G1", "In a box")
    orders.set_header("&LSalt && pepper&R&14Page &P of &N")
    chart = book.add_chart({"type": "column"})
    chart.add_series(
        {"name": "=Orders!$D$1", "categories": "=Orders!$A$2:$A$5", "values": "=Orders!$D$2:$D$5"}
    )
    chart.set_title({"name": "The prices"})
    orders.insert_chart("A12", chart)
    checks.write_column("A1", CHECKS)
    checks.write_column("C1", ["APPLE", "Plum", "Orders", "Yes", "=C4", "Mint"])
    checks.write_column("E1", ["Basil", "Mint", "Sage"])
    book.define_name("Letters", "='My checks'!$E$1:$E$3")
    book.close()
    return file.getvalue()
