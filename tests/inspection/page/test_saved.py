"""The page in Chromium: what it prints and paints is what NumPy computes."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from browser_support import *  # noqa: F403
from inspection.reference import Reference, attention_path, softmax
from lxml import etree
from PIL import Image

import zhuyi

CELLS = "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"
# Orange is positive and blue negative, and the size is the opacity.
PAINT = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const signed = (_, at) => (data[4 * at] > data[4 * at + 2] ? 1 : -1) * data[4 * at + 3] / 255;
  return Array.from({ length: data.length / 4 }, signed);
}"""
CHOOSE = """selection => Object.entries(selection).forEach(([name, value]) => {
  const menu = document.getElementById(`choose-${name}`);
  menu[name === "kind" ? "value" : "selectedIndex"] = value;
  menu.dispatchEvent(new Event("change"));
})"""
HOSTILE = "</script><script>window.broken=1</script><img src=x><!-- $data </title>&amp; 猫"


@pytest.fixture
def show(page, tmp_path):
    """Opens a page from a file. It must log no error, and ask for nothing else."""
    file = tmp_path / "page.html"

    def open_page(html):
        file.write_text(html, "utf-8")
        page.goto(file.as_uri())

    yield open_page
    assert page.problems == []
    assert {url for url in page.requested if not url.startswith("blob:")} == {file.as_uri()}


def choose(page, **selection):
    """In one go, which spares the browser painting what lies between."""
    page.wait_for_selector("#choose-kind")
    page.evaluate(CHOOSE, selection)


def numbers(texts):
    return [float(text.replace("−", "-").replace("∞", "inf")) for text in texts if text not in ("", "…")]


def assert_printed(texts, expected, decimals=2):
    np.testing.assert_allclose(numbers(texts), expected, atol=0.6 * 10**-decimals, rtol=5e-4)


def assert_vectors(page, stage, expected):
    rows = page.eval_on_selector_all(f"#{stage} :not(.learned) > .vector .digits", CELLS)
    for texts, vector in zip(rows, expected, strict=True):
        assert_printed(texts, vector[:3])


def check_input(page, expected, stack, token):
    parts = ["embeddings", "positions", "input"] if f"{stack}.positions" in expected else ["embeddings"]
    assert_vectors(page, "input", [expected[f"{stack}.{part}"][token] for part in parts])
    for index, part in enumerate(parts):
        values = expected[f"{stack}.{part}"].ravel()
        full = numbers(page.locator("#input .colour-key").nth(index).text_content().split("+"))[1]
        painted = page.locator("#input .matrix").nth(index).evaluate(PAINT)
        np.testing.assert_allclose(painted, np.clip(values / full, -1, 1), atol=0.04)


