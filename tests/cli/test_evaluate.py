import json
import subprocess
import sys

import pytest
from support import TOY_LANGUAGES, TOY_MODEL, TOY_OPTIONS, run_zhuyi, toy_pairs, write_pairs

import zhuyi
from zhuyi.errors import ZhuyiError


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


@pytest.mark.parametrize("target", ["cmn", "zh-Hans", "中文"])
def test_chinese_is_scored_with_the_chinese_tokeniser(tmp_path, target):
    data = write_pairs(tmp_path / "test.tsv", [("I am happy today.", "我今天很开心")])
    hypotheses = write_lines(tmp_path / "ours.txt", ["我今天很高兴"])
    (scores,) = zhuyi.evaluate(data, source="en", target=target, hypotheses=hypotheses)
    assert "tok:zh" in scores.bleu_signature
    assert scores.bleu == pytest.approx(100 * (4 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25)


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


def test_hypotheses_of_another_length_are_refused(tmp_path):
    data = write_pairs(tmp_path / "test.tsv", toy_pairs(5))
    with pytest.raises(ZhuyiError, match="has 4 lines, but the test set has 5"):
        zhuyi.evaluate(data, **TOY_LANGUAGES, hypotheses=write_lines(tmp_path / "short", "abcd"))


def test_hypotheses_may_have_a_line_for_a_tables_blank_row(tmp_path):
    (tmp_path / "test.tsv").write_text(
        "The dog runs.\tDer Hund rennt.\n\nI am here now.\tIch bin jetzt hier.\n"
    )
    (tmp_path / "system.de").write_text("Der Hund rennt.\n\nIch bin jetzt hier.\n")
    (scores,) = zhuyi.evaluate(
        tmp_path / "test.tsv", source="en", target="de", hypotheses=tmp_path / "system.de"
    )
    assert scores.chrf == 100
