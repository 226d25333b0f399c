"""Two translated halves become one sentence, written as its language is."""

import pytest

import zhuyi
from zhuyi.text.sentences import halve
from zhuyi.translation.assembly.clauses import translate_halves
from zhuyi.translation.batching import Candidate, Question, ask, run


@pytest.mark.parametrize(
    ("source", "first", "second", "expected"),
    [
        ("现在人很多，请坐下。", "It is crowded.", "Please sit down.", "It is crowded, please sit down."),
        ("天黑的时候，她回家了。", "At dusk.", "She went home.", "At dusk, she went home."),
        ("天黑的时候，猫回家了。", "At dusk.", "The cat went home.", "At dusk, the cat went home."),
        ("天黑的时候，汤姆回家了。", "At dusk.", "Tom went home.", "At dusk, Tom went home."),
        ("天黑的时候，我回家了。", "At dusk.", "I went home.", "At dusk, I went home."),
        ("Linux：我喜欢它。", "Linux：", "I like it.", "Linux: I like it."),
        ("Linux，我喜欢它。", "Linux", "I like it.", "Linux, I like it."),
    ],
)
def test_english_halves_are_joined_as_english(source, first, second, expected):
    (model,) = zhuyi.load("builtin", source="zh", target="en").route(source)
    task = translate_halves(
        model, source, halve(source), lambda half: ask(Question(half, model.settings.decoding))
    )
    assert run([task], lambda _: [[Candidate(first, 0)], [Candidate(second, 0)]])[0].text == expected
