"""The page for every kind of network and part: it draws, and prints the recorded numbers."""

import re
from importlib.resources import files

import numpy as np
import pytest
from browser_support import *  # noqa: F403
from inspection.page.test_saved import CELLS, assert_printed, assert_vectors, choose, show  # noqa: F401
from inspection.reference import attention_path
from models.checkpoints import save_multilingual
from support import CHOICES, random_model, register_bilinear

import zhuyi
from zhuyi.errors import ZhuyiError

# Between them, these take each branch that the paper's, T5's and Marian's settings do not.
MIXES = [
    ["additive", "rotary", "batch pre", "no residual"],
    ["own score", "learned, concatenated", "instance post", "two widths"],
    ["bert", "group pre", "no positions"],
    ["lstm"],
    ["gru alone"],
    ["attention only"],
]
PROSE = """() => {
  const body = document.body.cloneNode(true);
  body.querySelectorAll("script, code, .math").forEach((each) => each.remove());
  const labels = [...body.querySelectorAll("*")].flatMap((each) => [each.title, each.ariaLabel]);
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) labels.push(walker.currentNode.data);
  return [document.title, ...labels].join(" ");
}"""
GAPS = re.compile(r"\{\d\}|\$[^$]+\$")
NAMES = """Zhuyi English qaa qab Attention Is All You Need SVG softmax logit tanh d_model pre-norm float32
LayerNorm RMSNorm ReLU GELU SiLU swish BERT LSTM GRU"""


def inspected(folder, names):
    register_bilinear()
    model = random_model(folder, **{key: value for name in names for key, value in CHOICES[name].items()})
    return zhuyi.inspect("red cat sees bluetree dog.", model=model.path, translation="kuri vana kite ika.")


def english_left(page, inspection):
    """A Chinese page's words of three letters or more, but for formulas, tokens and names."""
    words = re.findall("[a-z]{3,}", page.evaluate(PROSE).lower())
    candidates = [candidate.token for step in inspection.steps for candidate in step.candidates]
    given = [inspection.model, inspection.source, inspection.translation, inspection.own_translation]
    tokens = [*inspection.encoder_input.tokens, *inspection.decoder_input.tokens, "</s>", *candidates]
    names = " ".join([NAMES, inspection.architecture.score, *given, *tokens]).lower()
    return set(words) - set(re.findall("[a-z]{3,}", names))


def layer_vectors(inspection, stack, token):
    tensors, network = inspection.tensors, inspection.architecture
    if not network.is_transformer:
        later = ["states", "0.cross_attention.heads", "output"] if stack == "decoder" else ["output"]
        names = [f"{stack}.{name}" for name in ("input", *later)]
        return [tensors[name][..., token, :].ravel() for name in names if name in tensors]
    norm_first = (network.encoder_side if stack == "encoder" else network).norm_position == "pre"
    vectors, x = [], tensors[f"{stack}.input"]
    for part in ["self_attention", *["cross_attention"] * (stack == "decoder"), "feed_forward"]:
        inner = "hidden" if part == "feed_forward" else "heads"
        names = ["input", inner, "output", "sum"] if norm_first else [inner, "output", "sum", "result"]
        vectors += [x[token], *(tensors[f"{stack}.0.{part}.{name}"][..., token, :].ravel() for name in names)]
        x = tensors[f"{stack}.0.{part}.result"]
    return vectors


@pytest.mark.parametrize("names", MIXES, ids=" + ".join)
def test_the_page_shows_the_models_numbers(page, show, tmp_path, names):  # noqa: F811
    inspection = inspected(tmp_path / "model", names)
    show(inspection.html())
    for kind in ("encoder", "decoder", "cross"):
        layers, heads = inspection.attention(kind).shape[:2]
        choose(page, kind=kind, **({"layer": 0, "head": heads - 1} if layers else {}), token=2)
        if layers:
            path = attention_path(kind, 0)
            assert_vectors(
                page, "head", [inspection.tensors[f"{path}.{part}"][-1, 2] for part in ("queries", "heads")]
            )
            weights = [cells[-3] for cells in page.eval_on_selector_all("#keys tbody tr", CELLS)]
            assert_printed(weights, inspection.attention(kind)[0, -1, 2], decimals=3)
            assert page.locator(".tile").count() == layers * heads
        else:
            assert "This model has no" in page.inner_text("#attention")
        assert_vectors(
            page, "layer", layer_vectors(inspection, "encoder" if kind == "encoder" else "decoder", 2)
        )
        assert not re.search(r"NaN|undefined|null|false|None|\[object", page.inner_text("body"))
        page.dispatch_event("#locale", "click")
        assert english_left(page, inspection) == set()
        assert not re.search(r"[{}$]", page.inner_text("body"))
        page.dispatch_event("#locale", "click")


def test_each_string_is_used_and_has_the_same_gaps_in_both_languages(page):
    static = files("zhuyi.inspection") / "static"
    strings = []
    for table in (static / "strings").iterdir():
        source = table.read_text("utf-8").partition(" = ")[2].rstrip(";\n")
        strings += page.evaluate(f"Object.entries({source})")
    scripts = [*static.iterdir(), *(static / "stages").iterdir()]
    code = "".join(script.read_text("utf-8") for script in scripts if script.name.endswith(".js"))
    for key, (english, chinese) in strings:
        assert sorted(GAPS.findall(english)) == sorted(GAPS.findall(chinese)), key
        assert f'"{key}"' in code or f"}}{re.sub('^[a-z]+', '', key)}`" in code, key
    assert len(dict(strings)) == len(strings)
    assert set(re.findall(r'(?:say|phrase)\("(\w+)"', code)) <= dict(strings).keys()


def test_the_page_says_that_a_language_tag_is_given(page, show, tmp_path):  # noqa: F811
    save_multilingual(tmp_path / "nllb", "nllb")
    options = {"source": "en", "target": "ru", "translation": "кот"}
    show(zhuyi.inspect("the cat", model=tmp_path / "nllb", **options).html())
    choose(page, kind="decoder", token=0)
    assert re.search("rus_Cyrl.* names the language to write. The model is given", page.inner_text("#reason"))
    assert "pos + 2" in page.inner_text("body")
    assert not re.search(r"NaN|undefined|null|false|None|\[object", page.inner_text("body"))


def test_attention_that_a_model_lacks_is_empty_or_refused(tmp_path):
    inspection = inspected(tmp_path, ["lstm"])
    assert inspection.to_dict()["attention"]["encoder"] == []
    np.testing.assert_allclose(inspection.attention("cross").sum(-1), 1, rtol=1e-5)
    for asking in (lambda: inspection.links("red", "cat"), lambda: inspection.svg("decoder", 0)):
        with pytest.raises(ZhuyiError, match=r"has no .*self-attention\. Choose cross"):
            asking()
