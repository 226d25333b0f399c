import json
import subprocess
import sys

import pytest
from support import TOY_LANGUAGES, TOY_MODEL, TOY_OPTIONS, run_zhuyi, toy_pairs, write_pairs

import zhuyi


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def test_it_filters_nothing_and_equals_the_sacrebleu_command(tmp_path):
    references = [
        "Der Hund läuft heute sehr schnell.",
        "",
        "Es regnet.",
        "Es regnet.",
        "Wir gehen nach Hause.",
    ]
    hypotheses = ["Der Hund läuft heute schnell.", "Nichts", "Es regnet.", "", "Wir gehen nach Hause ."]
    write_lines(
        tmp_path / "test.en", ["The dog runs very fast today.", "", "It rains.", "It rains.", "We go home."]
    )
    files = write_lines(tmp_path / "test.de", references), write_lines(tmp_path / "ours.txt", hypotheses)
    result = run_zhuyi(
        "evaluate", tmp_path / "test", "--from", "en", "--to", "de", "--hypotheses", files[1], "--json"
    )
    (ours,) = json.loads(result.stdout)
    command = [sys.executable, "-m", "sacrebleu", files[0], "-i", files[1], "-m", "bleu", "chrf", "-w", "6"]
    bleu, chrf = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (ours["bleu"], ours["chrf"]) == pytest.approx((bleu["score"], chrf["score"]), abs=1e-5)
    assert (ours["bleu_signature"], ours["chrf_signature"]) == (bleu["signature"], chrf["signature"])


def test_systems_are_tested_against_the_first(tmp_path):
    pairs = toy_pairs(60, seed=3)
    data = write_pairs(tmp_path / "test.tsv", pairs)
    outputs = zhuyi.load(TOY_MODEL).translate([source for source, _ in pairs])
    systems = {"same": outputs, "nearly": ["ika.", *outputs[1:]], "cut": [text[5:] for text in outputs]}
    files = [
        word
        for name, lines in systems.items()
        for word in ("--hypotheses", write_lines(tmp_path / name, lines))
    ]
    rows = run_zhuyi("evaluate", data, *TOY_OPTIONS, "-m", TOY_MODEL, *files).stdout.splitlines()
    assert "±" in rows[1]
    assert "no difference" in rows[2]
    assert "not significant" in rows[3]
    assert "worse" in rows[4]


def test_the_command_and_the_function_agree(tmp_path):
    pairs = toy_pairs(20, seed=3)
    data = write_pairs(tmp_path / "test.tsv", pairs)
    memory = write_pairs(tmp_path / "memory.tsv", [(pairs[0][0], "ika.")])
    options = ["--beam", 1, "--memory", memory, "--lines", "--precision", "float32", "--json"]
    result = run_zhuyi("evaluate", data, *TOY_OPTIONS, "-m", TOY_MODEL, *options)
    keywords = {"beam": 1, "memory": memory, "split_sentences": False, "precision": "float32"}
    (scores,) = zhuyi.evaluate(data, **TOY_LANGUAGES, models=TOY_MODEL, **keywords)
    assert json.loads(result.stdout)[0]["chrf"] == scores.chrf < 100
    assert result.stderr == f"Reused from the memory by {scores.name}: 1.\n"
