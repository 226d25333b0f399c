"""The toy language turns a sentence back to front, word for word, so every lesson's right form is known."""

import random
import re

import pytest
from support import TOY_LANGUAGES, TOY_MODEL, toy_pairs, toy_translation, write_pairs
from training.running import train

import zhuyi
from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.training.data.lessons import Lessons
from zhuyi.training.data.vocabulary import MARKERS, PLACEHOLDERS, learn_vocabulary
from zhuyi.training.results.checkpoint import read_checkpoint
from zhuyi.translation.batching import Question

OPENING, MIDDLE, CLOSING = MARKERS.term


def taught(pieces=500, **rates):
    """Each pair, and its text with the lessons."""
    pairs, dice = toy_pairs(500), random.Random(0)
    tokenizer = learn_vocabulary(
        [t for pair in pairs for t in pair], pieces, [], 1, PLACEHOLDERS + MARKERS.pieces
    )
    examples = [Example(*map(tokenizer.encode, pair)) for pair in pairs]
    settings = ModelFolder(TOY_MODEL).settings.updated({"markers": MARKERS})
    lessons = Lessons(settings, (tokenizer, tokenizer), Recipe(**{"placeholder_rate": 0} | rates), examples)
    changed = [lessons.apply(example, dice.choice(examples), dice) for example in examples]
    return [
        (pair, [tokenizer.decode(ids) for ids in example])
        for pair, example in zip(pairs, changed, strict=True)
    ]


def translated(words):
    return toy_translation(f"{words.strip()}.").rstrip(".")


def test_placeholders_replace_words_that_translate_each_other():
    for _, sides in taught(placeholder_rate=0.9999):
        held = [
            [word if word in PLACEHOLDERS else None for word in side.rstrip(".").split()] for side in sides
        ]
        assert any(held[0])
        assert held[0] == held[1][::-1]


def test_tags_enclose_words_that_translate_each_other():
    lengths = set()
    for (_, plain_target), (source, target) in taught(marker_rate=0.5):
        assert " ".join(re.sub(f"[{''.join(MARKERS.pieces)}]", "", target).split()) == plain_target
        for opening, closing in MARKERS.tags:
            inside = [
                re.findall(f"{opening}(.*?){closing}", side)
                for side in (source.split(MARKERS.match)[0], target)
            ]
            assert [translated(words) for words in inside[0]] == [words.strip() for words in inside[1]]
            lengths |= {len(words.split()) for words in inside[0]}
    assert lengths >= {1, 2, 3}


def test_a_term_is_given_with_the_translation_that_the_target_has():
    given = [
        term
        for _, (source, _) in taught(marker_rate=0.5)
        for term in re.findall(f"{OPENING}(.*?){MIDDLE}(.*?){CLOSING}", source)
    ]
    assert len(given) > 100
    assert all(translated(term) == translation.strip() for term, translation in given)


def test_a_near_match_is_mostly_like_the_target_but_seldom_the_same():
    matches = [
        (set(re.findall("[a-z]+", source.split(MARKERS.match)[1])), set(re.findall("[a-z]+", target)))
        for _, (source, target) in taught(marker_rate=0.5)
        if MARKERS.match in source
    ]
    assert len(matches) > 200
    assert sum(match == target for match, target in matches) < 0.2 * len(matches)
    assert sum(len(match & target) for match, target in matches) > 0.5 * sum(len(t) for _, t in matches)


def test_no_lesson_cuts_a_word_of_several_pieces():
    reserved = f"[{''.join(PLACEHOLDERS + MARKERS.pieces)}]"
    changed = 0
    for pair, sides in taught(pieces=330, placeholder_rate=0.5, marker_rate=0.5):
        changed += pair[1] != sides[1]
        assert set(re.sub(reserved, " ", sides[1]).replace(".", " ").split()) <= set(
            pair[1].rstrip(".").split()
        )
    assert changed > 100


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("habits")
    data = write_pairs(folder / "toy.tsv", toy_pairs(3000))
    settings = {"marker_rate": 0.25, "d_model": 48, "d_ff": 96, "heads": 4, "dropout": 0, "length_penalty": 1}
    return train(data, folder / "model", steps=900, settings=settings | {"encoder_layers": 2})[0].path


def test_a_model_learns_to_carry_a_tag_to_its_words(model):
    parts, (opening, closing), right = zhuyi.load_parts(model, **TOY_LANGUAGES), MARKERS.tags[0], 0
    paper = zhuyi.nn.paper.from_weights(parts.network.state_dict(), parts.network.config.heads)
    for source, _ in toy_pairs(30, seed=9):
        first, second, *rest = source.split()
        ids = parts.source_ids(f"{first}{opening} {second}{closing} {' '.join(rest)}")
        written = parts.target_text(zhuyi.nn.paper.greedy_search(paper, ids, parts.start_id, parts.end_id))
        right += f"{opening} {translated(second)}{closing}" in written
    assert right >= 20


def test_a_match_and_terms_are_given_to_the_model_as_it_was_taught(model, decoded):
    translator = zhuyi.load(model)
    (one_way,) = translator.route("red cat.")
    markers, read = one_way.settings.markers, one_way.source_tokenizer
    translator.with_options(memory={"red cat sees old fish.": "ika vana kite kati ruba."}).translate(
        "red cat sees new fish."
    )
    # No word of the toy language, which the beam might hold by chance.
    translator.with_options(glossary={"cat": "somu"}).translate("red cat sees fish.")
    opening, middle, closing = markers.term
    assert {read.decode(request.source) for request in decoded} >= {
        f"red cat sees new fish.{markers.match} ika vana kite kati ruba.",
        f"red{opening} cat{middle} somu{closing} sees fish.",
    }
    options = one_way.settings.decoding
    ((best, *_),) = one_way.answer([Question("red cat sees fish.", options, True, terms=((4, 7, "kati"),))])
    assert best.text == "ika kite kati ruba."
    assert best.alignment.weights.shape[1] == one_way.token_count("red cat sees fish.")


def test_markers_neither_come_out_unasked_nor_get_in_through_a_text(model):
    translator = zhuyi.load(model)
    assert translator.translate("red cat sees fish.") == "ika kite kati ruba."
    assert translator.translate(f"red cat sees {MARKERS.match} fish.").count(MARKERS.match) == 1


def test_fine_tuning_keeps_up_the_habits_but_cannot_add_them(model, tmp_path):
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(200))
    train(data, tmp_path / "tuned", init=model, shape={}, steps=1)
    assert read_checkpoint(tmp_path / "tuned").plan.recipe.marker_rate > 0
    with pytest.raises(ZhuyiError, match="no tokens for what marker_rate teaches"):
        train(data, tmp_path / "other", init=TOY_MODEL, shape={"marker_rate": 0.1}, steps=1)
