"""M2M100, NLLB-200, mBART-50 and MADLAD-400 against `transformers`, on random weights that it saved."""

import shutil

import numpy as np
import pytest
import torch
from models.checkpoints import SENTENCES, assert_same_logits, edit_json, opened
from safetensors.torch import load_file
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M100_CODES
from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART50_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

import zhuyi
from zhuyi.config import Decoding
from zhuyi.engines.protocol import request_for
from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction
from zhuyi.text.languages import parse_language
from zhuyi.translation.batching import Question

TEXTS = [*SENTENCES, "кот видит ｒｅｄ дом", "the 猫猫 sees a ☃"]
CODES = {  # of English and Russian, for the tokenizer's src_lang and then as tags
    "m2m100": ("en", "__ru__"),
    "nllb": ("eng_Latn", "rus_Cyrl"),
    "mbart50": ("en_XX", "ru_RU"),
}


def their_ids(family, tokenizer, text):
    """What the family's card says to give the encoder, and to force on the decoder."""
    if family == "madlad":
        return tokenizer(f"<2ru> {text}").input_ids, []
    tokenizer.src_lang = CODES[family][0]
    return tokenizer(text).input_ids, [tokenizer.convert_tokens_to_ids(CODES[family][1])]


def one_way(folder, engine="torch"):
    return zhuyi.load(folder, source="en", target="ru", engine=engine, precision="float32").route("")[0]


def test_token_ids_equal_those_of_transformers(saved_family, family):
    folder, tokenizer, _ = saved_family(family)
    ours = one_way(folder)
    for text in TEXTS[:-1] if family == "madlad" else TEXTS:  # T5Tokenizer has id 2 for any unknown piece
        assert (ours.source_ids(text), [*ours.direction.target_prefix_ids]) == their_ids(
            family, tokenizer, text
        )


@pytest.mark.parametrize("family", ["nllb", "mbart50", "madlad"])
def test_tokenizer_json_alone_gives_the_same_model(saved_family, family, tmp_path):
    folder, tokenizer, _ = saved_family(family)
    copy = shutil.copytree(folder, tmp_path / folder.name)
    tokenizer.save_pretrained(copy)
    for file in copy.glob("*.model"):
        file.unlink()
    ours, rebuilt = opened(folder), opened(copy)
    assert rebuilt.settings.target_tags == ours.settings.target_tags
    assert rebuilt.source_tokenizer.encode_many(TEXTS) == ours.source_tokenizer.encode_many(TEXTS)


def test_logits_equal_those_of_transformers(saved_family, family):
    folder, tokenizer, reference = saved_family(family)
    source, forced = their_ids(family, tokenizer, " ".join(SENTENCES * 3))
    assert_same_logits(opened(folder), reference, source, [*forced, *range(20, 60)])


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_greedy_output_and_its_score_equal_those_of_transformers(saved_family, family, engine):
    folder, tokenizer, reference = saved_family(family)
    ours = one_way(folder, engine)
    for text in SENTENCES:
        source, forced = their_ids(family, tokenizer, text)
        expected = reference.generate(
            torch.tensor([source]),
            forced_bos_token_id=forced[0] if forced else None,
            bad_words_ids=[
                [index] for index in ours.settings.suppressed_ids
            ],  # random weights would write tags
            min_length=2 + len(forced),
            max_new_tokens=request_for(source, ours.direction).max_length,
            output_scores=True,
            return_dict_in_generate=True,
        )
        written = expected.sequences[0, 1 + len(forced) :].tolist()
        steps = torch.cat(expected.scores[len(forced) :]).log_softmax(-1)[range(len(written)), written]
        (found,) = ours.answer([Question(text, Decoding(beam=1), aligned=True)])[0]
        assert found.text == " ".join(tokenizer.decode(written, skip_special_tokens=True).split())
        assert found.score == pytest.approx(float(steps.mean()), abs=1e-3)
        assert len(found.alignment.weights) == len(written) - found.finished


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
@pytest.mark.parametrize("beam", [1, 3])
def test_the_tag_alone_is_never_the_translation(saved_family, tmp_path, engine, beam):
    folder, _, reference = saved_family("mbart50")
    copy = shutil.copytree(folder, tmp_path / "eager")
    state = reference.state_dict() | {
        "final_logits_bias": 50 * (torch.arange(reference.config.vocab_size) == 2)[None].float()
    }
    (copy / "model.safetensors").unlink()
    torch.save(state, copy / "pytorch_model.bin")
    ours = one_way(copy, engine)
    requests = [request_for(ours.source_ids(text), ours.direction) for text in SENTENCES]
    found = ours.engine.decode(requests, Decoding(beam=beam), attention=True)
    assert [len(best.tokens) for best, *_ in found] == [2, 2, 2]