def drawn_weights(svg, shape):
    drawn = np.zeros(shape)
    for cell in etree.fromstring(svg).find(".//{*}g[@class='cells']"):
        if cell.get("fill-opacity") and cell.get("class") != "masked":
            drawn[int(cell.get("y")) // 20, int(cell.get("x")) // 20] = cell.get("fill-opacity")
    return drawn


def check_attention(page, expected, kind, layer, head):
    weights = expected[f"{attention_path(kind, layer)}.weights"][head]
    heatmap = page.eval_on_selector("#heatmap svg", "svg => svg.outerHTML")
    shaded = (weights / weights.max()) ** (0.5 if weights.max() > 0.5 else 1)
    np.testing.assert_allclose(drawn_weights(heatmap, weights.shape), shaded, atol=3e-3)
    scale = page.locator("#heatmap .scale text").all_text_contents()
    assert float(scale[-1]) == pytest.approx(weights.max(), rel=0.05)
    assert heatmap.count('class="masked"') == (len(weights) if kind == "decoder" else 0)
    tiles = np.abs(page.eval_on_selector_all(".tile canvas", f"tiles => tiles.map({PAINT})"))
    everything = np.concatenate([expected[f"{attention_path(kind, index)}.weights"] for index in range(2)])
    if kind == "decoder":
        everything = everything + np.triu(np.full(weights.shape, 1 / 16), 1)  # the mask's grey
    np.testing.assert_allclose(tiles**2, everything.reshape(len(tiles), -1), atol=0.01)


def check_head(page, expected, kind, layer, head, token):
    def row(part):
        return expected[f"{attention_path(kind, layer)}.{part}"][head, token]

    assert_vectors(page, "head", [row("queries"), row("heads")])
    has_bias = kind != "cross" and f"{kind}.position_bias" in expected
    columns = [row("products")]
    columns += [row("scores")] if expected.config.score == "scaled_dot" else []
    columns += [expected[f"{kind}.position_bias"][head, token]] if has_bias else []
    columns += [row("masked_scores")] if has_bias or kind == "decoder" else []
    rows = page.eval_on_selector_all("#keys tbody tr", CELLS)
    for cells, *scores, weight in zip(rows, *columns, row("weights"), strict=True):
        assert_printed(cells[1:-3], scores)
        assert_printed(cells[-3:], [weight], decimals=3)


def check_layer(page, expected, stack, layer, token):
    norm_first = expected.config.norm_position == "pre"
    vectors = []
    for part in ["self_attention", *["cross_attention"] * (stack == "decoder"), "feed_forward"]:
        path = f"{stack}.{layer}.{part}"
        inner = "hidden" if part == "feed_forward" else "heads"
        names = (
            ["x", "input", inner, "output", "sum"] if norm_first else ["x", inner, "output", "sum", "result"]
        )
        vectors += [expected[f"{path}.{name}"][..., token, :].ravel() for name in names]
    assert_vectors(page, "layer", vectors + [expected[f"{stack}.output"][token]] * (layer == 1))
    assert f"{(expected[f'{path}.hidden'][token] > 0).sum()} of 32 units" in page.inner_text("#layer")


def check_norms(page, expected, stack, layer):
    """Each norm's g and b are shown, and its arithmetic comes out when it is done by hand."""
    parts = ["self_attention", *["cross_attention"] * (stack == "decoder"), "feed_forward"]
    paths = [f"{stack}.{layer}.{part}" for part in parts] + [stack] * (layer == 1)
    names = [f"{path}.norm.{name}" for path in paths for name in ("gain", "bias")]
    learned = [expected[name] for name in names if name in expected]
    for texts, vector in zip(page.eval_on_selector_all(".learned .digits", CELLS), learned, strict=True):
        assert_printed(texts, vector[:3])
    sums = page.eval_on_selector_all(".worked .math", "all => all.map(each => each.ariaLabel)")
    assert len(sums) == sum(f"{path}.norm.gain" in expected for path in paths)
    for text in sums:
        terms = numbers(re.findall(r"−?\d+(?:\.\d+)?", text))
        x, mean, spread, gain, bias, result = (
            terms if len(terms) == 6 else (terms[0], 0, *terms[1:3], 0, terms[3])
        )
        assert (x - mean) / spread * gain + bias == pytest.approx(result, abs=0.015)


def check_output(page, expected, inspection, step):
    assert_vectors(page, "output", [expected["decoder.output"][step]])
    logits = expected["logits"][step]
    listed = list(dict.fromkeys([*np.argsort(-logits)[:10], inspection.decoder_output.ids[step]]))
    rows = page.eval_on_selector_all(".candidates tbody tr", CELLS)
    assert_printed([row[1] for row in rows], logits[listed])
    assert_printed([row[2].strip("%").replace("<0.1", "0") for row in rows], 100 * softmax(logits)[listed], 1)
    read = page.locator(".steps label:not(.later) .read").all_text_contents()
    assert read == [token.lstrip("▁") for token in inspection.decoder_input.tokens[: step + 1]]


def test_every_stage_shows_the_models_numbers(page, show, variant):
    model, inspection = variant
    expected = Reference(model, inspection.to_dict())
    show(inspection.html())
    # The last head is one that is switched off.
    for kind, layer, head, token in (("encoder", 1, 2, 4), ("decoder", 0, 1, 3), ("cross", 1, 3, 5)):
        choose(page, kind=kind, layer=layer, head=head, token=token)
        stack = "encoder" if kind == "encoder" else "decoder"
        if kind != "cross":
            check_input(page, expected, stack, token)
        check_attention(page, expected, kind, layer, head)
        check_head(page, expected, kind, layer, head, token)
        check_layer(page, expected, stack, layer, token)
        check_norms(page, expected, stack, layer)
    page.dispatch_event("#step-2", "click")
    check_output(page, expected, inspection, 2)

    page.select_option("#link-from", label="rubakati")
    page.select_option("#link-to", label="bluetree")
    ranking = page.eval_on_selector_all(".ranking button", CELLS)
    assert_printed(
        [row[1] for row in ranking], [x.weight for x in inspection.links("rubakati", "bluetree", "cross")[:6]]
    )
    assert page.locator("details tbody tr").count() == len(inspection.departures)
    assert not re.search(r"NaN|undefined|null|false|\[object", page.inner_text("body"))


def test_the_mouse_and_the_keyboard_choose_what_is_shown(page, show, toy_inspection):
    show(toy_inspection.html())
    page.check("#kind-cross")
    page.check("#tile-0-0")
    page.keyboard.press("ArrowRight")
    page.check("#line-1")
    page.keyboard.press("ArrowDown")
    read, written = (token.lstrip("▁") for token in toy_inspection.decoder_input.tokens[2:4])
    assert (
        page.inner_text("#head h3 >> nth=0")
        == f"Reading {read} to write {written}, in cross-attention, layer 0, head 1"
    )

    weights = toy_inspection.attention("cross")[0]
    page.click("#lines-head-0")
    assert page.locator(".lines path").count() == (weights[1, 2] >= 0.02).sum()
    page.check("#all-lines")
    assert page.locator(".lines path").count() == (weights[1] >= 0.1).sum()

    page.hover("#heatmap .cells", position={"x": 5, "y": 5})
    assert page.inner_text("#tip").endswith(f"→ red: {weights[1, 0, 0]:.3f}")
    page.uncheck("#enhance")
    with page.expect_download() as download:
        page.click("#save")
    assert download.value.suggested_filename == "attention-cross-0-1.svg"
    saved = Path(download.value.path()).read_bytes()
    np.testing.assert_allclose(drawn_weights(saved, weights[1].shape), weights[1], atol=3e-3)

    page.click("#back")
    page.check("#kind-encoder")
    page.click("#look")
    assert page.locator("#line-1").is_checked()
    assert page.locator("#switch, .switch, .next").count() == 0  # these need a server


def test_stages_4_and_5_follow_one_vector(page, show, toy_inspection):
    show(toy_inspection.html())
    for move, step in (
        (lambda: choose(page, kind="decoder", token=2), 2),
        (lambda: page.click("#forward"), 3),
        (lambda: page.check("#token-1"), 1),
    ):
        move()
        leaving, arriving = (page.locator(f"#{stage} .vector").last for stage in ("layer", "output"))
        assert leaving.locator("canvas").evaluate(PAINT) == arriving.locator("canvas").evaluate(PAINT)
        assert_vectors(page, "output", [toy_inspection.tensors["decoder.output"][step]])


def rendered_by_rsvg(files):
    for file in files:
        subprocess.run(["rsvg-convert", file, "-o", file.with_suffix(".png")], check=True)


def rendered_by_libreoffice(files):
    folder = files[0].parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "png", "--outdir", folder, *files]
    subprocess.run(command, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("program", "render"), [("rsvg-convert", rendered_by_rsvg), ("soffice", rendered_by_libreoffice)]
)
def test_a_drawing_program_shows_the_saved_heatmap_and_its_caption(
    page, show, toy_inspection, tmp_path, program, render
):
    if not shutil.which(program):
        pytest.skip(f"needs {program} on PATH")
    show(toy_inspection.html())
    choose(page, kind="cross", head=0)
    page.uncheck("#enhance")
    files = [tmp_path / "page.svg", tmp_path / "python.svg"]
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(files[0])
    files[1].write_text(toy_inspection.svg("cross", 0, 0), "utf-8")
    render(files)
    weights = toy_inspection.attention("cross")[0, 0]
    for file, red_of_ink in zip(files, (0x2F, 0x1D), strict=True):
        root = etree.parse(file).getroot()
        paper = Image.open(file.with_suffix(".png")).convert("RGB")
        red = np.array(paper.resize((int(root.get("width")), int(root.get("height")))))[..., 0]
        left, top = map(int, re.findall(r"\d+", root.find("{*}g").get("transform")))
        centres = red[top + 10 :: 20, left + 10 :: 20][: weights.shape[0], : weights.shape[1]]
        np.testing.assert_allclose((255 - centres) / (255 - red_of_ink), weights, atol=0.03)
        caption = root.find("{*}text")
        assert caption.text == "Cross-attention, layer 0, head 0"
        baseline = int(caption.get("y"))
        assert (red[baseline - 9 : baseline] < 128).sum() > 100


