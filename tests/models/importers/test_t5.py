import pytest
import torch
from models.checkpoints import (
    SENTENCES,
    assert_same_logits,
    edit_json,
    greedy,
    opened,
    save_t5,
    source_ids,
)
from safetensors.torch import load_file, save_file

from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction
from zhuyi.models.importers.checkpoint import Checkpoint
from zhuyi.models.importers.t5 import read_tokenizer
from zhuyi.text.languages import parse_language

PREFIX = "translate English to German: "


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False},
        {
            "feed_forward_proj": "gated-silu",
            "relative_attention_num_buckets": 8,
            "relative_attention_max_distance": 9,
        },
    ],
    ids=str,
)
def test_logits_equal_those_of_transformers(tmp_path, options):
    reference = save_t5(tmp_path / "model", **options)
    model = opened(tmp_path / "model")
    # Long enough to reach the buckets that hold several distances, and the last one.
    assert_same_logits(model, reference, source_ids(model, " ".join(SENTENCES * 6)), [*range(3, 40)] * 4)


def test_the_first_checkpoints_unused_position_bias_is_passed_over(tmp_path):
    save_t5(tmp_path / "model")
    expected = opened(tmp_path / "model").weights_hash()
    tensors = load_file(tmp_path / "model/model.safetensors")
    tensors["decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"] = torch.ones(32, 2)
    save_file(tensors, tmp_path / "model/model.safetensors")
    assert opened(tmp_path / "model").weights_hash() == expected


def test_a_checkpoints_own_prefix_is_used(tmp_path):
    save_t5(tmp_path / "model")
    edit_json(
        tmp_path / "model/config.json", task_specific_params={"translation_fr_to_en": {"prefix": "cat: "}}
    )
    model = opened(tmp_path / "model")
    (direction,) = model.settings.directions
    assert (direction.sources, direction.target) == (("fr",), "en")
    assert model.source_tokenizer.decode(direction.prefix_ids) == "cat:"


def test_a_token_that_sentencepiece_cannot_yield_is_refused(tmp_path):
    save_t5(tmp_path / "model")
    (tmp_path / "model/added_tokens.json").write_text('{"<extra_id_0>": 62, "<br>": 63}', "utf-8")
    with pytest.raises(ZhuyiError, match="'<br>'"):
        opened(tmp_path / "model")


def test_real_tokenizers_give_the_ids_of_transformers(real_t5, test_sets):
    model, reference, _ = real_t5
    texts = [text for language in test_sets.values() for text in language]
    assert [source_ids(model, text) for text in texts] == reference(
        [PREFIX + text for text in texts]
    ).input_ids


def test_tokenizer_json_alone_gives_the_same_ids(real_t5, test_sets, tmp_path):
    model, reference, _ = real_t5
    reference.save_pretrained(tmp_path)
    (tmp_path / "spiece.model").unlink(missing_ok=True)
    rebuilt = read_tokenizer(Checkpoint(tmp_path, "copy"), len(model.source_tokenizer), set())
    texts = [*test_sets["en"], *test_sets["de"], "ｆｕｌｌ　width ﬁ </s> <extra_id_0>"]
    assert rebuilt.encode_many(texts) == model.source_tokenizer.encode_many(texts)
    assert rebuilt.control_ids == model.source_tokenizer.control_ids


def test_the_languages_choose_the_prefix(real_t5):
    model = real_t5[0]
    english, french = parse_language("en"), parse_language("fr")
    direction = find_direction(model.settings, english, french)
    assert model.source_tokenizer.decode(direction.prefix_ids) == "translate English to French:"
    assert bool(find_direction(model.settings, french, english)) == ("flan" in model.settings.name)


def test_real_weights_give_the_logits_and_the_translation_of_transformers(real_t5):
    model, tokenizer, reference = real_t5
    text = "The committee will publish its report on the flooding next Tuesday."
    expected = reference.generate(**tokenizer(PREFIX + text, return_tensors="pt"), max_new_tokens=40)
    target = expected[0, 1:-1].tolist()
    assert_same_logits(model, reference, source_ids(model, text), target)
    assert greedy(model, [text], "ctranslate2", max_length=40) == [target]
    assert model.target_tokenizer.decode(target) == tokenizer.decode(target)
