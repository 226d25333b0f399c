"""The translator's options, and its use by threads and processes."""

import gc
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import TOY_MODEL, toy_pairs

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.text.markup import Close, Open

SOURCE = "red cat sees fish."
TARGET = "ika kite kati ruba."


def test_alternatives_are_distinct_and_ranked_as_scoring_ranks_them(toy):
    result = toy.translate_detailed(SOURCE, n_best=3)
    texts, scores = [result.text, *result.alternatives], [result.score, *result.alternative_scores]
    assert len(set(texts)) == 3
    assert scores == sorted(scores, reverse=True)
    assert toy.score(SOURCE, TARGET) == pytest.approx(result.score, abs=0.02)
    assert toy.score(SOURCE, result.alternatives[0]) < result.score - 0.1


def test_the_score_is_a_mean_whatever_the_length_penalty(toy):
    scores = [toy.translate_detailed(SOURCE, length_penalty=alpha).score for alpha in (0, 1, 1.5)]
    assert scores == pytest.approx([scores[1]] * 3, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam": 0}, "beam must be"),
        ({"temperature": 0.5}, "Add --sample"),
        ({"sample": True, "beam": 3}, "no beam"),
        ({"beams": 3}, "Did you mean beam"),
        ({"target": "fr"}, "does not translate to French. It offers qaa to qab"),
        ({"glossary": "absent.tsv"}, "absent.tsv"),
    ],
)
def test_bad_options_are_refused_on_loading(options, message):
    with pytest.raises(ZhuyiError, match=message):
        zhuyi.load(TOY_MODEL, **options)


def test_threads_get_their_own_answers(toy):
    sources = [source for source, _ in toy_pairs(40, seed=9)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(toy.translate, sources)) == toy.translate(sources)


SOURCES = [source for source, _ in toy_pairs(6000)]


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


def test_a_worker_opens_a_model_once_though_it_is_sent_it_with_every_task(toy):
    first, second = (pickle.loads(pickle.dumps(toy)).route("")[0].engine for _ in range(2))
    other = pickle.loads(pickle.dumps(zhuyi.load(TOY_MODEL, precision="float32")))
    assert first is second
    assert other.route("")[0].engine.precision == "float32" != first.precision


@pytest.mark.parametrize(
    "segment", [("red cat sees € fish.",), ("red ", Open(1), "cat", Close(1), " sees fish.")]
)
def test_a_dropped_model_is_freed_at_once(segment):
    translator = zhuyi.load(TOY_MODEL)
    translator.translate_segments([segment])
    (model,) = translator.route("")
    parts = [weakref.ref(part) for part in (model, model.engine, model.model.source_tokenizer)]
    gc.disable()  # the collector cannot see how much an engine holds, and may not run for a long time
    try:
        del translator, model
        assert [part() for part in parts] == [None] * 3
    finally:
        gc.enable()
