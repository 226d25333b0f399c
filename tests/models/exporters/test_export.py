"""Exports are run by the code in their own README, so that is tested too."""

import re

import pytest
import torch
import transformers
from models.checkpoints import (
    ENGLISH,
    SENTENCES,
    assert_readme_agrees,
    assert_same_logits,
    opened,
    piece_model,
    pieces_of,
    run_readme,
    save_marian,
    save_t5,
    scrambled,
    source_ids,
)

from zhuyi.config import Architecture, Decoding
from zhuyi.engines import open_engine
from zhuyi.engines.protocol import Request
from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters.export import export_model
from zhuyi.models.folder import ModelFolder, write_model
from zhuyi.models.settings import Direction, ModelSettings, TokenizerFiles
from zhuyi.models.store.lookup import BUILTIN
from zhuyi.nn import Transformer
from zhuyi.text.tokenizer import Tokenizer

LIKE_T5 = {"positions": "relative", "norm": "rms", "norm_position": "pre", "feed_forward_bias": False}


def own_model(folder, **changes):
    """A model as training leaves it: byte fallback, a start token and language tags."""
    options = {
        "model_type": "bpe",
        "byte_fallback": True,
        "vocab_size": 320,
        "control_symbols": ["<2de>", "<2en>"],
    }
    pieces = piece_model(ENGLISH, **options)
    tokenizer = Tokenizer(pieces, pieces_of(pieces), 0, range(5))
    shape = {"d_model": 16, "d_ff": 24, "heads": 2, "encoder_layers": 2, "decoder_layers": 2}
    network = Architecture(
        source_vocab_size=len(tokenizer), target_vocab_size=len(tokenizer), **shape | changes
    )
    files = TokenizerFiles(unknown_id=0, end_id=2, control_ids=tuple(range(5)))
    ways = (
        Direction(sources=("en",), target="de", prefix_ids=(3,)),
        Direction(sources=("de",), target="en", prefix_ids=(4,)),
    )
    settings = ModelSettings(
        name="own", architecture=network, source=files, target=files, start_id=1, directions=ways
    )
    torch.manual_seed(0)
    weights = {name: tensor.numpy() for name, tensor in scrambled(Transformer(network)).state_dict().items()}
    write_model(folder, settings, weights, (tokenizer, tokenizer), "Trained on nothing.")
    return ModelFolder(folder)


def translation(model, text):
    request = Request(source_ids(model, text), 60)
    ((best,),) = open_engine(model, precision="float32").decode([request], model.settings.decoding)
    return model.target_tokenizer.decode(best.tokens)


def assert_transformers_agrees(model, folder):
    export_model(model, folder, "huggingface")
    network, loading = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values())
    prefix = re.search(r"tokenizer\('(.*)' \+ text", (folder / "README.md").read_text("utf-8"))[1]
    text = f"{SENTENCES[0]} é"
    ids = transformers.AutoTokenizer.from_pretrained(folder)(prefix + text).input_ids
    assert ids == source_ids(model, text)
    assert_same_logits(model, network.eval(), ids, [15, 9, 23, 12, 7])


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"norm_position": "pre", "feed_forward_bias": False, "activation": "gelu_tanh"},
        {"norm_position": "pre", "tie_output": False, "output_bias": True},
        {"score": "dot", "scale_output": True, "attention_bias": True},
        {"share_embeddings": False, "positions": "sinusoidal_halves"},
        {**LIKE_T5, "gated": True, "activation": "gelu", "d_k": 5},
        {**LIKE_T5, "scale_embeddings": False, "scale_output": True},
    ],
    ids=str,
)
def test_transformers_computes_the_same_with_our_own_models(tmp_path, changes):
    assert_transformers_agrees(own_model(tmp_path / "model", **changes), tmp_path / "export")


@pytest.mark.parametrize(
    ("save", "options"),
    [(save_marian, {"tags": (">>rus<<",)}), (save_marian, {"separate": True}), (save_t5, {})],
)
def test_an_imported_model_goes_back_and_returns_unchanged(tmp_path, save, options):
    save(tmp_path / "original", **options)
    model = opened(tmp_path / "original")
    assert_transformers_agrees(model, tmp_path / "export")
    again = opened(tmp_path / "export")
    assert again.weights_hash() == model.weights_hash()
    assert source_ids(again, SENTENCES[1]) == source_ids(model, SENTENCES[1])


