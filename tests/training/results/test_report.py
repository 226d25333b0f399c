"""The report of a real run, in Chromium."""

import re
import shutil

import pytest
from browser_support import *  # noqa: F403
from msgspec.structs import replace
from support import CHOICES, TOY_MODEL, toy_pairs, toy_translation, write_pairs
from training.running import notes, train

from zhuyi.config import Architecture, Recipe
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.models.shapes import parameter_count
from zhuyi.training.optimisation.learner import Learner
from zhuyi.training.results.checkpoint import read_checkpoint
from zhuyi.training.results.report import report_page
from zhuyi.training.results.used_settings import used_settings

TABLES = """tables => tables.map(
  table => Object.fromEntries([...table.rows].map(row => [...row.cells].map(cell => cell.textContent)))
)"""


def ruin(patch, is_ruined):
    """The loss of each update for whose number `is_ruined` holds is not a number."""
    update, calls = Learner.update, []

    def ruined(self, *arguments):
        calls.append(update(self, *arguments))
        return calls[-1] * (float("nan") if is_ruined(len(calls)) else 1)

    patch.setattr(Learner, "update", ruined)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("data") / "pairs.tsv", toy_pairs(300))


@pytest.fixture(scope="module")
def restarted(data, tmp_path_factory):
    """A run that blew up at step 8, and was resumed after it had finished."""
    folder = tmp_path_factory.mktemp("run") / "model"
    with pytest.MonkeyPatch.context() as patch:
        ruin(patch, lambda number: number == 8)
        _, events = train(data, folder, steps=10, settings={"validate_every": 5})
    assert "Going back to step 5" in notes(events)
    train(data, folder, steps=15, settings={"validate_every": 5}, resume=True)
    return folder


def tables(page, selector):
    return page.eval_on_selector_all(f"main:not([hidden]) {selector} table", TABLES)


def test_a_run_that_blew_up_says_so_and_shows_examples_and_its_own_settings(page, restarted):
    page.goto((restarted / "report.html").as_uri())
    said = "The loss blew up at step 8. The run went back to step 5, at 0.1 times the learning rate."
    assert said in page.inner_text("body") and said in (restarted / "README.md").read_text("utf-8")
    loss = page.locator("figure").first
    tick, mark = loss.get_by_text("10", exact=True), loss.locator(".blow-up")
    assert (float(mark.get_attribute("x1")) - 50) / (float(tick.get_attribute("x")) - 50) == pytest.approx(
        0.8
    )

    examples = tables(page, ".examples")
    assert len(examples) == 4
    for example in examples:
        assert example["Reference"] == toy_translation(example["Source"])
        assert [label.split()[1] for label in list(example)[2:]] == ["5", "10", "15"]
    network, recipe = tables(page, ".settings")
    assert network["kind"] == "transformer" and "d_ff" in network and "learning_rate" in recipe
    assert not {"cell", "attention", "norm_groups", "relative_buckets"} & network.keys()
    assert page.problems == []


def test_the_report_follows_the_browsers_language_and_has_a_switch(browser, restarted):
    with browser.new_context(locale="zh-TW", viewport={"width": 320, "height": 640}) as context:
        page = context.new_page()
        page.goto((restarted / "report.html").as_uri())
        assert page.title() == "model：训练报告"
        assert "损失在第 8 步发散" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        page.eval_on_selector_all(
            "code, .examples td, .settings table", "all => all.forEach(x => x.remove())"
        )
        words = set(re.findall("[A-Za-z]{3,}", page.inner_text("body")))
        network = ModelFolder(restarted).settings.architecture
        names = f"model English qaa qab BLEU chrF norm {network.norm_position} {network.positions}"
        assert words <= set(re.findall("[A-Za-z]+", names))
        page.get_by_role("button", name="English").click()
        page.reload()
        assert page.title() == "model: training report"


def test_a_run_that_gives_up_says_so(data, tmp_path, monkeypatch):
    ruin(monkeypatch, lambda number: number > 2)
    with pytest.raises(ZhuyiError, match="Lowering it did not help"):
        train(data, tmp_path, steps=10)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert (report.count("The run went back to step 0"), report.count("The run stopped")) == (4, 1)


def test_an_earlier_releases_checkpoint_has_a_report_in_which_markup_stays_text(page, tmp_path):
    folder = shutil.copytree(TOY_MODEL, tmp_path / "model")
    plan, state, _ = read_checkpoint(folder)
    markup = "<img src=x> $title {} </main>"
    history = [replace(check, sample_translation=markup) for check in state.validations]
    settings = replace(ModelFolder(folder).settings, name=markup)
    page.set_content(report_page(plan, replace(state, history=tuple(history)), settings))
    ((source, *translations),) = (table.values() for table in tables(page, ".examples"))
    assert (source, set(translations)) == (history[0].sample_source, {markup})
    assert (page.title(), page.locator("img").count()) == (f"{markup}: training report", 0)


@pytest.mark.parametrize("name", CHOICES)
def test_no_setting_that_shapes_the_network_is_left_out(name):
    network = Architecture().updated(CHOICES[name])
    used = used_settings(network, Recipe())
    listed = used["network"] | {"encoder": used.get("encoder")}
    assert parameter_count(Architecture().updated(listed)) == parameter_count(network)
    assert ("cell" in listed, "d_ff" in listed) == (network.kind == "rnn", network.is_transformer)