def test_markup_in_the_text_stays_text(page, show, toy):
    show(zhuyi.inspect(HOSTILE, toy.with_options(split_sentences=False), translation=HOSTILE).html())
    assert page.text_content("#source") == page.text_content("#translation") == HOSTILE
    assert page.title() == f"{HOSTILE} · Zhuyi inspector"
    assert page.evaluate("[window.broken, document.images.length, document.scripts.length]") == [None, 0, 3]


def test_two_inspections_in_one_notebook_keep_apart(page, show, toy, toy_inspection):
    quoted = zhuyi.inspect('blue "fish" </iframe><p>', toy)
    show(f'<link rel="icon" href="data:,">{toy_inspection._repr_html_()}{quoted._repr_html_()}')
    first, second = (page.frame_locator(f"iframe >> nth={index}") for index in (0, 1))
    first.locator("#choose-kind").select_option(label="cross")
    assert [frame.locator("#source").text_content() for frame in (first, second)] == [
        toy_inspection.source,
        quoted.source,
    ]
    assert [frame.locator("#kind-cross").is_checked() for frame in (first, second)] == [True, False]
    assert page.evaluate("[...document.body.children].map(child => child.tagName)") == ["IFRAME", "IFRAME"]


def test_one_chinese_character_fits_a_dark_phone(page, show):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    show(zhuyi.inspect("好", source="zh", target="en", translation="Antidisestablishmentarianism" * 2).html())
    for kind in ("encoder", "decoder", "cross"):
        choose(page, kind=kind)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 20, 25)"


