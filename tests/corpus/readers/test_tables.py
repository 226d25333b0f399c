"""The usual ways of saving a table of pairs give the same pairs as the clean file."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.corpus.pairs import ReadOptions
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording
from zhuyi.text.languages import parse_language

PAIRS = [
    ("I am a student.", "我是學生。"),
    ("Yes, I am free; come in.", "是的，我有空。"),
    ('He said "no".', "他說不。"),
    ("NA", "不適用"),
    ("null", "空"),
]
SWAPPED = [pair[::-1] for pair in PAIRS]
CREDITED = [(*pair, f"CC-BY 2.0 Attribution: #{n}") for n, pair in enumerate(PAIRS)]
LAYOUTS = {
    "plain": PAIRS,
    "header": [("English", "Chinese"), *PAIRS],
    "codes": [("zh_TW", "EN-us"), *SWAPPED],
    "chinese header": [("中文", "英文"), *SWAPPED],
    "roles": [("Source text", "Translation"), *PAIRS],
    "roles the other way": [("原文", "译文"), *SWAPPED],
    "one language named": [("English", "Translation"), *PAIRS],
    "numbered headings": [("sentence1", "sentence2"), *PAIRS],
    "generic headings": [("Word", "Definition"), *PAIRS],
    "from and to": [("from", "to"), *PAIRS],
    "qualified headings": [("Chinese (ROC)", "English term"), *SWAPPED],
    "chinese compounds": [("中文名稱", "英文術語"), *SWAPPED],
    "two headers": [("English", "Chinese"), ("英文", "中文"), *PAIRS],
    "unknown header over numbers": [
        ("Nr", "Ours", "Theirs"),
        *((str(n), *p) for n, p in enumerate(PAIRS, 1)),
    ],
    "swapped": SWAPPED,
    "credits": CREDITED,
    "notes": [(*pair, "checked by the team") for pair in PAIRS],
    "ids": [(str(n), *pair) for n, pair in enumerate(PAIRS, 1)],
    "tatoeba export": [(f"{n}71", a, f"{n}93", b) for n, (a, b) in enumerate(PAIRS, 1)],
    "data frame": [("", "text_en", "text_zh"), *((str(n), *pair) for n, pair in enumerate(PAIRS))],
    "three languages": [("id", "French", "zh", "en"), *(("1", "oui", *pair) for pair in SWAPPED)],
    "title": [("My phrases",), (), *PAIRS],
    "title and header": [("Phrases", ""), ("Exported:", "2024-05-01"), ("", ""), ("en", "zh"), *PAIRS],
    "margin": [("", *pair, "") for pair in PAIRS],
    "joined files": [("en", "zh"), *PAIRS[:2], ("en", "zh"), *PAIRS[2:]],
}


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(**sheets):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(file)
    return file.getvalue()


SAVERS = {
    "raw.tsv": lambda rows: "".join("\t".join(row) + "\n" for row in rows).encode(),
    "excel.txt": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "comma.csv": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "semicolon.csv": lambda rows: as_csv(rows, delimiter=";").encode("gb18030"),
    "quoted.csv": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL, lineterminator="\r").encode(
        "big5", "ignore"
    ),
    "book.xlsx": lambda rows: as_workbook(Phrases=rows),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(name, content, languages="en zh", notes=None, **options):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        source, target = map(parse_language, languages.split())
        with recording(quietly=True) as said:
            pairs = list(read_pairs(folder / name, source, target, options=ReadOptions(**options)))
        if notes is not None:
            notes += said
        return [pair[:2] for pair in pairs]

    return read


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_saved_every_way(read, layout, name):
    rows = LAYOUTS[layout]
    if name == "quoted.csv" and layout == "roles the other way":
        rows = [("原文", "譯文"), *SWAPPED]  # Big5 has no 译
    assert read(name, SAVERS[name](rows)) == PAIRS


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(*[st.text(' ,;"\n1', max_size=6)] * 2), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(read, middles, delimiter, quoting):
    pairs = [(f"a{one}a", f"字{other}字") for one, other in middles]
    assert read("any.csv", as_csv([("en", "zh"), *pairs], delimiter=delimiter, quoting=quoting)) == pairs


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Go away.', "走开。"), ("Hello.", "你好。"), ('Stop," he said.', "他说停。")],
        [("Go away.", '"走开。'), ("Hello.", '你好。"'), ("Stop.", "停。")],
        [('"Go away.', '走开。"'), ("Hello.", "你好。")],
        [('"Hello."', '"你好。"'), ("Stop.", "停。")],
        [('"Hello," he said.', "他说你好。"), ('"Yes, do."', "好的。")],
    ],
)
def test_quotation_marks_in_a_plain_tsv_are_text(read, pairs):
    assert read("quotes.tsv", SAVERS["raw.tsv"](pairs)) == pairs


@pytest.mark.parametrize("separator", [", ", " , ", " = ", " -> ", " ||| "])
def test_quoted_cells_typed_with_spaces_round_them(read, separator):
    text = f'"Yes, do"{separator}"好"\n "Go"{separator}"""走""吧" \n'
    assert read("typed.txt", text) == [("Yes, do", "好"), ("Go", '"走"吧')]


