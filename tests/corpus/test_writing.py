"""What a spreadsheet would take for a formula stays text, and comes back as it was."""

import openpyxl
import pytest

from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.corpus.writing import write_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording
from zhuyi.text.languages import Language

LANGUAGES = Language("en"), Language("de")
TEXTS = ["=1+1", "+49 30 1234", "- Who is there?", "@SUM(A1)", "{=1+1}", "'=1+1", "007", "1/2", "TRUE"]
TEXTS += ["https://example.org", "<r>a & b</r>", "a_x0041_b", '=HYPERLINK("a","b")']
PAIRS = [Pair(text, f"{text} und so", line) for line, text in enumerate(TEXTS, 1)]
ROWS = [list(pair[:2]) for pair in PAIRS]


def written(path, pairs=PAIRS):
    write_pairs(path, pairs, *LANGUAGES)
    return path


@pytest.mark.parametrize("name", ["a.tsv", "a.jsonl", "a.xlsx"])
def test_they_read_back_unchanged(tmp_path, name):
    assert [list(pair[:2]) for pair in read_pairs(written(tmp_path / name), *LANGUAGES)] == ROWS


def test_a_tsv_file_is_not_escaped_but_the_user_is_told(tmp_path):
    with recording(quietly=True) as notes:
        path = written(tmp_path / "a.tsv")
    assert [line.split("\t") for line in path.read_text("utf-8").splitlines()] == ROWS
    assert "In 5 pairs" in notes[0] and "a.xlsx" in notes[0]


def test_every_cell_of_a_workbook_is_text(tmp_path):
    sheet = openpyxl.load_workbook(written(tmp_path / "a.xlsx")).active
    assert {(cell.data_type, cell.number_format) for row in sheet.rows for cell in row} == {("s", "@")}


def test_what_a_sheet_cannot_hold_is_refused_and_not_cut(tmp_path):
    for pairs in (PAIRS[:1] * 2**20, [Pair("a" * 2**15, "b", 1)]):
        with pytest.raises(ZhuyiError, match=r"\.tsv"):
            written(tmp_path / "a.xlsx", pairs)
