"""These files are written by hand, so that each line is just where the test says."""

import random
import textwrap
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import docx
import lxml.html
import pytest
from documents.stand_ins import HOSTILE, Rewriter, Shuffler, upper, writing
from lxml import etree
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from zhuyi.documents import translate_bytes, translate_file
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits

FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
PICTURE = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"
PROSE = (
    "{} morning the ferry left the harbour before the sun was up, and the people on its deck said very "
    "little to one another. They watched the grey water, drank their tea, and waited for the far shore "
    "to come in sight."
)


def text(words, x=72, y=100, size=10, font="plain"):
    """`y` is from the top of the page."""
    encoding = "utf-16-be" if font == "chinese" else "cp1252"
    return f"BT /{font} {size} Tf {x} {842 - y} Td <{words.encode(encoding).hex()}> Tj ET"


def lines(rows, x=72, y=100, **look):
    return [text(row, x, y + 12 * index, **look) for index, row in enumerate(rows)]


def pdf(*pages, extra=""):
    fonts = "".join(
        f"/{key} <</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>"
        for key, name in FONTS.items()
    )
    fonts += (
        "/chinese <</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H"
        "/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
        "/joined <</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[49/fi/fl]>>>>"
    )
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode()]
    for page in pages:
        stream = zlib.compress("\n".join(page).encode())
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{extra}/Resources<</Font<<{fonts}>>>>"
            f"/Contents {len(objects) + 2} 0 R>>".encode()
        )
        objects.append(b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(stream), stream))
    data, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    return (
        data
        + table
        + b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (len(objects) + 1, len(data))
    )


def found(*pages, **options):
    return translate_bytes(Rewriter(), pdf(*pages, **options), "a.pdf")[0].decode().strip().split("\n\n")


REPORT = pdf(
    [
        text("The report", y=70, size=18),
        *lines(["The tea that we tasted this year was better than any that we had before,", "as they say."]),
        text("7", x=126, y=108, size=6),
        text("What to do", y=140, font="bold"),
        *lines(["3. Boil the water.", "4. Wait a little."], y=160),
        text("• Count to ten.", x=90, y=184),
        text("tea --brew <hot>", y=210, font="code"),
        *lines(["Name", "Green tea"], y=240),
        *lines(["Price", "12"], x=250, y=240),
        text("7 Not all of them.", y=760, size=8),
    ]
)


def written(tmp_path, extension, translator, **options):
    (tmp_path / "a.pdf").write_bytes(REPORT)
    return translate_file(translator, tmp_path / "a.pdf", tmp_path / f"a{extension}", **options).output


def shown(path):
    markup = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        markup = MarkdownIt().enable("table").use(footnote_plugin).render(markup)
    return lxml.html.document_fromstring(markup).body


def texts(body, path):
    return [" ".join(each.text_content().split()) for each in body.xpath(path)]