def test_a_given_translation_is_scored_without_its_tag(saved_family, family):
    folder, tokenizer, reference = saved_family(family)
    source, forced = their_ids(family, tokenizer, SENTENCES[0])
    target = [*forced, *tokenizer("кот видит дом", add_special_tokens=False).input_ids, 2]
    shifted = torch.tensor([[reference.config.decoder_start_token_id, *target[:-1]]])
    with torch.no_grad():
        log_probs = reference(torch.tensor([source]), decoder_input_ids=shifted).logits[0].log_softmax(-1)
    expected = pytest.approx(float(log_probs[range(len(target)), target][len(forced) :].mean()), abs=1e-3)
    translator = zhuyi.load(folder, source="en", target="ru", precision="float32")
    assert translator.score(SENTENCES[0], "кот видит дом") == expected
    assert zhuyi.inspect(SENTENCES[0], translator, translation="кот видит дом").score == expected


def test_the_inspector_shows_the_attention_of_transformers(saved_family, family):
    folder, tokenizer, reference = saved_family(family)
    source, forced = their_ids(family, tokenizer, SENTENCES[0])
    found = zhuyi.inspect(SENTENCES[0], model=folder, source="en", target="ru")
    assert [step.taken.id for step in found.steps if step.given] == forced
    reference.set_attn_implementation("eager")
    inputs = {"decoder_input_ids": torch.tensor([found.decoder_input.ids]), "output_attentions": True}
    with torch.no_grad():
        expected = torch.cat(reference(torch.tensor([source]), **inputs).cross_attentions)
    np.testing.assert_allclose(found.attention("cross"), expected, atol=1e-4)
    for prefix in ([30], [*forced, 30]):  # the page sends the tag back with the rest
        steered = zhuyi.inspect(SENTENCES[0], model=folder, source="en", target="ru", prefix_ids=prefix)
        assert [step.taken.id for step in steered.steps if step.given] == [*forced, 30]
    assert "<html" in found.html()


def tag_for(model, language):
    way = find_direction(
        model.settings, parse_language("de" if "en" in language[:2] else "en"), parse_language(language)
    )
    return model.target_tokenizer.pieces[(way.prefix_ids + way.target_prefix_ids)[-1]]


