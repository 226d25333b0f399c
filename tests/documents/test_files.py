import subprocess
import sys
from types import SimpleNamespace

import pytest
from documents.stand_ins import Rewriter, upper, write_tree, writing
from hypothesis import given, settings
from hypothesis import strategies as st

import zhuyi
from zhuyi.documents import (
    translate_bytes,
    translate_file,
)
from zhuyi.errors import ZhuyiError

SAMPLES = {
    "a.txt": "Café au lait.\n\n  Déjà vu, très bien.\n",
    "a.md": "# Café au lait\n\nDéjà vu, *très* bien.\n",
    "a.html": "<p>Café au lait\n<p>Déjà vu, <b>très</b> bien.\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nCafé au lait.\nDéjà vu, très bien.\n",
    "a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nCafé au lait.\nDéjà vu, très bien.\n",
    "a.json": '{"a": "Café au lait",\n"b": "Déjà vu, très bien."}\n',
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_files_as_people_save_them(name, encoding):
    data = SAMPLES[name].replace("\n", "\r\n").encode(encoding)
    assert translate_bytes(Rewriter(), data, name)[0] == data
    for word in ("grün", "绿色"):
        clean, _ = translate_bytes(writing(word), SAMPLES[name].encode(), name)
        output, result = translate_bytes(writing(word), data, name)
        assert output.decode(result.encoding).lstrip("\ufeff") == clean.decode().replace("\n", "\r\n")


@pytest.mark.parametrize("name", ["comments.vtt", "cue_tags.vtt", "sample.srt", "bom-utf-16-le.srt"])
def test_real_subtitles_round_trip(shared, name):
    data = (shared / "formats" / name).read_bytes()
    assert translate_bytes(Rewriter(), data, name)[0] == data
    output, result = translate_bytes(upper(), data, name)
    assert output != data
    assert sorted(output.decode(result.encoding).upper().split()) == sorted(
        data.decode(result.encoding).upper().split()
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from("\r\n\t")))
def test_any_plain_text_round_trips(text):
    data = text.encode("utf-8-sig")
    assert translate_bytes(Rewriter(), data, "a.txt")[0] == data


def test_a_file_reports_its_warnings_and_progress(tmp_path):
    write_tree(tmp_path, {"test.en": "one\n\ntwo\n"})
    steps = []
    result = translate_file(
        upper(warn_of="two"),
        tmp_path / "test.en",
        tmp_path / "new" / "test.de",
        progress=lambda *step: steps.append(step),
    )
    assert result.output.read_bytes() == b"ONE\n\nTWO\n"
    assert (result.translated, list(map(str, result.warnings))) == (2, ["line 3: odd"])
    assert steps[-1] == (9, 9)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_two_way_model_is_directed_once_by_the_prose(name):
    samples = []
    two_way = SimpleNamespace(source=None, target=None, for_text=lambda text: samples.append(text) or upper())
    assert "CAFÉ" in translate_bytes(two_way, SAMPLES[name].encode(), name)[0].decode()
    (sample,) = samples
    assert "Café" in sample
    assert not set(sample) & set("<>{*#")


@pytest.mark.parametrize(
    ("source", "output", "overwrite", "message"),
    [
        ("a.md", "old.md", False, "--overwrite"),
        ("a.md", "a.md", True, "is the input"),
        ("a.md", ".", True, "is the input"),
        ("a.md", "b.docx", True, "keeps its format"),
        ("a.srt", "a.vtt", True, "keeps its format"),
        ("a.toml", "b.toml", True, "can't be translated"),
        ("absent.md", "b.md", True, "does not exist"),
        ("bad.json", "old.json", True, "not valid JSON"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, source, output, overwrite, message):
    files = {"a.md": "text", "old.md": "edited", "a.toml": "a = 1", "bad.json": "{", "old.json": "{}"}
    files["a.srt"] = SAMPLES["a.srt"]
    write_tree(tmp_path, files)
    with pytest.raises(ZhuyiError, match=message):
        translate_file(upper(), tmp_path / source, tmp_path / output, overwrite=overwrite)
    assert {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()} == files


def test_importing_loads_no_parser():
    code = (
        "import sys, zhuyi.documents; sys.exit(bool({'lxml', 'markdown_it', 'torch'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("source", "output"), [("a.md", "a.tmx"), ("a.md", "a.pdf"), ("a.txt", "a.doc"), ("a.pdf", "b.pdf")]
)
def test_an_output_never_passes_for_another_format(tmp_path, source, output):
    (tmp_path / source).write_text("one")
    with pytest.raises(ZhuyiError, match="can't be written as"):
        translate_file(upper(), tmp_path / source, tmp_path / output)
    assert not (tmp_path / output).exists()


@pytest.mark.parametrize("option", [{"bilingual": True}, {"columns": ["A"]}])
def test_an_option_that_the_format_cannot_heed_is_refused(option):
    with pytest.raises(ZhuyiError, match=f"--{next(iter(option))} is for"):
        translate_bytes(upper(), b"{}", "en.json", **option)


def test_bilingual_text_has_each_translation_under_its_line():
    translator = zhuyi.load(source="en", target="zh", memory={"One.": "一。", "Two.": "二。"})
    content, _ = translate_bytes(translator, b"One.\r\n\r\n12\r\nTwo.", "a.txt", bilingual=True)
    assert content.decode() == "One.\r\n一。\r\n\r\n12\r\nTwo.\r\n二。"