@pytest.mark.parametrize("library", ["huggingface", "ctranslate2"])
def test_the_built_in_model_translates_the_same_there(tmp_path, library):
    model = ModelFolder(BUILTIN)
    text = "I am a student." if model.settings.directions[0].sources == ("en",) else "我是一个学生。"
    export_model(model, tmp_path / "export", library, "float32")
    assert run_readme(tmp_path / "export", text)["translation"] == translation(model, text)


def test_real_t5_translates_the_same_in_transformers(real_t5, tmp_path):
    model, text = real_t5[0], "We will meet again after the holidays."
    export_model(model, tmp_path / "export", "huggingface")
    assert run_readme(tmp_path / "export", text)["translation"] == translation(model, text)
    (tmp_path / "export/model.safetensors").unlink()  # too large to leave lying


@pytest.mark.parametrize("library", ["huggingface", "ctranslate2"])
def test_a_multilingual_model_translates_the_same_there(saved_family, family, tmp_path, library):
    model = opened(saved_family(family)[0])
    model.settings = model.settings.updated({"decoding": Decoding(beam=1)})
    export_model(model, tmp_path / "export", library, "float32")
    assert_readme_agrees(model, tmp_path / "export", "en", "de", SENTENCES[0])


def test_a_multilingual_model_goes_back_as_what_it_was(saved_family, family, tmp_path):
    folder, tokenizer, reference = saved_family(family)
    model = opened(folder)
    export_model(model, tmp_path / "export", "huggingface")
    network, loading = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        tmp_path / "export", output_loading_info=True
    )
    assert type(network) is type(reference) and not any(loading.values())
    language = {"m2m100": "ru", "nllb": "rus_Cyrl", "mbart50": "ru_RU"}.get(family)
    tokenizer.src_lang, text = language, "кот видит ｒｅｄ дом"
    ids = transformers.AutoTokenizer.from_pretrained(tmp_path / "export", src_lang=language)(text).input_ids
    assert ids == tokenizer(text).input_ids
    assert_same_logits(model, network.eval(), ids, [15, 9, 23, 12, 7])
    again = opened(tmp_path / "export")
    assert (again.weights_hash(), again.settings.target_tags) == (
        model.weights_hash(),
        model.settings.target_tags,
    )


def test_ctranslate2_alone_never_writes_the_padding_token(tmp_path):
    network = save_marian(tmp_path / "original", tags=(">>rus<<",))
    network.final_logits_bias[0, -1] = 30
    network.save_pretrained(tmp_path / "original")
    model = opened(tmp_path / "original")
    export_model(model, tmp_path / "export", "ctranslate2", "float32")
    names = run_readme(tmp_path / "export", SENTENCES[0])
    found = names["translator"].translate_batch([names["pieces"]], beam_size=1, max_decoding_length=9)
    request = Request(source_ids(model, SENTENCES[0]), 9)
    ((expected,),) = open_engine(model, "torch").decode([request], Decoding(beam=1))
    assert found[0].hypotheses[0] == [model.target_tokenizer.pieces[index] for index in expected.tokens]


@pytest.mark.parametrize(
    ("library", "changes", "named"),
    [
        ("ctranslate2", {"d_v": 4}, "d_v = 4"),
        ("huggingface", {"d_v": 4}, "d_v = 4"),
        ("huggingface", {"d_k": 4}, "d_k = 4"),
        ("huggingface", {"gated": True}, "gated = true"),
        ("huggingface", {"embedding_norm": True}, "embedding_norm = true"),
        ("huggingface", {"positions": "sinusoidal_fairseq"}, "positions = sinusoidal_fairseq"),
        ("ctranslate2", {"embedding_norm": True, "norm": "rms"}, "embedding_norm = true"),
        ("huggingface", {"norm": "rms"}, "norm = rms"),
        ("huggingface", {"positions": "relative"}, "norm = layer"),
        ("onnx", {}, "ctranslate2 or huggingface"),
    ],
)
def test_the_setting_in_the_way_is_named(tmp_path, library, changes, named):
    with pytest.raises(ZhuyiError, match=named):
        export_model(own_model(tmp_path / "model", **changes), tmp_path / "export", library)
    assert not (tmp_path / "export").exists()


def test_nothing_is_overwritten(tmp_path):
    model = own_model(tmp_path / "model")
    with pytest.raises(ZhuyiError, match="new or empty folder"):
        export_model(model, model.path, "huggingface")