def test_an_unclosed_quotation_mark_in_a_csv_swallows_nothing(read):
    pairs = [('"Go', "走"), ("Stop", "停"), ("Yes, do", "好")]
    assert read("open.csv", '"Go,走\nStop,停\n"Yes, do",好\n') == pairs


@pytest.mark.parametrize(
    ("languages", "text"),
    [
        ("en zh", "cat\t猫\n"),
        ("en zh", "Zhuyi\tZhuyi\n"),
        ("en zh", "iPhone\tiPhone\nAPI\tAPI\nlamp\t灯\n"),
        ("en zh", "English\t英语\nChinese\t中文\n"),
        ("en zh", "source\t来源\ntarget\t目标\n"),
        ("en zh", "translation\t翻译\n"),
        ("en zh", "word\t单词\n"),
        ("en de", "text\tText\n"),
        ("en zh", "Really??\t真的??\n"),
        ("en zh", "C#\tC#\n#1\t第一\n"),
        ("en de", "German\tDeutsch\n"),
        ("en de", "it\tes\nhe\ter\n"),
        ("en de", "computer\tRechner\n"),
        ("en de", "mobile phone\tHandy\nGift Card\tGift Card\n"),
        ("en de", "1 2 3\t3 2 1\n4 5\t5 4\n"),
        ("en de", "1\teins\n2\tzwei\n"),
        ("en de", "ba ku ti ro\tul em ob ish\nti ro ba\tob ish ul\n"),
        ("qaa qab", "ba ku\tul em\n"),
    ],
)
def test_small_glossaries_and_toy_corpora_are_taken_as_written(read, languages, text):
    assert read("terms.tsv", text, languages) == [tuple(line.split("\t")) for line in text.splitlines()]


@pytest.mark.parametrize(
    "separator", [",", ", ", ";", " = ", " ||| ", " | ", " -> ", "，", "\t\t", ": ", "：", " - "]
)
def test_a_glossary_typed_by_hand(read, separator):
    assert read("terms.txt", f"# terms\nred lamp{separator}红灯\n\ncat{separator}猫") == [
        ("red lamp", "红灯"),
        ("cat", "猫"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "lamp\t\t灯\nZhuyi\tZhuyi\n",
        "lamp,灯,a thing\nZhuyi,Zhuyi,the name of the product\n",
        "灯,lamp,a thing\nZhuyi,Zhuyi,\n",
        "```\nlamp\t灯\nZhuyi\tZhuyi\n```\n",
        "| en | zh |\n|:-|:-:|\n| lamp | 灯 |\n| Zhuyi | Zhuyi |\n",
    ],
)
def test_a_glossary_of_two_lines(read, text):
    assert read("terms.txt", text) == [("lamp", "灯"), ("Zhuyi", "Zhuyi")]


def test_names_with_notes_are_not_translated_by_their_notes(read):
    assert read("names.csv", "Zhuyi,Zhuyi,the product\niPod,iPod,a brand\n") == [
        ("Zhuyi",) * 2,
        ("iPod",) * 2,
    ]


def test_a_header_that_cannot_be_recognised_is_pointed_out(read):
    notes = []
    assert read("a.csv", "Ours,Theirs\nlamp,灯\n", notes=notes)[0] == ("Ours", "Theirs")
    assert "line 1 was read as a pair. If it is a header" in notes[0]


@pytest.mark.parametrize("name", ["libreoffice.ods", "libreoffice.xls"])
def test_other_spreadsheets(read, name):
    assert read(name, (Path(__file__).parent / "samples" / name).read_bytes()) == [
        ("I am a student.", "我是学生。"),
        ("Yes, I am free.", "是的，我有空。"),
        ("The café is closed.", "咖啡馆关门了。"),
        ("red lamp", "红灯"),
    ]


def test_languages_that_share_a_script_are_told_apart(read):
    english, french, german = (
        ["The dog is sleeping in the garden.", "Where is the station?"],
        ["Le chien dort dans le jardin.", "Où est la gare ?"],
        ["Der Hund schläft im Garten.", "Wo ist der Bahnhof?"],
    )
    expected, notes = list(zip(english, german, strict=True)), []
    assert read("two.tsv", SAVERS["raw.tsv"](zip(german, english, strict=True)), "en de", notes) == expected
    assert "English from column 2" in notes[0]
    assert (
        read("three.tsv", SAVERS["raw.tsv"](zip(french, german, english, strict=True)), "en de") == expected
    )


