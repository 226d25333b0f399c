"""Long files that are interrupted, and the signature that ties them to their options."""

import inspect
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from support import COMMAND, TOY_MODEL, random_model, run_zhuyi, toy_pairs

import zhuyi
from zhuyi.config import DecodingOptions
from zhuyi.documents import translate_file
from zhuyi.errors import ZhuyiError
from zhuyi.translation import Translator

SOURCES = [source for source, _ in toy_pairs(6000)]


@pytest.fixture(scope="module")
def toy():
    return zhuyi.load(TOY_MODEL, precision="float32", threads=1)


@pytest.fixture
def interrupted(toy, tmp_path):
    """An input of 300 lines, whose translation was stopped after 100."""
    source, lines = tmp_path / "big.txt", [*SOURCES[:298], "", "red " * 50]
    source.write_bytes("\r\n".join(lines[::-1]).encode("utf-16"))
    calls = []

    def stop(done, total):
        calls.append(done)
        if len(calls) == 100:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        translate_file(toy, source, tmp_path / "out.txt", progress=stop)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["big.txt", "out.txt.partial"]
    return source, tmp_path / "out.txt", tmp_path / "out.txt.partial"


@pytest.mark.parametrize(("cut", "again"), [(0, 200), (3, 201)], ids=["whole", "torn"])
def test_a_resumed_file_equals_an_uninterrupted_one(toy, interrupted, tmp_path, monkeypatch, cut, again):
    source, output, partial = interrupted
    whole = translate_file(toy, source, tmp_path / "whole.txt")
    partial.write_bytes(partial.read_bytes()[: partial.stat().st_size - cut])
    asked, translate = [], Translator._translate
    monkeypatch.setattr(
        Translator,
        "_translate",
        lambda self, texts, known: asked.extend(texts) or translate(self, texts, known),
    )
    resumed = translate_file(toy, source, output, resume=True)
    assert output.read_bytes() == whole.output.read_bytes()
    assert (len(asked), partial.exists()) == (again, False)
    assert resumed.warnings == whole.warnings != ()


def test_a_rerun_resumes_too_and_keeps_a_correction(toy, tmp_path):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_text("\n".join(SOURCES[:10]))
    translate_file(toy, source, output)
    output.write_text("Corrected.\n" + output.read_text().partition("\n")[2])
    source.write_text("\n".join(SOURCES[:40]))

    def stop(done, total):
        if next(calls) == 25:
            raise KeyboardInterrupt

    calls = iter(range(100))
    with pytest.raises(KeyboardInterrupt):
        translate_file(toy, source, output, progress=stop)
    assert (tmp_path / "out.txt.partial").exists()
    translate_file(toy, source, output, resume=True)
    assert output.read_text().splitlines() == ["Corrected.", *toy.translate(SOURCES[1:40])]


def test_a_partial_file_is_tied_to_its_input_model_and_options(toy, interrupted, tmp_path):
    source, output, partial = interrupted
    kept = partial.read_bytes()
    changed = shutil.copy(source, tmp_path / "changed.txt")
    changed.write_bytes(source.read_bytes()[:-2])
    for translator, path in (
        (toy, changed),
        (zhuyi.load(random_model(tmp_path / "other").path, precision="float32"), source),
        (zhuyi.load(TOY_MODEL), source),
        (zhuyi.load(TOY_MODEL, precision="float32", prune=False), source),
        (toy.with_options(beam=1), source),
        (toy.with_options(glossary={"cat": "x"}), source),
        (toy.with_options(memory={"red cat.": "x"}), source),
        (toy.with_options(split_sentences=False), source),
    ):
        with pytest.raises(ZhuyiError, match="another input, or with another model or other options"):
            translate_file(translator, path, output, resume=True)
    with pytest.raises(ZhuyiError, match=r"holds 100 finished lines\. Add --resume"):
        translate_file(toy, source, output)
    assert partial.read_bytes() == kept
    assert translate_file(toy, changed, output, overwrite=True).translated == 299