def test_each_tag_is_reached_by_its_own_code(saved_family):
    m2m100, nllb, mbart50 = (opened(saved_family(family)[0]) for family in CODES)
    assert [
        code for code in M2M100_CODES["m2m100"] if code != "ns" and tag_for(m2m100, code) != f"__{code}__"
    ] == []
    assert [code for code in MBART50_CODES if tag_for(mbart50, code) != code] == []
    # ISO has merged this one into apc.
    assert [code for code in NLLB_CODES if tag_for(nllb, code) != code] == ["ajp_Arab"]
    for model, codes in ((m2m100, M2M100_CODES["m2m100"]), (mbart50, MBART50_CODES)):
        tokenizer = saved_family(model.settings.name.removeprefix("tiny-"))[1]
        pieces = model.source_tokenizer.pieces
        tags = [f"__{code}__" if model is m2m100 else code for code in codes]
        assert list(map(pieces.index, tags)) == tokenizer.convert_tokens_to_ids(tags)


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        (
            "nllb",
            {
                "zh": "zho_Hans",
                "zh-TW": "zho_Hant",
                "Persian": "pes_Arab",
                "no": "nob_Latn",
                "ks": "kas_Arab",
            },
        ),
        (
            "m2m100",
            {"zh-Hant": "__zh__", "nb": "__no__", "Filipino": "__tl__", "nso": "__ns__", "pt-BR": "__pt__"},
        ),
        ("madlad", {"zh-CN": "<2zh>", "zh-TW": "<2zh_Hant>", "fa": "<2fa>", "prs": "<2prs>", "ru": "<2ru>"}),
        ("madlad", {"hi": "<2hi>", "hi-Latn": "<2hi_Latn>", "fr-CA": "<2fr_CA>"}),
    ],
)
def test_languages_as_people_type_them_find_their_tags(saved_family, family, expected):
    model = opened(saved_family(family)[0])
    assert {language: tag_for(model, language) for language in expected} == expected


def test_the_source_is_detected_but_the_target_must_be_given(saved_family):
    folder = saved_family("nllb")[0]
    text = "Der Ausschuss wird seinen Bericht am nächsten Dienstag veröffentlichen."
    into_russian = zhuyi.load(folder, target="ru")
    assert [into_russian.for_text(each).source.code for each in (text, "委员会将在下周二发表报告。")] == [
        "de",
        "zh",
    ]
    with pytest.raises(ZhuyiError, match="Say which with --to"):
        zhuyi.load(folder, source="en").translate("the cat")
    with pytest.raises(ZhuyiError, match="zhuyi models info"):
        zhuyi.load(folder, source="en", target="Klingon")


def test_a_one_way_mbart_offers_only_what_it_learned(saved_family, tmp_path):
    model = opened(shutil.copytree(saved_family("mbart50")[0], tmp_path / "mbart-large-50-one-to-many-mmt"))
    english, german = parse_language("en"), parse_language("de")
    assert find_direction(model.settings, english, german)
    assert not find_direction(model.settings, german, english)


@pytest.mark.parametrize("is_safetensors", [True, False])
def test_shards_give_the_same_weights(saved_family, tmp_path, is_safetensors):
    folder, _, reference = saved_family("nllb")
    copy = shutil.copytree(folder, tmp_path / "sharded")
    (copy / "model.safetensors").unlink()
    reference.save_pretrained(copy, max_shard_size="10KB")
    if not is_safetensors:
        for shard in copy.glob("*.safetensors"):
            torch.save(
                {name: each.bfloat16() for name, each in load_file(shard).items()}, shard.with_suffix(".bin")
            )
        index = (copy / "model.safetensors.index.json").rename(copy / "pytorch_model.bin.index.json")
        index.write_text(index.read_text("utf-8").replace(".safetensors", ".bin"), "utf-8")
    found = opened(copy).weights()
    for name, expected in opened(folder).weights().items():
        np.testing.assert_allclose(found[name], expected, rtol=0 if is_safetensors else 2**-8)


@pytest.mark.parametrize(
    ("family", "changes", "message"),
    [
        ("nllb", {"legacy_behaviour": True}, "legacy_behaviour"),
        ("m2m100", {"language_codes": "wmt21"}, "wmt21"),
        ("mbart50", {"tokenizer_class": "MBartTokenizer"}, "not mBART-50"),
    ],
)
def test_a_tokenizer_that_places_its_tags_otherwise_is_refused(
    saved_family, tmp_path, family, changes, message
):
    copy = shutil.copytree(saved_family(family)[0], tmp_path / "other")
    edit_json(copy / "tokenizer_config.json", **changes)
    with pytest.raises(ZhuyiError, match=message):
        opened(copy)
