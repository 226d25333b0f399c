"""What makes the default recipe quick, each part against something independent."""

import random
from collections import defaultdict

import numpy as np
import pytest
import torch
from support import TOY_LANGUAGES, TOY_MODEL, toy_pairs, toy_translation, write_pairs
from torch.nn import functional
from training.running import notes, train

import zhuyi
from zhuyi.config import Decoding
from zhuyi.corpus.batches import Example
from zhuyi.engines.protocol import Request
from zhuyi.evaluation.scores import corpus_scores
from zhuyi.models.folder import ModelFolder
from zhuyi.nn.dropout import Dropout
from zhuyi.training.initial_weights.counting import alignment_counts, counted_vectors
from zhuyi.training.optimisation.loss import Spread, projected_cross_entropy
from zhuyi.training.optimisation.muon import FOUR_STEPS, NorMuon, orthogonalise
from zhuyi.training.optimisation.sampled_softmax import CandidateSampler
from zhuyi.training.results import search_tuning as tuning
from zhuyi.training.results.search_tuning import LENGTH_PENALTIES, best_under


@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_dropout_drops_its_share_keeps_the_mean_and_obeys_the_seed(rate):
    dropout, ones = Dropout(rate), torch.ones(301, 333, requires_grad=True)
    torch.manual_seed(0)
    first, second = dropout(ones), dropout(ones)
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert (first == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(rate**2, abs=0.005)
    assert torch.equal(torch.autograd.grad(first.sum(), ones)[0], first)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones), first)
    assert torch.equal(dropout.eval()(ones), ones)


@pytest.mark.parametrize("shape", [(16, 48), (48, 16), (16, 16)])
def test_four_steps_come_near_the_svds_orthogonal_factor(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(3, *shape), full_matrices=False)
    matrices = 7 * (left * torch.logspace(0, -1.8, 16)) @ right
    error = orthogonalise(matrices, FOUR_STEPS, tightly=True) - left @ right
    assert torch.linalg.matrix_norm(error, ord=2).max() < 0.03
    assert not orthogonalise(torch.zeros(1, *shape), FOUR_STEPS, tightly=True).any()


def test_normuon_moves_a_quiet_neuron_as_far_as_a_loud_one():
    torch.manual_seed(0)
    matrix = torch.nn.Parameter(torch.zeros(64, 16))
    matrix.grad = torch.randn(64, 16) * torch.logspace(0, -2, 64)[:, None]
    optimizer = NorMuon([matrix], 0)
    optimizer.param_groups[0]["lr"] = 1
    optimizer.step()
    assert matrix.detach().square().mean(1).sqrt().numpy() == pytest.approx(0.18, rel=0.01)
    assert (matrix * matrix.grad).sum() < 0


def test_a_dead_neurons_velocity_ends_at_zero_and_is_never_subnormal():
    matrix = torch.nn.Parameter(torch.zeros(4, 4))
    optimizer = NorMuon([matrix], 0, momentum=0.5)
    matrix.grad = torch.ones(4, 4)
    for _ in range(160):
        optimizer.step()
        matrix.grad[0] = 0
        dead, *alive = optimizer.state[matrix]["velocity"][0, :, 0].tolist()
        assert dead == 0 or dead > torch.finfo().tiny
    assert (dead, alive) == (0, [1, 1, 1])


def test_a_shortlist_estimates_the_whole_softmax_without_bias():
    torch.manual_seed(0)
    weight, bias, state = torch.randn(500, 4), torch.randn(500), torch.randn(4) / 2
    shortlister, dice = CandidateSampler(np.arange(500) ** 2, 50, end_id=2), np.random.default_rng(0)
    logits, targets, sums = functional.linear(state, weight, bias), torch.tensor([7, 499, 2]), []
    for _ in range(400):
        shortlist = shortlister.draw([[Example([9], [7, 499])]], dice)
        rows, offsets, places = shortlist.narrowed(weight, bias, targets)
        listed = functional.linear(state, rows, offsets)
        torch.testing.assert_close(listed[places], logits[targets])
        assert len(listed) < 90
        sums.append(float(listed.exp().sum()))
    assert np.mean(sums) == pytest.approx(float(logits.exp().sum()), rel=0.06)


