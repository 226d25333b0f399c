from io import BytesIO

import openpyxl
import pptx
import pytest
from documents.formats.office.samples import chinese, deck, members, saved, to_chinese, translated
from documents.stand_ins import HOSTILE, Rewriter, Shuffler, marked, upper, writing
from lxml import etree

from zhuyi.documents import translate_bytes
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits

DECK = deck()


def test_runs_are_joined_and_the_masters_prompts_left_out():
    translator = Rewriter()
    assert translated(DECK, "a.pptx", translator) == DECK
    assert sorted(map(marked, translator.seen)) == sorted(
        [
            *("Our plans for the year", "Turn the ‹red lamp› off, and read ‹the guide›."),
            *("First line", "Second line", "After a tab", "Speak slowly.", "A cell", "In a group"),
            *("The weather", "Spring", "Summer", "Rain"),
        ]
    )


def test_python_pptx_reads_the_translation():
    first, second = pptx.Presentation(BytesIO(translated(DECK, "a.pptx", Shuffler(chinese)))).slides
    sentence, lines = first.placeholders[1].text_frame.paragraphs
    assert [run.text for run in sentence.runs if run.font.bold] == [chinese("red lamp")]
    assert [run.text for run in sentence.runs if run.hyperlink.address] == [chinese("the guide")]
    assert lines.text == chinese("First line\vSecond line\tAfter a tab")
    assert first.notes_slide.notes_text_frame.text == chinese("Speak slowly.")
    table, group, frame = second.shapes
    assert table.table.cell(0, 0).text == chinese("A cell")
    assert group.shapes[0].shapes[0].text == chinese("In a group")
    plot = frame.chart.plots[0]
    assert list(plot.categories) == [chinese("Spring"), chinese("Summer")]
    assert (plot.series[0].name, plot.series[0].values) == (chinese("Rain"), (3, 1))
    data = openpyxl.load_workbook(BytesIO(frame.chart.part.chart_workbook.xlsx_part.blob))
    assert list(data.active.values)[:2] == [(None, chinese("Rain")), (chinese("Spring"), 3)]


@pytest.mark.parametrize(("target", "tag", "font"), [("zh", "zh-CN", "宋体"), ("zh-TW", "zh-TW", "新細明體")])
def test_the_language_and_a_font_for_it_are_named(target, tag, font):
    parts = members(translated(DECK, "a.pptx", Rewriter(chinese, target=target)))
    slide, theme = (etree.fromstring(parts[f"ppt/{name}1.xml"]) for name in ("slides/slide", "theme/theme"))
    assert {run[0].get("lang") for run in slide.iter("{*}r") if run[-1].text.strip()} == {tag}
    assert {each.get("typeface") for each in theme.iter("{*}ea")} == {font}


@pytest.mark.parametrize(
    ("old", "new"), [("Arial", "Microsoft YaHei"), ("楷体", "楷体"), ("MS Mincho", "SimSun")]
)
def test_only_a_font_without_the_characters_is_replaced(old, new):
    slides = pptx.Presentation(BytesIO(DECK))
    properties = slides.slides[0].shapes.title.text_frame.paragraphs[0].runs[0].font._element
    etree.SubElement(properties, properties.tag.replace("rPr", "ea"), typeface=old)
    slide = etree.fromstring(members(translated(saved(slides), "a.pptx"))["ppt/slides/slide1.xml"])
    assert [each.get("typeface") for each in slide.iter("{*}ea")] == [new]


def test_warnings_count_slides_as_they_are_shown():
    slides = pptx.Presentation(BytesIO(DECK))
    order = slides.element.sldIdLst
    order.append(order[0])
    _, result = translate_bytes(Rewriter(warn_of="Speak"), saved(slides), "a.pptx")
    assert [warning.location for warning in result.warnings] == ["slide 2, notes, paragraph 1"]


def test_model_output_stays_text():
    hostile = " ".join(HOSTILE)
    first, second = pptx.Presentation(BytesIO(translated(DECK, "a.pptx", writing(hostile)))).slides
    assert first.shapes.title.text == second.shapes[2].chart.plots[0].series[0].name == hostile


def test_the_limit_on_paragraphs_is_for_all_the_slides_together(monkeypatch):
    slides = pptx.Presentation()
    for _ in range(30):
        slides.slides.add_slide(slides.slide_layouts[5]).shapes.title.text = "Go."
    monkeypatch.setattr(limits, "MAX_UNITS", 25)
    with pytest.raises(ZhuyiError, match="more than 25 paragraphs"):
        translated(saved(slides), "a.pptx")


@pytest.mark.parametrize("name", ["a.pptx", "a.xlsx", "a.odt"])
@pytest.mark.parametrize("data", [b"\xd0\xcf\x11\xe0\xa1\xb1", DECK[:2000], b""], ids=["old", "cut", "empty"])
def test_other_files_are_refused(name, data):
    with pytest.raises(ZhuyiError, match=name):
        translated(data, name)


@pytest.mark.parametrize("name", ["ph-populated-placeholders", "shp-shapes", "sld-notes", "tbl-cell"])
def test_powerpoints_own_files(shared, name):
    data = (shared / "formats" / f"{name}.pptx").read_bytes()
    assert translated(data, "a.pptx", Rewriter()) == data
    before, after = members(data), members(translated(data, "a.pptx", upper()))
    pptx.Presentation(BytesIO(translated(data, "a.pptx", to_chinese())))
    for member in before:
        if member.startswith(("ppt/slides/s", "ppt/notesSlides/n", "ppt/diagrams/d", "ppt/charts/c")):
            old, new = (
                "".join(text.text or "" for text in etree.fromstring(parts[member]).iterfind(".//{*}r/{*}t"))
                for parts in (before, after)
            )
            assert new == old.upper()