def test_the_detector_is_not_loaded_when_the_script_settles_the_order(tmp_path):
    (tmp_path / "terms.tsv").write_text("红色的灯\tthe red lamp\n", encoding="utf-8")
    program = (
        "import sys; from zhuyi.corpus.readers.reading import read_pairs;"
        "from zhuyi.text.languages import Language;"
        "pair = next(read_pairs(sys.argv[1], Language('en'), Language('zh')));"
        "print(pair.source, 'py3langid' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "terms.tsv"], text=True)
    assert output.strip() == "the red lamp False"


def test_empty_and_repeated_rows_are_kept_and_odd_ones_remarked_on(read):
    notes = []
    pairs = read("test.tsv", "\t一\na\t二\n\t\na\t二\nb\nc\t三\textra\n", notes=notes)
    assert pairs == [("", "一"), ("a", "二"), ("", ""), ("a", "二"), ("b", ""), ("c", "三")]
    assert any("missing on line 5" in note for note in notes)
    assert any("more cells" in note and "line 6" in note for note in notes)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "English,French\nyes,oui\n", "no column for.*--columns"),
        ("a.csv", "en,zh,zh\nyes,是,对\n", "more than one column.*--columns"),
        ("a.csv", "yes,是\nno,不\nYes, do,好\n", "line 3: 3 cells"),
        ("a.tsv", "the first thing\tthe second thing\t东西\n", "3 columns.*--columns"),
        ("a.txt", "Well, no.\nOne line.\nYes, yes, yes.\n", "two columns.*--separator"),
        ("a.csv", "lamp,??\ncat,?\n", "question marks.*CSV UTF-8"),
        ("a.tsv", "", "holds no pairs"),
        ("a.csv", "en,zh\n", "holds no pairs"),
        ("a.jsonl", '{"en": "a", "zh": "一"}\n{"en": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"en": ["a"], "zh": "一"}\n', "line 1: a list"),
        ("a.jsonl", '{"en": "\\ud83d", "zh": "一"}\n', "half a character"),
        ("a.jsonl", '{"en": "a", "zh": "一"}\n42\n', "line 2: not a pair"),
        ("a.jsonl", "[" * 100_000, "nested more than"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0 damaged", "not a spreadsheet"),
        ("a.xlsx", as_workbook(One=PAIRS, Two=PAIRS), "One, Two.*--sheet"),
        ("a.xml", '<?xml version="1.0"?><html/>', "neither TMX nor XLIFF"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_message_names_the_cause(read, name, content, message):
    with pytest.raises(ZhuyiError, match=message):
        read(name, content)


def test_options_settle_what_is_ambiguous(read):
    assert read("a.csv", "en,zh,zh\nyes,是,对\n", columns="1,3") == [("yes", "对")]
    assert read("a.csv", "Ours,Theirs\n是,yes\n", columns="theirs, ours") == [("yes", "是")]
    assert read("a.txt", "yes::是\n", separator="::") == [("yes", "是")]
    assert read("a.tsv", "cat\t猫".encode("gbk"), encoding="gbk") == [("cat", "猫")]
    assert read("a.xlsx", as_workbook(One=PAIRS, Two=[(42, 4.5)]), sheet="two") == [("42", "4.5")]
    with pytest.raises(ZhuyiError, match="no column '3'"):
        read("a.csv", "yes,是\n", columns="1,3")
    notes = []
    read("a.csv", "yes,是\n", notes=notes, sheet="1")
    assert "--sheet does not apply" in notes[0]


def test_a_sheet_with_two_cells_far_apart_is_refused_before_it_is_loaded(read):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["XFD5000"] = "a", "b"
    workbook.save(file)
    with pytest.raises(ZhuyiError, match=r"mostly for its cells.*save them as CSV"):
        read("far.xlsx", file.getvalue())


@pytest.mark.parametrize(
    "record",
    [
        lambda a, b: {"id": 7, "translation": {"zh": b, "en": a}},
        lambda a, b: {"zh-TW": b, "en": a, "tags": ["x"]},
        lambda a, b: {"source": a, "target": b},
        lambda a, b: {"q": b, "r": a},
        lambda a, b: [a, b],
    ],
)
def test_json_shapes(read, record):
    records = [record(*pair) for pair in PAIRS]
    lines = "\n".join(map(json.dumps, records))
    assert read("a.jsonl", lines) == read("lines.json", lines) == PAIRS
    assert (
        read("a.json", json.dumps(records, indent=1))
        == read("b.json", json.dumps({"data": records}))
        == PAIRS
    )


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_that_is_misnamed_or_copied_with_its_fence(read, name):
    records = [{"en": a, "zh": b} for a, b in PAIRS]
    assert read(name, json.dumps(records, indent=1)) == PAIRS
    assert read(name, "\n".join(["```json", *map(json.dumps, records), "```"])) == PAIRS


def test_a_json_object_is_a_glossary(read):
    assert read("terms.json", json.dumps(dict(PAIRS))) == PAIRS
    assert read("columns.json", json.dumps({"en": list(dict(PAIRS)), "zh": list(dict(SWAPPED))})) == PAIRS
