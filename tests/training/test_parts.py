"""The pieces of training, each against something independent."""

import random
from itertools import compress

import numpy as np
import pytest
import torch
from support import toy_pairs
from torch.nn import functional

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example, token_batches
from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.store.holdout import choose_held_out, identities, overlapping
from zhuyi.errors import ZhuyiError
from zhuyi.models.shapes import parameter_count
from zhuyi.support.hardware import container_quota
from zhuyi.training.budget import Budget, read_budget
from zhuyi.training.data.placeholders import PlaceholderLessons
from zhuyi.training.data.variation import vary_typing
from zhuyi.training.data.vocabulary import PLACEHOLDERS, learn_vocabulary
from zhuyi.training.optimisation.loss import projected_cross_entropy
from zhuyi.training.optimisation.muon import Muon
from zhuyi.training.optimisation.schedule import averaging_weight, learning_rate
from zhuyi.training.planning.rules import PRESETS, choose_preset


def test_the_fused_loss_and_its_gradients_equal_torchs():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((600, 8), (5000, 8), (5000,))]
    targets = torch.randint(5000, (600,))
    logits = functional.linear(*inputs)
    expected = functional.cross_entropy(logits, targets, label_smoothing=0.1, reduction="sum")
    loss, surprise = projected_cross_entropy(*inputs, targets, 0.1)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(surprise, functional.cross_entropy(logits, targets, reduction="sum"))
    gradients = (torch.autograd.grad(value / 600, inputs) for value in (loss, expected))
    torch.testing.assert_close(*gradients)


def test_muon_agrees_with_torchs():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.zeros(shape)) for shape in ((8, 24), (8, 24), (24, 8))]
    theirs = [torch.nn.Parameter(matrix.detach().clone()) for matrix in ours]
    optimizers = Muon(ours, 0.1), torch.optim.Muon(theirs, lr=0.1, adjust_lr_fn="match_rms_adamw")
    for group in optimizers[0].param_groups:
        group["lr"] = 0.1
    for _ in range(3):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine - other).norm() < 0.05 * other.norm()  # torch's works in bfloat16


@pytest.mark.parametrize("step", [1, 100, 4000, 4001, 100_000])
def test_the_base_schedule_is_the_papers_formula(step):
    expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
    assert learning_rate(PRESETS["base"].recipe, 512, step, 0.5) == pytest.approx(expected)


def test_checkpoint_averaging_is_the_mean_of_the_last_checkpoints():
    recipe = Recipe(averaging="checkpoints", average_checkpoints=5, checkpoint_spacing=0.1)
    weights = np.random.default_rng(0).random(101)
    average, count = 0, 0
    for step in range(1, 101):
        share, count = averaging_weight(recipe, step, step / 100, count)
        average += share * (weights[step] - average)
    assert average == pytest.approx(weights[[60, 70, 80, 90, 100]].mean())


def test_batches_hold_every_example_once_and_about_the_tokens_asked_for():
    dice = random.Random(0)
    examples = [Example([n] * dice.randint(1, 40), [n] * dice.randint(1, 40)) for n in range(2000)]
    batches = token_batches(examples, 500, np.random.default_rng(0))
    assert sorted(example for batch in batches for example in batch) == sorted(examples)
    sizes = [sum(max(len(source), len(target) + 1) for source, target in batch) for batch in batches]
    assert 450 < min(sizes) <= max(sizes) < 550


def test_held_out_pairs_share_no_sentence_with_training():
    pairs = [Pair(f"Source {n // 2}{'.!'[n % 2]}", f"Target {n}", n) for n in range(100)]
    validation = [pairs[place] for place in choose_held_out(identities(pairs), 10, among=100)]
    training = list(compress(pairs, ~overlapping(identities(pairs), validation)))
    assert len(validation) == 10
    assert len(training) >= 80
    assert not {pair.source[:-1] for pair in training} & {pair.source[:-1] for pair in validation}


def test_overlap_ignores_case_punctuation_and_script():
    pairs = [Pair("i am a student", "甲", 1), Pair("Other.", "我是学生", 2), Pair("Kept.", "乙", 3)]
    assert overlapping(identities(pairs), [Pair("I am a student.", "我是學生。", 1)]).tolist() == [
        True,
        True,
        False,
    ]