@pytest.fixture
def dark_phone(browser):
    options = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
    with browser.new_context(color_scheme="dark", locale="zh-CN", **options) as context:
        yield context.new_page()


def test_a_phone_has_stage_buttons_and_a_tap_shows_a_value(dark_phone, toy_inspection):
    page = dark_phone
    page.set_content(toy_inspection.html())
    assert page.inner_text("#attention h2").startswith("2\n谁在注意谁")  # as the browser prefers
    page.tap("#to-attention")
    bar = page.locator("#bar").bounding_box()
    assert page.locator("#attention").bounding_box()["y"] == pytest.approx(bar["height"], abs=3)
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    choose(page, kind="cross", head=0)
    weights = toy_inspection.attention("cross")[0, 0]
    cell = page.locator("#heatmap .ground").bounding_box()["width"] / weights.shape[1]
    page.eval_on_selector("#heatmap", "heatmap => heatmap.scrollIntoView({ block: 'center' })")
    before = page.locator("#heatmap .cells").bounding_box()
    page.touchscreen.tap(before["x"] + 1.5 * cell, before["y"] + 2.5 * cell)
    page.wait_for_selector("#tip")
    assert page.locator("#heatmap .cells").bounding_box()["y"] == pytest.approx(before["y"], abs=2)
    assert page.is_checked("#line-2")
    assert page.inner_text("#tip").endswith(f"→ cat: {weights[2, 1]:.3f}")
    page.tap("#output .strip", position={"x": 2, "y": 9})
    assert page.inner_text("#tip").startswith("第 0 维 = ")
    page.tap("#output h2")
    assert page.is_hidden("#tip")


def test_a_head_that_spreads_its_attention_can_be_read_in_the_dark(dark_phone, toy, tmp_path):
    inspection = zhuyi.inspect("red cat sees old dog " * 4, toy)
    path, generator = attention_path("encoder", 0), np.random.default_rng(0)
    products = inspection.tensors[f"{path}.products"]
    products[:] = generator.uniform(0, 1, products.shape) * inspection.architecture.key_width**0.5
    assert softmax(products / inspection.architecture.key_width**0.5).max() < 0.1
    dark_phone.set_content(inspection.html())
    choose(dark_phone, layer=0, head=0, token=0)
    dark_phone.locator("#heatmap .cells").screenshot(path=tmp_path / "cells.png")
    size = products.shape[-1]
    grey = np.array(Image.open(tmp_path / "cells.png").convert("L").resize((size, size), Image.NEAREST), int)
    strongest, weakest = (grey[5, pick(products[0, 5])] for pick in (np.argmax, np.argmin))
    assert strongest - weakest > 30 and weakest - 30 > 40  # the card behind them is 30
