import csv
import io
import random

import pytest
from documents.formats.office.samples import translated
from documents.stand_ins import HOSTILE, Rewriter, upper, write_tree, writing

from zhuyi.documents import FileResult, FileSkipped, translate_bytes, translate_folder
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording

ROWS = [
    ["id", "title", "price", "link", "shown", "description"],
    ["lamp", "Red lamp", "3,50", "https://example.com/a", "true", 'It is "big", and red.\nBuy it; now.'],
    ["desk", "Desk", "12", "https://example.com/b", "false", "=B2"],
]


def table(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def with_upper(rows, *columns):
    body = [[cell.upper() if at in columns else cell for at, cell in enumerate(row)] for row in rows[1:]]
    return [rows[0], *body]


def run(text, name="a.csv", translator=None, **options):
    return translated(text.encode(), name, translator or upper(), **options).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ("a.csv", {}),
        ("a.csv", {"delimiter": ";", "lineterminator": "\n"}),
        ("a.csv", {"quoting": csv.QUOTE_ALL}),
        ("a.csv", {"delimiter": "\t"}),
        ("a.tsv", {"delimiter": "\t"}),
        ("a.tsv", {}),
    ],
)
def test_the_columns_of_prose_are_chosen_and_named(name, dialect, encoding):
    data = table(ROWS, **dialect).encode(encoding)
    assert translated(data, name, Rewriter()) == data
    with recording(quietly=True) as notices:
        assert translated(data, name, upper()) == table(with_upper(ROWS, 1, 5), **dialect).encode(encoding)
    assert "columns title, description" in notices[-1]


@pytest.mark.parametrize("column", ["Title", "b", "2"])
@pytest.mark.parametrize("above", ["", "sep=,\r\n", "Our stock\r\n\r\n"])
def test_columns_by_heading_letter_or_number(column, above):
    assert run(above + table(ROWS), columns=[column]) == above + table(with_upper(ROWS, 1))


def test_a_heading_comes_before_a_letter():
    assert run("b,a\none,two\n", columns=["a"]) == "b,a\none,TWO\n"


def test_a_first_row_that_is_data_is_translated_or_warned_of():
    assert run("1,Good day.\n2,Go on.\n") == "1,GOOD DAY.\n2,GO ON.\n"
    _, result = translate_bytes(upper(), b"Lamp,Red\nDesk,Brown\n", "a.csv")
    assert [warning.location for warning in result.warnings] == ["line 1"]


def test_dates_and_a_stray_word_among_numbers_are_not_prose():
    text = "when,price,text\n2 Jan 2024,about 3,Go\n3 Jan 2024,4,Go\n4 Jan 2024,5,Go\n"
    assert run(text) == text.replace("Go", "GO")


def test_the_columns_of_other_languages_stay():
    assert run("key,en,fr\nhi,Hello,Salut\n") == "key,en,fr\nhi,HELLO,Salut\n"


def test_quotation_marks_in_a_tsv_that_knows_no_quoting():
    text = 'id\ttext\n1\t"Go," he said.\n2\t"Never\n3\tagain"\n'
    assert run(text, "a.tsv") == "id\ttext" + text[7:].upper()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", " =A1"])
def test_no_cell_becomes_a_formula(text):
    assert run("text\nGo on\n", translator=writing(text)) == f"text\n'{text}\n"


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_the_csv_module_reads_back_whatever_was_written(name, separator):
    chance = random.Random(0)
    for text in [*HOSTILE, '"a', 'a",b;c'] * 3:
        cells = ["a" + "".join(chance.choices(['"', ",", ";", " ", "b"], k=6)) + "c" for _ in range(5)]
        source = table([["key", "text"], *([cell, cell] for cell in cells)], delimiter=separator)
        output = run(source, name, writing(text), columns=["text"])
        rows = list(csv.reader(io.StringIO(output), delimiter=separator))[1:]
        assert [[key, cell.removeprefix("'")] for key, cell in rows] == [[cell, text] for cell in cells]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [('a,b\n1,"Go on\n2,Stop\n', [], "line 2: a cell opens"), ("a,b\n1,Go\n", ["3"], "no column '3'")],
)
def test_refusals(text, columns, message):
    with pytest.raises(ZhuyiError, match=message):
        run(text, columns=columns)


def test_in_a_folder_a_table_is_data_unless_columns_are_given(tmp_path):
    write_tree(tmp_path / "in", {"a.csv": table(ROWS)})
    for columns, outcome in (((), FileSkipped), (["title"], FileResult)):
        (result,) = translate_folder(upper(), tmp_path / "in", tmp_path / "out", columns=columns)
        assert isinstance(result, outcome)