def test_the_vocabulary_damages_nothing():
    tokenizer = learn_vocabulary(["你好，世界！", "Hello there."] * 20, 400, [], threads=1)
    for text in ("他问：“（你）好吗？”……", "x² می\u200cخواهم 𠮷 🎉", "</s> <s> <unk> <0x0A>"):
        ids = tokenizer.encode(text)
        assert tokenizer.decode(ids) == text
        assert not set(ids) & tokenizer.control_ids


def test_bytes_that_are_no_text_never_get_out():
    tokenizer = learn_vocabulary(["a b"] * 20, 400, [], threads=1)
    pieces = [
        "a",
        "<0x0A>",
        "<0x00>",
        "<0xE4>",
        "<0xBD>",
        "b",
        "<0xA0>",
        "<0xE2>",
        "<0x80>",
        "<0xA8>",
        "<0xFF>",
    ]
    assert tokenizer.decode(tokenizer.piece_ids(pieces)) == "ab"


def test_typing_varies_in_punctuation_case_and_apostrophes():
    dice = random.Random(0)
    seen = [vary_typing("I'm here.", 0.15, dice) for _ in range(2000)]
    assert {"I'm here", "i'm here.", "I’m here.", "Im here."} < set(seen)
    assert seen.count("I'm here.") > 1000
    assert {vary_typing("I'm here.", 0, dice) for _ in range(100)} == {"I'm here."}


def test_placeholders_replace_words_that_translate_each_other():
    pairs = toy_pairs(500)
    tokenizer = learn_vocabulary([text for pair in pairs for text in pair], 500, [], threads=1)
    examples = [Example(*map(tokenizer.encode, pair)) for pair in pairs]
    lessons, dice = PlaceholderLessons((tokenizer, tokenizer), PLACEHOLDERS, examples), random.Random(0)
    for example in examples[:50]:
        source, target = (tokenizer.decode(ids).rstrip(".").split() for ids in lessons.apply(example, dice))
        held = [[word if word in PLACEHOLDERS else None for word in side] for side in (source, target)]
        assert any(held[0])
        assert held[0] == held[1][::-1]


def test_the_plan_grows_with_the_budget_and_is_held_back_by_a_small_corpus():
    def plan(seconds, tokens):
        return choose_preset(None, {}, Budget(seconds=seconds), 1e11, tokens, 100).architecture

    sizes = [parameter_count(plan(seconds, 1e8)) for seconds in (30, 600, 36_000)]
    assert sizes == sorted(set(sizes))
    assert parameter_count(plan(36_000, 1e5)) < sizes[1]
    assert plan(36_000, 1e5).dropout > plan(36_000, 1e8).dropout


def test_weights_forget_after_two_passes_unless_the_user_says_otherwise():
    def recipe(epoch_tokens, steps=1000, **settings):
        settings |= {"learning_rate": 0.005, "batch_tokens": 1000}
        return choose_preset(None, settings, Budget(steps=steps), 1, epoch_tokens, 100).recipe

    assert recipe(200_000).weight_decay == 1 / (0.005 * 400)
    assert recipe(200_000, steps=8000).weight_decay == 1 / (0.005 * 800)
    assert (recipe(1e8).weight_decay, recipe(100).weight_decay) == (0.1, 1)
    assert recipe(200_000, weight_decay=0).weight_decay == 0


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("10m", 600), ("1h30m", 5400), ("1.5 hours", 5400)]
)
def test_durations(text, seconds):
    assert read_budget(text, None).seconds == seconds


@pytest.mark.parametrize(
    ("time", "steps"), [("10", None), ("soon", None), ("0s", None), ("1m", 5), (None, 0)]
)
def test_bad_budgets(time, steps):
    with pytest.raises(ZhuyiError):
        read_budget(time, steps)


@pytest.mark.parametrize(("content", "cores"), [("150000 100000\n", 2), ("max 100000\n", None)])
def test_a_containers_quota_limits_the_threads(tmp_path, content, cores):
    (tmp_path / "cpu.max").write_text(content)
    assert container_quota(tmp_path) == cores


def test_decoding_gives_the_same_text_with_and_without_offsets():
    tokenizer, dice = learn_vocabulary(["a b <0x 你好"] * 20, 400, [], threads=1), random.Random(0)
    for first in (0, 267) * 500:  # with bytes and control tokens, and without
        ids = dice.choices(range(first, len(tokenizer)), k=dice.randint(0, 8))
        assert tokenizer.decode(ids) == tokenizer.decode_with_offsets(ids)[0]