def test_the_signature_of_default_options_is_the_one_that_old_partial_files_hold():
    assert zhuyi.load(TOY_MODEL, engine="ctranslate2").signature() == "a2f7193ad198142b03582e8c6e3c3c2f"


def test_every_option_but_the_hardware_changes_the_signature():
    changes = {
        "engine": "torch",
        "precision": "int8",
        "prune": False,
        "split_sentences": False,
        "protect": False,
    }
    changes |= {"glossary": {"cat": "x"}, "memory": {"cat": "x"}, "target": "qab-CH", "source": "qaa-CH"}
    assert {*changes, "model", "decoding", "device", "threads"} == {*inspect.signature(zhuyi.load).parameters}
    changes |= {"beam": 1, "length_penalty": 0.5, "n_best": 2, "no_repeat_ngram": 3, "sample": True}
    sampling = {"temperature": 0.5, "top_k": 5, "top_p": 0.5, "seed": 1}
    assert {*changes, *sampling} >= {*DecodingOptions.__annotations__}
    options = [{}, *({name: value} for name, value in changes.items())]
    options += [{"sample": True, name: value} for name, value in sampling.items()]
    signatures = {zhuyi.load(TOY_MODEL, **{"precision": "float32"} | each).signature() for each in options}
    assert len(signatures) == len(options)


def test_a_memory_in_two_files_is_known_by_its_content(toy, tmp_path):
    (tmp_path / "memory.qaa").write_text("red cat.\n")
    signatures = []
    for translation in ("kati ruba.", "kati ruba.", "Miez ruba."):
        (tmp_path / "memory.qab").write_text(f"{translation}\n")
        signatures.append(toy.with_options(memory=tmp_path / "memory").signature())
    assert signatures[0] == signatures[1] != signatures[2]


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/fd")
def test_a_glossary_from_a_pipe_is_known_by_its_content():
    signatures = {}
    for term in ("Miez", "Katze"):
        reading, writing = os.pipe()
        os.write(writing, f"cat\t{term}\n".encode())
        os.close(writing)
        signatures[term] = zhuyi.load(TOY_MODEL, glossary=f"/dev/fd/{reading}").signature()
        os.close(reading)
    assert signatures["Miez"] != signatures["Katze"]


def test_someone_elses_file_of_that_name_is_left_alone(toy, interrupted):
    source, output, partial = interrupted
    partial.write_text("my notes")
    with pytest.raises(ZhuyiError, match="is in the way"):
        translate_file(toy, source, output, overwrite=True)
    assert partial.read_text() == "my notes"


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_the_real_command_goes_on_after_a_kill(toy, tmp_path, form):
    source, output, partial = (tmp_path / name for name in ("big.txt", "out.txt", "out.txt.partial"))
    source.write_text("\n".join(SOURCES) + "\n")
    arguments = ["translate", "-m", TOY_MODEL, "--precision", "float32", "-i", source, "-o", output, *form]
    with subprocess.Popen([*COMMAND, *map(str, arguments)]) as process:
        while process.poll() is None and not (partial.exists() and partial.stat().st_size > 2000):
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    result = run_zhuyi(*arguments, "--resume")
    assert (result.returncode, "Going on after line" in result.stderr) == (0, True)
    lines = output.read_text().splitlines()
    assert len(lines) == len(SOURCES)
    assert all(text in line for text, line in zip(toy.translate(SOURCES[:400]), lines, strict=False))
    assert {path.name for path in tmp_path.iterdir()} - {".out.txt.zhuyi"} == {"big.txt", "out.txt"}


def test_resume_needs_two_text_files(tmp_path):
    (tmp_path / "page.md").write_text("red cat.")
    for arguments in (["red cat."], ["-i", tmp_path / "page.md", "-o", tmp_path / "out.md"]):
        result = run_zhuyi("translate", "-m", TOY_MODEL, *arguments, "--resume")
        assert (result.returncode, "--resume" in result.stderr) == (2, True)