def test_smoothing_towards_a_directions_tokens_equals_torchs_soft_targets():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((600, 8), (5000, 8), (5000,))]
    shares = functional.normalize((torch.rand(2, 5000) < 0.5).float(), p=1)
    targets, spread = torch.randint(5000, (600,)), Spread(shares, torch.randint(2, (600,)))
    soft = 0.9 * functional.one_hot(targets, 5000) + 0.1 * shares[spread.ways]
    expected = functional.cross_entropy(functional.linear(*inputs), soft, reduction="sum")
    loss, _ = projected_cross_entropy(*inputs, targets, 0.1, spread)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value / 600, inputs) for value in (loss, expected)))


def numbered_pairs(count):
    """Token t is translated by t + 20, and the order is lost."""
    dice = random.Random(0)
    sources = [dice.sample(range(3, 23), dice.randint(1, 6)) for _ in range(count)]
    return [Example(source, dice.sample([t + 20 for t in source], len(source))) for source in sources]


def test_aligning_equals_the_formula_in_plain_loops():
    examples = [Example(source, target[: 1 + n % 5]) for n, (source, target) in enumerate(numbered_pairs(40))]
    forwards = backwards = defaultdict(lambda: 1.0)
    for _ in range(4):
        counts = defaultdict(float)
        for source, target in examples:
            for s, t in ((s, t) for s in source for t in target):
                there = forwards[s, t] / sum(forwards[other, t] for other in source)
                back = backwards[s, t] / sum(backwards[s, other] for other in target)
                counts[s, t] += (there * back) ** 0.5
        forwards, backwards = (
            {k: n / sum(m for j, m in counts.items() if j[side] == k[side]) for k, n in counts.items()}
            for side in (0, 1)
        )
    sources, targets, found = (part.tolist() for part in alignment_counts(examples, 50))
    assert dict(zip(zip(sources, targets, strict=True), found, strict=True)) == pytest.approx(
        counts, abs=1e-3
    )


def test_of_the_other_languages_tokens_the_translation_is_nearest():
    torch.manual_seed(0)
    vectors = counted_vectors(numbered_pairs(400), 50, 24, [2, 1], most_links=1e6)
    assert (vectors[3:23] @ vectors[23:43].T).argmax(1).tolist() == list(range(20))
    assert not vectors[43:].any()


@pytest.mark.parametrize(
    "settings", [{}, {"tokens": "words"}, {"tie_output": False}, {"share_embeddings": False}]
)
def test_training_begins_with_words_near_their_translations(tmp_path, settings):
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(600))
    model = ModelFolder(train(data, tmp_path / "model", steps=1, settings=settings)[0])
    weights, words = model.weights(), ["cat", "dog", "bird", "fish", "red", "old"]
    sources = [model.source_tokenizer.encode(word)[0] for word in words]
    targets = [model.target_tokenizer.encode(toy_translation(word))[0] for word in words]
    table = weights["embedding.weight"]
    likeness = weights.get("source_embedding.weight", table)[sources] @ table[targets].T
    assert likeness.argmax(1).tolist() == list(range(len(words)))


def test_ranking_one_search_anew_equals_searching_with_that_penalty():
    (leg,) = zhuyi.load("builtin", source="zh", target="en", precision="float32").route("")
    texts = [
        "他昨天在公园里跑了很久。",
        "我不知道你为什么这样想。",
        "这个问题比我想的难多了。",
        "请把窗户关上好吗？",
    ]
    requests = [Request(leg.source_ids(text), 40) for text in texts]
    beams, seen = leg.engine.decode(requests, Decoding(n_best=4)), set()
    for alpha in LENGTH_PENALTIES:
        expected = [best.tokens for (best,) in leg.engine.decode(requests, Decoding(length_penalty=alpha))]
        assert [best_under(beam, 1, alpha).tokens for beam in beams] == expected
        seen.add(str(expected))
    assert len(seen) > 1