@pytest.mark.parametrize("order", ["by column", "by row", "at random"])
@pytest.mark.parametrize("count", [2, 3])
def test_columns_are_read_in_order_however_they_are_drawn(order, count):
    paragraphs = [PROSE.format(word) for word in ("One", "Next", "That", "Each", "Every")]
    rows = [row for each in paragraphs for row in textwrap.wrap(each, 96 // count, initial_indent="   ")]
    height = len(rows) // count + 1
    places = [(index % height, index // height, row) for index, row in enumerate(rows)]
    if order == "by row":
        places.sort()
    elif order == "at random":
        random.Random(0).shuffle(places)
    drawn = [
        text(row.strip(), 50 + 510 // count * column + 12 * row.startswith(" "), 120 + 12 * number)
        for number, column, row in places
    ]
    title = "A title that is long enough to span the columns"
    assert found([*drawn, text(title, 100, 80, size=18)]) == [f"# {title}", *paragraphs]


def test_a_paragraph_runs_past_heads_page_numbers_and_footnotes():
    rows = textwrap.wrap(PROSE.format("One"), 60)
    pages = [
        [
            text("The ferry", y=40),
            text(f"- {number + 11} -", 290, 810),
            *lines(part, y=700 if number == 0 else 100),
        ]
        for number, part in enumerate((rows[:2], rows[2:]))
    ]
    pages[0] += [text("1 In May.", y=770, size=8), text("1", 345, 708, size=6)]
    paragraph, note = found(*pages)
    assert (paragraph.replace("[^1]", ""), note) == (PROSE.format("One"), "[^1]: In May.")


def test_a_heading_at_the_top_of_each_page_is_no_running_head():
    pages = [
        [text(f"Chapter {number}", y=60, size=16), text("It rained all day and all night.")]
        for number in (1, 2)
    ]
    assert found(*pages)[::2] == ["# Chapter 1", "# Chapter 2"]


@pytest.mark.parametrize(
    ("end", "start", "expected"),
    [
        ("trans-", "lation", "translation"),
        ("well-", "known", "well-known"),
        ("high-", "est", "highest"),
        ("co-", "operate, as we co-operate", "co-operate, as we co-operate"),
        ("state-of-the-", "art", "state-of-the-art"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("pre-", "and post-war", "pre- and post-war"),
        ("1990–", "1995", "1990–1995"),
        ("https://example.org/", "a/b.html", "https://example.org/a/b.html"),
    ],
)
def test_a_word_broken_at_the_end_of_a_line(end, start, expected):
    opening = "This line is long enough to end in"
    assert found(lines([f"{opening} {end}", f"{start} here."])) == [f"{opening} {expected} here."]


def test_the_rows_of_a_long_table_are_no_running_heads():
    pages = [
        [
            text(f"{name} {page}{row}", x, 60 + 24 * row)
            for row in range(32)
            for name, x in (("Lot", 72), ("Box", 300))
        ]
        for page in range(1, 4)
    ]
    assert "".join(found(*pages)).count("| Lot") == 96


def test_ligatures_become_letters():
    assert found([text("The 1rst 2ower.", font="joined")]) == ["The first flower."]


def test_chinese_lines_join_without_a_space():
    first, second = (
        "我们今天研究机器翻译的方法，结果表明这个模型可以提高质量。",
        "但是我们仍然需要更多的数据和时间来完成工作。",
    )
    page = [
        text("一、研究方法", y=80, font="chinese"),
        *(text(row, x, y, font="chinese") for row, x, y in ((first[:18], 92, 100), (first[18:], 72, 115))),
        *(text(row, x, y, font="chinese") for row, x, y in ((second[:18], 92, 130), (second[18:], 72, 145))),
        text("第 1 页 共 1 页", 280, 810, font="chinese"),
    ]
    assert found(page) == ["# 一、研究方法", first, second]


def test_chinese_set_in_columns_is_read_from_the_right():
    words = "我们今天研究机器翻译的方法和结果以及这个模型的质量。"
    page = [
        text(each, 500 - 15 * (index // 16), 100 + 10 * (index % 16), font="chinese")
        for index, each in enumerate(words)
    ]
    assert found(page) == [words]


def test_a_page_turned_on_its_side():
    rows = textwrap.wrap(PROSE.format("One"), 60)
    assert found(["0 1 -1 0 842 0 cm", *lines(rows)], extra="/Rotate 90") == [PROSE.format("One")]


@pytest.mark.parametrize("extension", [".md", ".html"])
def test_the_structure_is_written(tmp_path, extension):
    body = shown(written(tmp_path, extension, upper()))
    assert texts(body, "h1|h2") == ["THE REPORT", "WHAT TO DO"]
    assert texts(body, "ol/li") == ["BOIL THE WATER.", "WAIT A LITTLE. COUNT TO TEN."]
    assert texts(body, "ol/li/ul/li") == ["COUNT TO TEN."]
    assert body.xpath("ol/@start|ol/li/@value")[0] == "3"
    assert texts(body, "pre") == ["tea --brew <hot>"]
    assert texts(body, "//th|//td") == ["NAME", "PRICE", "GREEN TEA", "12"]
    (link,) = body.xpath("p/sup/a/@href")
    assert "NOT ALL OF THEM." in body.get_element_by_id(link[1:]).text_content()


def test_the_structure_is_written_for_word(tmp_path):
    path = written(tmp_path, ".docx", upper(target="zh"), bilingual=True)
    document = docx.Document(path)
    paragraphs = [(each.style.name, each.text) for each in document.paragraphs]
    assert paragraphs[:2] == [("Heading 1", "The report"), ("Heading 1", "THE REPORT")]
    assert ("HTML Preformatted", "tea --brew <hot>") in paragraphs
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["Green tea\nGREEN TEA", "12"]
    assert len(document.element.xpath("//w:numPr")) == 3
    assert document.element.xpath("//w:footnoteReference/@w:id") == ["1"]
    notes = etree.fromstring(zipfile.ZipFile(path).read("word/footnotes.xml"))
    assert "".join(notes.itertext()) == " Not all of them.NOT ALL OF THEM."


@pytest.mark.parametrize("extension", [".md", ".html"])
def test_bilingual_output_doubles_only_the_words(tmp_path, extension):
    body = shown(written(tmp_path, extension, Shuffler(), bilingual=True))
    assert [len(body.xpath(path)) for path in ("ol/li", "pre", "//tr", "p/sup/a")] == [2, 1, 2, 1]
    assert "".join(texts(body, "ol/li")[0].split()) == "Boilthewater.BOILTHEWATER."


@pytest.mark.parametrize("words", HOSTILE)
def test_the_models_words_stay_words(tmp_path, words):
    for extension in (".md", ".html"):
        body = shown(written(tmp_path, extension, writing(words)))
        assert [texts(body, path)[0] for path in ("h1", "p[1]", "ol/li", "//td")] == [
            words,
            words + ("[1]" if extension == ".md" else "1"),
            words,
            words,
        ]
    assert docx.Document(written(tmp_path, ".docx", writing(words))).paragraphs[0].text == words


def test_what_is_left_out_gets_a_warning():
    stamp = "q 0.7 0.7 -0.7 0.7 400 0 cm " + text("DRAFT", y=600, size=40) + " Q"
    data = pdf(
        [text("It rained all day."), stamp], [PICTURE], [PICTURE, text("3", 290, 810)], [], [text("The end.")]
    )
    content, result = translate_bytes(upper(warn_of="end"), data, "a.pdf")
    assert content == b"IT RAINED ALL DAY.\n\nTHE END.\n"
    assert [(warning.location, warning.message.split()[0]) for warning in result.warnings] == [
        ("page 1", "slanting"),
        ("page 5, paragraph 1", "odd"),
        ("pages 2-3", "scanned,"),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pdf([PICTURE], []), "scanned.*OCR"),
        (pdf([PICTURE, text("Scanned with a phone", y=800)]), "scanned.*OCR"),
        (pdf([]), "no text in it. Check"),
        (pdf([text("\x01\x02\x03\x04\x05")]), "don't say which letters"),
        (b"", "could not be read as a PDF"),
        (b"<html>Not found</html>", "could not be read as a PDF"),
        (REPORT[:400], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_gets_a_message(data, message):
    with pytest.raises(ZhuyiError, match=message):
        translate_bytes(upper(), data, "a.pdf")


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_COST", 200_000, "too much to hold"),
        ("MAX_UNITS", 10, "more than 10 paragraphs"),
        ("MAX_PASSAGE_CHARACTERS", 20, "page 2"),
        ("FREE_EXPANSION_BYTES", 1000, "expands to more"),
    ],
)
def test_the_limits_hold(monkeypatch, limit, value, message):
    data = pdf([" " * 9_000_000], *[[text("It rained all day and all night.", y=400)]] * 12)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ZhuyiError, match=message):
        translate_bytes(upper(), data, "a.pdf")


def test_files_may_be_read_in_several_threads():
    with ThreadPoolExecutor(4) as pool:
        outputs = set(pool.map(lambda _: translate_bytes(upper(), REPORT, "a.pdf")[0], range(16)))
    assert outputs == {translate_bytes(upper(), REPORT, "a.pdf")[0]}


@pytest.mark.parametrize("seed", range(40))
def test_no_word_is_lost_or_doubled_wherever_it_is_drawn(seed):
    chance = random.Random(seed)
    places = chance.sample(
        [(x, y) for x in (50, 220, 390) for y in range(200, 600, 12)], chance.randint(1, 90)
    )
    words = [f"w{number}w" for number in range(len(places))]
    forms = (
        "{}",
        "• {}",
        "2. {}",
        "{} is here.",
        "and then {} goes on, and",
        "1 {}",
        "{} long-",
        "Table 1: {}",
    )
    page = [
        text(
            chance.choice(forms).format(word),
            *place,
            chance.choice((7, 10, 10, 12)),
            chance.choice(list(FONTS)),
        )
        for word, place in zip(words, places, strict=True)
    ]
    output = "".join(found(page))
    assert [output.count(word) for word in words] == [1] * len(words)
