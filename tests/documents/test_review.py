"""A document goes to a reviewer as XLIFF and comes back; a report says what needs a look."""

import json
import re
from io import BytesIO

import openpyxl
import pytest
from documents.stand_ins import HOSTILE, upper, write_tree, writing
from documents.test_reruns import members, replace_in, write_document
from lxml import etree, html
from support import TOY_MODEL, run_zhuyi

import zhuyi
from zhuyi.documents import review_report, translate_bytes, translate_file
from zhuyi.documents.formats.table import FORMATS, format_of
from zhuyi.errors import ZhuyiError


@pytest.fixture(scope="module")
def translator():
    return zhuyi.load(source="en", target="zh")


@pytest.mark.parametrize("extension", [row.extensions[0] for row in FORMATS if ".xlf" not in row.extensions])
def test_a_reviewers_text_comes_back_into_any_document(tmp_path, translator, extension):
    source = write_document(tmp_path / f"en{extension}", ["I am a student."])
    output = tmp_path / "out" / format_of(source).output_name(source)
    translate_file(upper(target="zh"), source, tmp_path / "review.xlf")
    replace_in(tmp_path / "review.xlf", "STUDENT", "pupil")
    translate_file(translator, source, output)
    translate_file(translator.with_options(memory=tmp_path / "review.xlf"), source, output)
    assert "pupil" in b"".join(members(output).values()).decode(errors="ignore")


@pytest.mark.parametrize("extension", [".po", ".xlf"])
def test_the_memory_replaces_only_the_drafts_that_nobody_has_edited(tmp_path, translator, extension):
    memory = {"I am a student.": "本人是学生。", "The cat sleeps.": "猫在打盹。"}
    source = write_document(tmp_path / f"en{extension}", [*memory, "It rains."])
    output = tmp_path / f"zh{extension}"
    translate_file(translator, source, output)
    replace_in(output, "学生", "学徒")
    for _ in range(2):  # the record outlasts a rerun
        translate_file(translator, source, output)
    before = output.read_text("utf-8")
    result = translate_file(translator.with_options(memory=memory), source, output)
    after = output.read_text("utf-8")
    assert (result.translated, result.kept) == (1, 2)
    assert ("学徒" in after, "本人" in after, "打盹" in after) == (True, False, True)
    flag = "fuzzy" if extension == ".po" else "needs-review"
    assert (before.count(flag), after.count(flag)) == (3, 2)


@pytest.mark.parametrize("has_output", [False, True])
def test_xliff_carries_codes_and_remarks_and_only_reviewed_units_return(tmp_path, translator, has_output):
    write_tree(tmp_path, {"a.md": "Click **Save** in `a<b`.\n\nOpen\n\nOpen\n\nI am a student.\n"})
    source, review = tmp_path / "a.md", tmp_path / "a.xlf"
    translate_file(upper(target="zh", warn_of="Click"), source, review)
    units = etree.parse(review).findall(".//{*}trans-unit")
    assert [note.text for note in units[0].findall("{*}note")] == ["line 1", "odd: odd"]
    assert units[0].find("{*}source/{*}x").get("equiv-text") == "a<b"
    targets = iter(['在 <x id="3"/> 中单击<g id="1">保存</g>。', "打开", "开着", "I AM A STUDENT."])
    text = re.sub("(<target[^>]*>).*</", lambda m: f"{m[1]}{next(targets)}</", review.read_text("utf-8"))
    review.write_text(text, "utf-8")
    if has_output:
        translate_file(translator, source, tmp_path / "b.md")
    translate_file(translator.with_options(memory=review), source, tmp_path / "b.md")
    *reviewed, other = (tmp_path / "b.md").read_text("utf-8").split("\n\n")
    assert (reviewed, "学生" in other) == (["在 `a<b` 中单击**保存**。", "打开", "开着"], True)

    with pytest.raises(ZhuyiError, match="--overwrite"):
        translate_file(translator, source, review)
    translate_file(translator, source, review, overwrite=True)
    targets = etree.parse(review).findall(".//{*}trans-unit/{*}target")
    assert [each.text for each in targets if each.get("state") == "translated"] == ["在 ", "打开", "开着"]
    assert 0 < float(targets[-1].getparent().get("{urn:zhuyi:xliff:1}confidence")) <= 1


def test_a_report_counts_words_and_puts_a_persons_work_last(translator):
    translator = translator.with_options(memory={"Wait 5 days.": "等 5 天。"})
    _, result = translate_bytes(translator, b"Wait 5 days.\n\nWait 14 days!\n\nI am a student.\n", "a.md")
    report = json.loads(review_report(result, ".json"))
    assert report["words"] == {"exact": 3, "near": 3, "new": 4}
    assert report["segments"][-1]["location"] == "line 1"


@pytest.mark.parametrize("text", [*HOSTILE, "=1+1", "<r>a</r>"])
def test_text_in_a_report_stays_text_and_warnings_come_first(text):
    _, result = translate_bytes(writing(text, warn_of="two"), b"one\ntwo\n", "<i>.txt")
    page = html.fromstring(review_report(result))
    sheet = openpyxl.load_workbook(BytesIO(review_report(result, ".xlsx"))).active
    expected = ["<i>.txt", "line 2", "two", text, None, None, "odd: odd"]
    assert [cell.text for cell in page.find(".//tbody/tr")] == expected
    assert not page.xpath("//td/* | //script | //*[@src or @href]")
    assert [cell.value for cell in sheet[2]] == expected
    assert sheet["D2"].data_type == "s"


@pytest.mark.parametrize("given", ["text", "in/a.txt", "in/b.md", "in"])
def test_the_command_reports_and_prints_objects_for_any_input(tmp_path, given):
    write_tree(tmp_path, {"in/a.txt": "red cat.\n", "in/b.md": "red cat.\n"})
    what = ["red cat."] if given == "text" else ["-i", tmp_path / given]
    what += ["-o", tmp_path / "out"] * (given == "in")
    result = run_zhuyi("translate", "-m", TOY_MODEL, *what, "--json", "--report", tmp_path / "r.json")
    printed = [json.loads(line) for line in result.stdout.splitlines()]
    rows = json.loads((tmp_path / "r.json").read_text("utf-8"))["segments"]
    assert [row["source"] for row in rows] == ["red cat."] * (2 if given == "in" else 1)
    for name in ("source", "text", "confidence", "match"):
        assert [each[name] for each in printed] == [row[name] for row in rows]