@pytest.mark.parametrize(
    ("settings", "scores", "kept"),
    [
        ({}, {1.0: 20, 1.4: 20.45, 1.8: 20.5}, 1.4),  # about as good as the best, and nearer
        ({}, {1.0: 20, 1.4: 20.06, 1.8: 20.15}, 1.0),  # too little is gained
        ({"length_penalty": 0.2}, {0.2: 20, 1.0: 30}, 0.2),
    ],
)
def test_a_run_keeps_the_best_length_penalty_unless_one_is_set(tmp_path, monkeypatch, settings, scores, kept):
    monkeypatch.setattr(tuning, "_bleu_by_penalty", lambda *_: scores)
    pairs = toy_pairs(720)
    data, valid = write_pairs(tmp_path / "toy.tsv", pairs[120:]), write_pairs(tmp_path / "v.tsv", pairs[:120])
    result, events = train(data, tmp_path / "model", steps=2, valid=valid, settings=settings)
    assert ModelFolder(result).settings.decoding.length_penalty == kept
    assert ("Search: beam 4" in notes(events)) == (not settings)


def test_the_tuned_penalty_gives_its_bleu_in_a_real_search():
    sources = [source for source, _ in toy_pairs(30)]
    translator = zhuyi.load("builtin", source="en", target="zh", precision="float32", protect=False)
    references = translator.translate(sources, length_penalty=LENGTH_PENALTIES[-1])
    (leg,) = translator.route("")
    found = tuning.tune_search([(leg, list(zip(sources, references, strict=True)))], Decoding())
    translations = translator.translate(sources, length_penalty=found.decoding.length_penalty)
    assert found.bleu == pytest.approx(corpus_scores(translations, references, translator.target).bleu)
    assert found.bleu > found.bleu_before


def test_no_real_search_with_another_penalty_beats_the_tuned_one():
    sources = [source for source, _ in toy_pairs(30)]
    translator = zhuyi.load("builtin", source="en", target="zh", precision="float32", protect=False)
    searches = [translator.translate(sources, length_penalty=alpha) for alpha in LENGTH_PENALTIES]
    (leg,) = translator.route("")
    assert searches[0] != searches[-1]
    for references in (searches[0], searches[-1]):
        found = tuning.tune_search([(leg, list(zip(sources, references, strict=True)))], Decoding())
        assert searches[LENGTH_PENALTIES.index(found.decoding.length_penalty)] == references


def test_fine_tuning_tunes_the_search_too(tmp_path):
    pairs, events = toy_pairs(400, seed=3), []
    data, valid = write_pairs(tmp_path / "toy.tsv", pairs[120:]), write_pairs(tmp_path / "v.tsv", pairs[:120])
    zhuyi.train(
        data,
        **TOY_LANGUAGES,
        output=tmp_path / "model",
        init=TOY_MODEL,
        valid=valid,
        steps=2,
        monitor=events.append,
    )
    assert "Search: beam 4" in notes(events)


@pytest.mark.parametrize("seed", range(20))
def test_counting_copes_with_corpora_of_almost_nothing(seed):
    dice = random.Random(seed)
    tokens = range(3, 3 + dice.choice([1, 2, 10, 40]))
    sides = (
        [dice.choices(tokens, k=dice.randint(1, 5)) for _ in range(2)]
        for _ in range(dice.choice([1, 3, 200]))
    )
    vectors = counted_vectors(
        [Example(*pair) for pair in sides],
        400,
        dice.choice([2, 64, 256]),
        [2, 1],
        most_links=dice.choice([1, 1e6]),
    )
    assert vectors.norm(dim=1).max() == pytest.approx(1)
