"""Shares of the sentences that take turns with the engine."""

import pytest
from support import TOY_MODEL, toy_pairs

import zhuyi
from zhuyi.support.notices import notify, recording
from zhuyi.translation.batching import Question, ask, run_overlapping

SOURCES = [source for source, _ in toy_pairs(6000)]


@pytest.fixture(scope="module")
def toy():
    return zhuyi.load(TOY_MODEL, precision="float32", threads=1)


@pytest.fixture(scope="module")
def overlapping():
    translator = zhuyi.load(TOY_MODEL, precision="float32", threads=2)
    assert translator.route("")[0].engine.workers == 2
    return translator


def test_overlapping_shares_change_no_translation_or_warning(toy, overlapping):
    texts = [*SOURCES[:700], "red " * 50, "red cat sees {name}.", "old dog likes 2024 fish."]
    ours, expected = (
        [(result.text, result.warnings) for result in translator.translate_detailed(texts)]
        for translator in (overlapping, toy)
    )
    assert ours == expected
    assert any(warnings for _, warnings in ours)


def test_an_interrupted_share_ends_the_translation(overlapping, monkeypatch):
    engine, texts, decoded = overlapping.route("")[0].engine, list(dict.fromkeys(SOURCES))[:2000], []
    decode = engine.decode

    def interrupted_once(requests, *arguments, **options):
        decoded.extend(requests)
        if any(request.source == longest for request in requests):
            raise KeyboardInterrupt
        return decode(requests, *arguments, **options)

    longest = overlapping.route("")[0].source_ids(max(texts, key=len))
    monkeypatch.setattr(engine, "decode", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        overlapping.translate(texts)
    assert len(decoded) < len(texts)


def test_the_caller_hears_what_is_noticed_in_any_share():
    def answer(questions):
        for question in questions:
            notify(question.text)
        return questions

    texts = [str(number) for number in range(500)]
    with recording(quietly=True) as heard:
        run_overlapping([ask(Question(text, None)) for text in texts], answer, workers=2)
    assert sorted(heard, key=int) == texts
