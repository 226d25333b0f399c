"""The searches against brute force, and the two engines against each other."""

import itertools
import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import ctranslate2
import numpy as np
import pytest
import torch
from support import FAST_CHOICES, TOY_MODEL, random_model

from zhuyi.config import Decoding
from zhuyi.engines import open_engine
from zhuyi.engines.protocol import Request
from zhuyi.engines.search import largest
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder

END = 2
ENGINES = ["ctranslate2", "torch"]


def engine_for(model, name, **options):
    return open_engine(model, name, precision="float32", device="cpu", prune=False, **options)


def random_requests(count, vocabulary, max_length=12):
    dice = random.Random(0)
    return [
        Request([*dice.choices(range(3, vocabulary), k=dice.randint(1, 15)), END], max_length)
        for _ in range(count)
    ]


def tokens(results):
    return [[hypothesis.tokens for hypothesis in found] for found in results]


def scores(results):
    return [hypothesis.score for found in results for hypothesis in found]


@pytest.fixture(scope="module")
def six_tokens(tmp_path_factory):
    """Three tokens can be written, beside the end token."""
    return random_model(tmp_path_factory.mktemp("six"), pieces=6, seed=3, tie_output=False)


@pytest.fixture(scope="module")
def twelve_tokens(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("twelve"), pieces=12, seed=1, tie_output=False)


def next_token_log_probs(engine, source, prefix):
    """From the scoring path, which has no cache, renormalised over what search may write."""
    allowed = [END, 3, 4, 5] if prefix else [3, 4, 5]
    targets = [[*prefix] if token == END else [*prefix, token] for token in allowed]
    raw = np.array([row[len(prefix)] for row in engine.score([source] * len(targets), targets)])
    return dict(zip(allowed, raw - np.log(np.exp(raw).sum()), strict=True))


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize("length_penalty", [0.5, 1.0])
def test_a_wide_beam_finds_what_exhaustive_search_finds(six_tokens, name, length_penalty):
    reference = engine_for(six_tokens, "torch")
    for request in random_requests(3, 6, max_length=3):
        prefixes = [p for length in range(3) for p in itertools.product([3, 4, 5], repeat=length)]
        table = {prefix: next_token_log_probs(reference, request.source, prefix) for prefix in prefixes}
        sequences = [(*p, token) for p in prefixes for token in table[p] if token == END or len(p) == 2]
        score = {
            s: sum(table[s[:i]][s[i]] for i in range(len(s))) / len(s) ** length_penalty for s in sequences
        }
        best = sorted(sequences, key=score.get, reverse=True)[:5]

        options = Decoding(beam=48, n_best=5, length_penalty=length_penalty)
        (found,) = engine_for(six_tokens, name).decode([request], options)
        assert [(*h.tokens, END) if h.finished else tuple(h.tokens) for h in found] == best
        assert [h.score for h in found] == pytest.approx([score[s] for s in best], abs=1e-4)


@pytest.mark.parametrize("variant", FAST_CHOICES)
def test_ctranslate2_agrees_with_torch(tmp_path, variant):
    alignment = {"alignment_layer": 0, "alignment_heads": () if variant == "one head" else (3, 1)}
    model = random_model(tmp_path, pieces=12, settings=alignment, **FAST_CHOICES[variant])
    fast, reference = (engine_for(model, name) for name in ENGINES)
    requests = random_requests(8, 12)
    requests += [
        Request(request.source, 12, prefix=[5, 7][: 1 + n % 2]) for n, request in enumerate(requests[:4])
    ]
    for options in (Decoding(beam=1), Decoding(beam=4, n_best=3), Decoding(beam=3, no_repeat_ngram=2)):
        ours, theirs = (engine.decode(requests, options, attention=True) for engine in (fast, reference))
        assert tokens(ours) == tokens(theirs)
        assert scores(ours) == pytest.approx(scores(theirs), abs=1e-4)
        for one, other in zip(itertools.chain(*ours), itertools.chain(*theirs), strict=True):
            assert one.finished == other.finished
            np.testing.assert_allclose(one.attention, other.attention, atol=1e-4)
    pairs = [request.source for request in requests], [found[0].tokens for found in theirs]
    for one, other in zip(fast.score(*pairs), reference.score(*pairs), strict=True):
        assert one == pytest.approx(other, abs=1e-4)


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize("beam", [1, 4])
def test_a_batch_equals_its_sentences_alone(twelve_tokens, name, beam):
    engine, options = engine_for(twelve_tokens, name), Decoding(beam=beam, n_best=beam)
    requests = random_requests(10, 12) + random_requests(4, 12, max_length=5)
    together = engine.decode(requests, options)
    alone = [engine.decode([request], options)[0] for request in requests]
    assert tokens(together) == tokens(alone)
    assert scores(together) == pytest.approx(scores(alone), abs=1e-4)
    assert len({len(found[0].tokens) for found in together}) > 1


