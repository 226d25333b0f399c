"""Long files that are interrupted, and one translator in many threads and processes."""

import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import COMMAND, TOY_MODEL, random_model, run_zhuyi, toy_pairs

import zhuyi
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


def test_a_partial_file_is_tied_to_its_input_model_and_options(toy, interrupted, tmp_path):
    source, output, partial = interrupted
    kept = partial.read_bytes()
    changed = shutil.copy(source, tmp_path / "changed.txt")
    changed.write_bytes(source.read_bytes()[:-2])
    for translator, path in (
        (toy, changed),
        (zhuyi.load(random_model(tmp_path / "other").path, precision="float32"), source),
        (zhuyi.load(TOY_MODEL), source),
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
    assert sorted(path.name for path in tmp_path.iterdir()) == ["big.txt", "out.txt"]


def test_resume_needs_two_text_files(tmp_path):
    (tmp_path / "page.md").write_text("red cat.")
    for arguments in (["red cat."], ["-i", tmp_path / "page.md", "-o", tmp_path / "out.md"]):
        result = run_zhuyi("translate", "-m", TOY_MODEL, *arguments, "--resume")
        assert (result.returncode, "--resume" in result.stderr) == (2, True)


@pytest.mark.parametrize("engine", ["ctranslate2", "torch"])
def test_threads_share_a_translator(engine):
    translator = zhuyi.load(TOY_MODEL, engine=engine, precision="float32", memory={SOURCES[0]: "kept"})
    parts = [SOURCES[start : start + 6] for start in range(8)] * 2
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(translator.translate, parts))
    assert translator.memory_matches == 2
    assert found == list(map(translator.translate, parts))


_POOL = """
import multiprocessing, sys, zhuyi

def inherited(text):
    return translator.translate(text)

if __name__ == "__main__":
    model, engine, method = sys.argv[1:]
    translator = zhuyi.load(model, engine=engine, threads=2, glossary={"cat": "Katze"})
    texts = ["red cat sees fish.", "old dog likes new house."] * 3
    expected = translator.translate(texts)
    context = multiprocessing.get_context(method)
    with context.Pool(2) as pool:
        assert pool.map(translator.translate, texts, 1) == expected
        assert method != "fork" or pool.map(inherited, texts, 1) == expected
    assert translator.translate(texts) == expected
    print(expected[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.parametrize(
    ("engine", "method"), [("ctranslate2", "fork"), ("ctranslate2", "spawn"), ("torch", "fork")]
)
def test_worker_processes_can_be_given_a_translator_that_is_in_use(tmp_path, engine, method):
    (tmp_path / "pool.py").write_text(_POOL)
    command = [sys.executable, tmp_path / "pool.py", TOY_MODEL, engine, method]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, "Katze" in result.stdout) == (0, True), result.stderr


@pytest.fixture(scope="module")
def overlapping():
    translator = zhuyi.load(TOY_MODEL, precision="float32", threads=2)
    assert translator.route("")[0].outruns_checks
    return translator


def test_overlapping_shares_change_no_translation_or_warning(toy, overlapping):
    texts = [*SOURCES[:700], "red " * 50, "red cat sees {name}.", "old dog likes 2024 fish."]
    assert not toy.route("")[0].outruns_checks
    ours, expected = (
        [(result.text, result.warnings) for result in translator.translate_detailed(texts)]
        for translator in (overlapping, toy)
    )
    assert ours == expected
    assert any(warnings for _, warnings in ours)


def test_an_interrupted_share_ends_the_translation(overlapping, monkeypatch):
    engine, texts, decoded = overlapping.route("")[0].engine, list(dict.fromkeys(SOURCES))[:2000], []
    decode = engine.decode

    def interrupted_once(requests, *arguments, **options):
        decoded.extend(requests)
        if any(request.source == longest for request in requests):
            raise KeyboardInterrupt
        return decode(requests, *arguments, **options)

    longest = overlapping.route("")[0].source_ids(max(texts, key=len))
    monkeypatch.setattr(engine, "decode", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        overlapping.translate(texts)
    assert len(decoded) < len(texts)
