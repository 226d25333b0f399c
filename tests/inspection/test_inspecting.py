"""The inspector's numbers are the model's own."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from inspection.reference import Reference, attention_path, softmax
from support import TOY_MODEL, random_model, toy_pairs

import zhuyi

SENTENCE = "red cat sees old dog."
CROSS_HEADS = [("cross", 0, 0), ("cross", 0, 1)]


def test_every_tensor_equals_a_recomputation_in_numpy(variant):
    model, inspection = variant
    plain = inspection.to_dict(tensors=True)
    expected = Reference(model, plain)
    assert set(plain["tensors"]) == {name for name in expected if not name.endswith(".x")}
    for name, found in plain["tensors"].items():
        np.testing.assert_allclose(found, expected[name], atol=2e-3, rtol=1e-4, err_msg=name)
    for kind, layers in plain["attention"].items():
        weights = [expected[f"{attention_path(kind, layer)}.weights"] for layer in range(2)]
        np.testing.assert_allclose(layers, weights, atol=2e-4)
    assert not np.triu(plain["attention"]["decoder"], 1).any()


def test_each_step_lists_the_likeliest_tokens(variant):
    model, inspection = variant
    plain = inspection.to_dict()
    logits = Reference(model, plain)["logits"]
    written = plain["decoder_output"]["ids"]
    assert plain["decoder_input"]["ids"] == [model.settings.start_id, *written[:-1]]
    assert written[-1] == model.settings.target.end_id
    for step, token, row, probabilities in zip(plain["steps"], written, logits, softmax(logits), strict=True):
        likeliest = np.argsort(-row)[:10].tolist()
        assert [candidate["id"] for candidate in step["candidates"]] == likeliest
        for found, index in zip([*step["candidates"], step["taken"]], [*likeliest, token], strict=True):
            assert found["token"] == model.target_tokenizer.pieces[index]
            assert found["logit"] == pytest.approx(row[index], abs=1e-3)
            assert found["probability"] == pytest.approx(probabilities[index], rel=2e-3)
            assert found["allowed"] or index in model.target_tokenizer.control_ids


def test_the_translation_and_its_score_are_those_of_the_fast_engine(toy):
    fast = zhuyi.load(TOY_MODEL, engine="ctranslate2", precision="float32")
    for source, _ in toy_pairs(4):
        inspection = zhuyi.inspect(source, fast)
        assert inspection.translation == fast.translate(source)
        assert inspection.score == pytest.approx(fast.score(source, inspection.translation), abs=1e-4)
        assert (inspection.scored, inspection.notes) == (False, ())


def test_a_given_translation_is_scored(toy, toy_inspection):
    inspection = zhuyi.inspect(SENTENCE, toy, translation="doma  puna ika.")
    assert (inspection.translation, inspection.scored) == ("doma puna ika.", True)
    assert inspection.score == pytest.approx(toy.score(SENTENCE, "doma puna ika."), abs=1e-5)
    assert inspection.score < toy_inspection.score
    assert all(step.given for step in inspection.steps)
    assert inspection.steps[0].rank > 1


def test_a_given_translation_that_is_not_the_models_own_gets_a_note(toy, toy_inspection):
    own = toy_inspection.translation
    assert zhuyi.inspect(SENTENCE, toy, translation=f" {own}").notes == ()
    other = zhuyi.inspect(SENTENCE, toy, translation="doma puna ika.")
    assert other.own_translation == toy_inspection.own_translation == own
    assert [f"“{own}”" in note for note in (*other.notes, *other.chinese_notes)] == [True, True]


def test_the_translators_decoding_options_apply(tmp_path):
    translator = zhuyi.load(random_model(tmp_path).path, engine="torch", protect=False)
    views = [translator.with_options(**o) for o in ({"beam": 1}, {"beam": 5}, {"sample": True, "seed": 1})]
    greedy, _, _ = found = [zhuyi.inspect(SENTENCE, view) for view in views]
    assert [inspection.translation for inspection in found] == [view.translate(SENTENCE) for view in views]
    assert len({inspection.translation for inspection in found}) == 3
    assert {step.rank for step in greedy.steps} == {1}
    assert greedy.notes == ("The model wrote no end token, and was stopped after 32 tokens.",)


def test_the_model_continues_from_another_token(toy, toy_inspection):
    first, second = toy_inspection.steps[:2]
    other = next(c for c in second.candidates if c.id != second.taken.id and c.token.startswith("▁"))
    inspection = zhuyi.inspect(SENTENCE, toy, prefix_ids=[first.taken.id, other.id])
    assert inspection.decoder_output.ids[:2] == (first.taken.id, other.id)
    assert [step.given for step in inspection.steps[:3]] == [True, True, False]
    assert inspection.steps[1].taken.probability == pytest.approx(other.probability, rel=1e-3)

    ended = zhuyi.inspect(SENTENCE, toy, prefix_ids=[first.taken.id, toy_inspection.steps[-1].taken.id])
    assert (ended.translation, len(ended.steps)) == (first.taken.token.lstrip("▁"), 2)


def test_without_cross_attention_the_source_no_longer_matters(toy):
    sources = [SENTENCE, "blue fish likes new tree."]
    assert len({zhuyi.inspect(source, toy).translation for source in sources}) == 2
    assert (
        len({zhuyi.inspect(source, toy, disabled_heads=CROSS_HEADS).translation for source in sources}) == 1
    )


def test_a_head_is_off_for_one_caller_only(toy, toy_inspection):
    with ThreadPoolExecutor(4) as pool:
        found = list(
            pool.map(lambda off: zhuyi.inspect(SENTENCE, toy, disabled_heads=off), [CROSS_HEADS, []] * 3)
        )
    assert [each.translation == toy_inspection.translation for each in found] == [False, True] * 3
    assert toy.translate(SENTENCE) == toy_inspection.translation


def test_links_sum_over_one_words_tokens_and_average_over_the_others(variant):
    _, inspection = variant
    (source,) = (word for word in inspection.encoder_input.words if word.text == "bluetree")
    (target,) = (word for word in inspection.decoder_output.words if word.text == "rubakati")
    assert min(source.end - source.start, target.end - target.start) > 1
    block = inspection.attention("cross")[:, :, target.start : target.end, source.start : source.end]
    links = inspection.links("Rubakati", "bluetree", "cross")
    expected = block.sum(3).mean(2)
    assert [link.weight for link in links] == pytest.approx(sorted(expected.ravel(), reverse=True), abs=1e-6)
    assert expected[links[0].layer, links[0].head] == expected.max()


def test_a_model_that_is_trained_again_is_loaded_again(tmp_path):
    scores = [zhuyi.inspect(SENTENCE, model=random_model(tmp_path, seed=seed).path).score for seed in (0, 1)]
    assert scores[0] != scores[1]