@pytest.mark.parametrize("name", ENGINES)
def test_a_seed_repeats_its_samples_whatever_the_threads_and_the_batch(twelve_tokens, name):
    requests, options = random_requests(6, 12), Decoding(sample=True, seed=7, n_best=2, top_p=0.95)
    first = tokens(engine_for(twelve_tokens, name, threads=2).decode(requests, options))
    engine = engine_for(twelve_tokens, name, threads=1)
    assert tokens(engine.decode(requests, options)) == first
    assert tokens(engine.decode(requests[:1:-1], options)) == first[:1:-1]
    assert tokens(engine.decode(requests, options.updated({"seed": 8}))) != first


@pytest.mark.parametrize("beam", [1, 4])
def test_the_settings_of_sampling_do_not_touch_a_search(twelve_tokens, beam):
    engine, requests = open_engine(twelve_tokens, "ctranslate2"), [Request([5, 6, 7, 2], 6)]
    shaped = Decoding(beam=beam, temperature=9, top_k=5, top_p=0.3)
    assert engine.decode(requests, shaped) == engine.decode(requests, Decoding(beam=beam))


def test_seeded_sampling_loads_the_model_once(twelve_tokens, monkeypatch):
    monkeypatch.setattr(ctranslate2, "Translator", load := Mock(wraps=ctranslate2.Translator))
    engine = engine_for(twelve_tokens, "ctranslate2", threads=2)
    requests, options = random_requests(20, 12), Decoding(sample=True, seed=7)
    alone = [engine.decode([request], options)[0] for request in requests]
    assert tokens(engine.decode(requests, options)) == tokens(alone)
    assert load.call_count == 1


def test_seeded_and_unseeded_callers_do_not_disturb_each_other(twelve_tokens):
    engine, requests = engine_for(twelve_tokens, "ctranslate2", threads=1), random_requests(10, 12)

    def sample(seed):
        return str(tokens(engine.decode(requests, Decoding(sample=True, seed=seed))))

    with ThreadPoolExecutor(4) as threads:
        drawn = list(threads.map(sample, [7, None] * 20))
    assert set(drawn[::2]) == {sample(7)}
    assert len(set(drawn[1::2])) == 20


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize("shaping", [{}, {"temperature": 3.0}, {"top_k": 2}, {"top_p": 0.6}])
def test_samples_follow_the_shaped_distribution(six_tokens, name, shaping):
    request = Request([4, 5, END], max_length=1)
    log_probs = next_token_log_probs(engine_for(six_tokens, "torch"), request.source, ())
    ranked = sorted(log_probs, key=log_probs.get, reverse=True)[: shaping.get("top_k")]
    weights = np.array([math.exp(log_probs[token] / shaping.get("temperature", 1)) for token in ranked])
    weights[(weights.cumsum() - weights) / weights.sum() >= shaping.get("top_p", 1)] = 0

    engine, drawn = engine_for(six_tokens, name), Counter()
    for seed in range(20):
        (found,) = engine.decode([request], Decoding(sample=True, seed=seed, n_best=64, **shaping))
        drawn.update(hypothesis.tokens[0] for hypothesis in found)
    assert set(drawn) <= {token for token, weight in zip(ranked, weights, strict=True) if weight}
    assert [drawn[token] / drawn.total() for token in ranked] == pytest.approx(
        weights / weights.sum(), abs=0.05
    )


@pytest.mark.parametrize("size", [3, 64, 575, 576, 577, 5000])
def test_the_largest_by_blocks_are_those_of_topk(size):
    values = torch.randn(20, 3, size, generator=torch.Generator().manual_seed(size))
    values[0, :, -2:] += 10
    values[1, :, :8] += 10
    for found, expected in zip(largest(values, 8), values.topk(min(8, size)), strict=True):
        assert torch.equal(found, expected)


def test_what_ctranslate2_cannot_express_runs_on_torch(tmp_path):
    model = random_model(tmp_path, d_k=4, d_v=2)
    assert open_engine(model).name == "torch"
    with pytest.raises(ZhuyiError, match=r"d_v.*--engine torch"):
        open_engine(model, "ctranslate2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "onnx"}, "no engine"),
        ({"engine": "torch", "precision": "int8"}, "cannot compute"),
        ({"engine": "ctranslate2", "precision": "int3"}, "cannot compute"),
        ({"engine": "torch", "device": "cuda:99"}, "no device"),
        ({"engine": "ctranslate2", "device": "tpu"}, "no device"),
        ({"threads": 0}, "from 1 to"),
    ],
)
def test_impossible_engines_are_refused(options, message):
    with pytest.raises(ZhuyiError, match=message):
        open_engine(ModelFolder(TOY_MODEL), **options)
