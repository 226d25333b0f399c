import pytest
from support import TOY_LANGUAGES, TOY_MODEL, toy_pairs, write_pairs
from training.running import notes, train

import zhuyi
from zhuyi.config import Decoding
from zhuyi.engines.protocol import Request
from zhuyi.evaluation.scores import corpus_scores
from zhuyi.models.folder import ModelFolder
from zhuyi.training.results import search_tuning
from zhuyi.training.results.search_tuning import LENGTH_PENALTIES, best_under
from zhuyi.translation.batching import Candidate


def test_ranking_one_search_anew_equals_searching_with_that_penalty():
    (model,) = zhuyi.load("builtin", source="zh", target="en", precision="float32").route("")
    texts = [
        "他昨天在公园里跑了很久。",
        "我不知道你为什么这样想。",
        "这个问题比我想的难多了。",
        "请把窗户关上好吗？",
        "虽然天气不好，运动会还是按原来的计划举行了。",
        "专家认为，这项政策对中小企业的发展有很大的帮助。",
        "她一边听音乐，一边收拾明天出差要带的东西。",
        "随着经济的发展，越来越多的人搬到了城市里。",
    ]
    requests = [Request(model.source_ids(text), 40) for text in texts]
    beams, seen = model.engine.decode(requests, Decoding(n_best=4)), set()
    for alpha in LENGTH_PENALTIES:
        expected = [best.tokens for (best,) in model.engine.decode(requests, Decoding(length_penalty=alpha))]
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
    def by_penalty(model, texts, usual, penalties):
        found = [Candidate(reference, -1) for _, reference in texts]
        return {alpha: (scores[alpha], found) for alpha in scores.keys() & {usual.length_penalty, *penalties}}

    monkeypatch.setattr(search_tuning, "_by_penalty", by_penalty)
    pairs = toy_pairs(720)
    data, valid = write_pairs(tmp_path / "toy.tsv", pairs[120:]), write_pairs(tmp_path / "v.tsv", pairs[:120])
    result, events = train(data, tmp_path / "model", steps=2, valid=valid, settings=settings)
    assert ModelFolder(result).settings.decoding.length_penalty == kept
    assert ("Search: beam 4" in notes(events)) == (not settings)


def test_the_tuned_penalty_gives_its_bleu_in_a_real_search():
    sources = [source for source, _ in toy_pairs(30)]
    translator = zhuyi.load("builtin", source="en", target="zh", precision="float32", protect=False)
    references = translator.translate(sources, length_penalty=LENGTH_PENALTIES[-1])
    (model,) = translator.route("")
    found = search_tuning.tune_search([(model, list(zip(sources, references, strict=True)))], Decoding())
    translations = translator.translate(sources, length_penalty=found.decoding.length_penalty)
    assert found.bleu == pytest.approx(corpus_scores(translations, references, translator.target).bleu)
    assert found.bleu > found.bleu_before


def test_no_real_search_with_another_penalty_beats_the_tuned_one():
    sources = [source for source, _ in toy_pairs(30)]
    translator = zhuyi.load("builtin", source="en", target="zh", precision="float32", protect=False)
    searches = [translator.translate(sources, length_penalty=alpha) for alpha in LENGTH_PENALTIES]
    (model,) = translator.route("")
    assert searches[0] != searches[-1]
    for references in (searches[0], searches[-1]):
        found = search_tuning.tune_search([(model, list(zip(sources, references, strict=True)))], Decoding())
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
