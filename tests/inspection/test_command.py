"""`zhuyi inspect`, and the heatmaps that it saves."""

import json
from pathlib import Path

import numpy as np
import pytest
from lxml import etree
from support import TOY_MODEL, run_zhuyi

import zhuyi
from zhuyi.cli import make_app
from zhuyi.errors import ZhuyiError

SENTENCE = "red cat sees old dog."


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs in this process, which has torch loaded already, and returns what was printed."""
    monkeypatch.chdir(tmp_path)

    def run(*options):
        make_app()(["inspect", SENTENCE, "-m", str(TOY_MODEL), *options], standalone_mode=False)
        return capsys.readouterr().out

    return run


def labels_and_cells(svg):
    root = etree.fromstring(svg.encode())
    labels = ["".join(text.itertext()) for text in root.findall("{*}g/{*}text")]
    return labels, list(root.find(".//{*}g[@class='cells']"))


def test_the_real_command_writes_the_page_and_prints_json(tmp_path, toy_inspection):
    result = run_zhuyi(
        "inspect", SENTENCE, "-m", TOY_MODEL, "--json", "--tensors", "-o", "页.html", cwd=tmp_path
    )
    assert (result.returncode, result.stderr.strip()) == (0, "Wrote 页.html.")
    assert f"<title>{SENTENCE} ·" in (tmp_path / "页.html").read_text("utf-8")
    printed = json.loads(result.stdout, parse_constant=pytest.fail)
    assert printed["translation"] == toy_inspection.translation
    np.testing.assert_allclose(printed["attention"]["cross"], toy_inspection.attention("cross"), atol=1e-5)
    assert printed["tensors"]["decoder.0.self_attention.masked_scores"][0][0][1] is None


def test_no_file_is_replaced_unasked(command, toy_inspection):
    assert command() == command() == f"{toy_inspection.translation}\n"
    assert sorted(path.name for path in Path().iterdir()) == ["inspection-2.html", "inspection.html"]
    Path("mine.html").write_text("mine")
    with pytest.raises(ZhuyiError, match="Add --overwrite"):
        command("-o", "mine.html")
    assert Path("mine.html").read_text() == "mine"
    command("-o", "mine.html", "--overwrite")
    assert Path("mine.html").read_bytes() == Path("inspection.html").read_bytes()


def test_target_and_disable_reach_the_json_file(command, toy):
    printed = command("--target", "ika doma.", "--disable", "cross:0:1", "--link", "cat:dog", "-o", "n.json")
    expected = zhuyi.inspect(SENTENCE, toy, translation="ika doma.", disabled_heads=[("cross", 0, 1)])
    saved = json.loads(Path("n.json").read_text("utf-8"))
    assert (saved["score"], saved["disabled_heads"]) == (pytest.approx(expected.score), [["cross", 0, 1]])
    assert printed.startswith(f"ika doma.\nMean log-probability: {expected.score:.4f}\n")
    assert [link["head"] for link in saved["links"][0]["heads"]] == [
        x.head for x in expected.links("cat", "dog")
    ]


def test_links_are_printed_and_no_page_is_written(command, toy_inspection):
    word = toy_inspection.translation.split()[0]
    best = toy_inspection.links(word, "dog", "cross")[0]
    first_line = command("--link", f"cross:{word}:dog").splitlines()[3]
    assert first_line.split()[:2] == [f"cross:0:{best.head}", f"{best.weight:.3f}"]
    assert not any(Path().iterdir())


@pytest.mark.parametrize(("head", "pick"), [("cross:0:1", lambda w: w[1]), ("cross:0", lambda w: w.mean(0))])
def test_a_heatmap_holds_the_weights(command, toy_inspection, head, pick):
    command("--head", head, "-o", "figure.svg")
    labels, cells = labels_and_cells(Path("figure.svg").read_text("utf-8"))
    tokens = toy_inspection.decoder_output.tokens + toy_inspection.encoder_input.tokens
    assert labels == [token.lstrip("▁") for token in tokens]
    opacities = [float(cell.get("fill-opacity")) for cell in cells]
    np.testing.assert_allclose(opacities, pick(toy_inspection.attention("cross")[0]).ravel(), atol=6e-4)


def test_a_heatmap_greys_the_mask_and_keeps_its_labels_as_text():
    inspection = zhuyi.inspect("I am a student.", source="en", target="zh", translation="学生 <b>&")
    labels, cells = labels_and_cells(inspection.svg("decoder", 0, 0))
    size = len(inspection.steps)
    assert labels == [token.lstrip("▁") or "␣" for token in inspection.decoder_input.tokens] * 2
    masked = np.reshape([cell.get("fill-opacity") is None for cell in cells], (size, size))
    assert (masked == np.triu(np.ones((size, size), bool), 1)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o page.pdf", "End its name with .html, .svg or .json"),
        ("-o figure.svg", "needs a head and a file"),
        ("--head cross:0:0", "needs a head and a file"),
        ("--head cross:0:2 -o figure.svg", "no head 2"),
        ("--head cross:first -o figure.svg", "--head takes KIND:LAYER:HEAD"),
        ("--disable cross:0", "--disable takes KIND:LAYER:HEAD"),
        ("--tensors", "Add --json"),
        ("--link cat", "--link takes WORD:WORD"),
        ("--link cat:cow -o page.html", "no word 'cow'"),
    ],
)
def test_bad_options_get_a_message_and_leave_no_file(command, options, message):
    with pytest.raises(ZhuyiError, match=message):
        command(*options.split())
    assert not any(Path().iterdir())
