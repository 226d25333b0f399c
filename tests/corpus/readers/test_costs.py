"""Corpora and memories that would take too much memory. The limits are lowered."""

import io
import zipfile

import pytest
from documents.stand_ins import pairs_in

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import ZipArchive
from zhuyi.parsers.sheet_costs import spend_on_workbook
from zhuyi.support import limits

SHARING = '<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>'
STRINGS = f"<sst><si><t>Go</t></si><si><t>{'Geh ' * 1000}</t></si></sst>"
FILLED = 'office:value-type="string"><text:p>{}</text:p></table:table-cell>'


@pytest.fixture(autouse=True)
def one_megabyte(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COST", limits.MEGABYTE)


def xlsx(rows):
    return {"xl/sharedStrings.xml": STRINGS, "xl/worksheets/sheet1.xml": rows}


def ods(rows, columns, rest):
    row = f'<table:table-row table:number-rows-repeated="{rows}">'
    return {"content.xml": f'{row}<table:table-cell table:number-columns-repeated="{columns}" {rest}'}


@pytest.mark.parametrize(
    ("modest", "costly"),
    [
        (xlsx(SHARING * 50), xlsx(SHARING * 100)),
        (xlsx('<c r="Z9999" s="1"/>'), xlsx('<c r="Z9999"><v>1</v></c>')),  # a style alone loads nothing
        (xlsx("<row><c></c></row>" * 200), xlsx("<row><c></c></row>" * 200 + "<c></c>" * 100)),
        (ods(10**6, 1000, "/>"), ods(1000, 20, FILLED.format("Go"))),
        (ods(100, 2, FILLED.format("Go")), ods(100, 2, FILLED.format('<text:s text:c="5000"/>'))),
    ],
)
def test_a_workbook_is_judged_before_it_is_loaded(modest, costly):
    def judge(members):
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        with limits.counting("book"):
            spend_on_workbook(ZipArchive(file.getvalue(), name="book"))

    judge(modest)
    with pytest.raises(ZhuyiError, match="too much to hold"):
        judge(costly)


@pytest.mark.parametrize(
    ("name", "frame", "unit"),
    [
        (
            "a.xlf",
            '<xliff><file source-language="en" target-language="de">{}</file></xliff>',
            "<trans-unit><source>Go</source><target>Geh</target></trans-unit>",
        ),
        ("a.po", 'msgid ""\nmsgstr "Language: de"\n{}', 'msgid "Go"\nmsgstr "Geh"\n'),
    ],
)
def test_a_memory_that_is_read_whole_is_counted(tmp_path, name, frame, unit):
    assert len(pairs_in(tmp_path / name, frame.format(unit * 100).encode())) == 100
    with pytest.raises(ZhuyiError, match=r"too much to hold.*export it as TMX"):
        pairs_in(tmp_path / name, frame.format(unit * 1000).encode())


def test_tmx_is_bounded_by_its_longest_unit_and_not_by_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 100_000)
    unit = '<tu><tuv xml:lang="en"><seg>Go{}</seg></tuv><tuv xml:lang="de"><seg>Geh</seg></tuv></tu>'
    assert len(pairs_in(tmp_path / "a.tmx", f"<tmx>{unit.format('') * 3000}</tmx>".encode())) == 3000
    with pytest.raises(ZhuyiError, match="the limit for one unit"):
        pairs_in(tmp_path / "a.tmx", f"<tmx>{unit.format('<ph/>' * 50_000)}</tmx>".encode())
