"""Small checkpoints with random weights, saved by `transformers` itself, and ways to compare with it."""

import io
import json
import random
import re

import numpy as np
import torch
import transformers
from safetensors.torch import save_file
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

import zhuyi
from zhuyi.config import Decoding
from zhuyi.engines import open_engine
from zhuyi.engines.ctranslate2_runner import Runner
from zhuyi.engines.protocol import Request, request_for
from zhuyi.engines.torch_engine import load_network
from zhuyi.models.store.lookup import find_model

ENGLISH = "the a cat dog house tree sees likes small old red river walks under bridge quickly".split()  # noqa: SIM905
RUSSIAN = "кот собака дом дерево видит любит малый старый красный река идёт под мостом быстро".split()  # noqa: SIM905
SENTENCES = ["the cat sees a small red house", "a dog walks under the old bridge quickly", "the river"]


def piece_model(words, **options):
    generator, model = random.Random(0), io.BytesIO()
    lines = (" ".join(generator.choices(words, k=6)) for _ in range(200))
    options = {"vocab_size": 60, "hard_vocab_limit": False, "num_threads": 1, "minloglevel": 2} | options
    SentencePieceTrainer.train(sentence_iterator=lines, model_writer=model, **options)
    return model.getvalue()


def pieces_of(model):
    processor = SentencePieceProcessor(model_proto=model)
    return processor.id_to_piece(list(range(len(processor))))


def write_json(path, content):
    path.write_text(json.dumps(content), "utf-8")


def edit_json(path, **changes):
    write_json(path, json.loads(path.read_text("utf-8")) | changes)


def scrambled(network):
    """Biases start at 0 and gains at 1, where a mix-up among them would go unseen."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, tensor in network.state_dict().items():
            if "embed_positions" not in name:
                tensor += 0.1 * torch.randn(tensor.shape, generator=generator)
    return network.eval()


def save_marian(folder, *, languages=("en", "ru"), tags=(), separate=False, **options):
    """Returns the network that was saved."""
    folder.mkdir(parents=True)
    source, target = piece_model(ENGLISH), piece_model(RUSSIAN)
    (folder / "source.spm").write_bytes(source)
    (folder / "target.spm").write_bytes(target)

    def table(*pieces):
        ordered = dict.fromkeys(["</s>", "<unk>", *sorted(set(pieces) - {"<s>"}, reverse=True), "<pad>"])
        return {piece: index for index, piece in enumerate(ordered)}

    source_ids = target_ids = table(*pieces_of(source), *pieces_of(target), *tags)
    if separate:
        source_ids, target_ids = table(*pieces_of(source), *tags), table(*pieces_of(target))
        write_json(folder / "target_vocab.json", target_ids)
    write_json(folder / "vocab.json", source_ids)
    declared = dict(zip(("source_lang", "target_lang"), languages, strict=False))
    write_json(folder / "tokenizer_config.json", {"separate_vocabs": separate, **declared})
    pad = target_ids["<pad>"]
    config = {
        "vocab_size": len(source_ids),
        "decoder_vocab_size": len(target_ids),
        "share_encoder_decoder_embeddings": not separate,
        "pad_token_id": min(pad, source_ids["<pad>"]),
        "decoder_start_token_id": pad,
        "activation_function": "swish",
        "scale_embedding": True,
    }
    return save_marian_network(folder, transformers.MarianConfig(**config | SMALL_MARIAN | options))


SMALL_MARIAN = {
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24,
    "max_position_embeddings": 64,
}


def save_marian_network(folder, config):
    torch.manual_seed(0)
    network = scrambled(transformers.MarianMTModel(config))
    network.save_pretrained(folder)
    return network


def save_t5(folder, **options):
    folder.mkdir(parents=True)
    model = piece_model(ENGLISH + ["translate English to German French Romanian:"], **T5_IDS)  # noqa: RUF005
    (folder / "spiece.model").write_bytes(model)
    shape = {"d_model": 16, "d_kv": 6, "d_ff": 24, "num_layers": 2, "num_decoder_layers": 3, "num_heads": 2}
    torch.manual_seed(0)
    config = transformers.T5Config(vocab_size=64, decoder_start_token_id=0, **shape | options)
    network = scrambled(transformers.T5ForConditionalGeneration(config))
    network.save_pretrained(folder)
    return network


T5_IDS = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}


def opened(folder, **options):
    return find_model(folder, **options)


def source_ids(model, text):
    settings = model.settings
    return [*settings.directions[0].prefix_ids, *model.source_tokenizer.encode(text), settings.source.end_id]


def greedy(model, texts, engine="torch", max_length=12, **options):
    requests = [Request(source_ids(model, text), max_length) for text in texts]
    found = open_engine(model, engine, precision="float32", **options).decode(requests, Decoding(beam=1))
    return [hypotheses[0].tokens for hypotheses in found]


@torch.inference_mode()
def assert_same_logits(model, reference, source, target):
    """Every logit at every step, on both engines."""
    inputs = torch.tensor([source]), torch.tensor([[model.settings.start_id, *target[:-1]]])
    expected = reference(input_ids=inputs[0], decoder_input_ids=inputs[1]).logits[0].numpy()
    np.testing.assert_allclose(load_network(model)(*inputs)[0].numpy(), expected, atol=1e-3, rtol=0)

    runner = Runner(model, "float32", ("cpu", 0), threads=1, pruned=False)
    (result,) = runner.translator.translate_batch(
        [list(map(str, source))],
        [list(map(str, target))],
        beam_size=1,
        min_decoding_length=0,
        max_decoding_length=len(target),
        return_logits_vocab=True,
    )
    logits = np.stack([np.array(step) for step in result.logits[0]])
    np.testing.assert_allclose(logits, expected[:, runner.rows], atol=1e-3, rtol=0)


def run_readme(folder, text):
    code = re.search(r"```python\n(.*?)```", (folder / "README.md").read_text("utf-8"), re.DOTALL)[1]
    names = {"folder": str(folder), "text": text}
    exec(code, names)
    return names


def assert_readme_agrees(model, export, source, target, text):
    """The code in an export's README writes what we do, up to our limit on the length."""
    ours = zhuyi.load(model.path, source=source, target=target, engine="torch").route("")[0]
    request = request_for(ours.source_ids(text), ours.direction)
    ((best,),) = ours.engine.decode([request], model.settings.decoding)
    expected = model.target_tokenizer.decode(best.tokens).split()
    if (export / "generation_config.json").exists():
        edit_json(export / "generation_config.json", max_length=request.max_length + 1)
    found = " ".join(run_readme(export, text)["translation"].replace("⁇", "").split())
    assert expected and (
        found == " ".join(expected) if best.finished else found.startswith(" ".join(expected))
    )


MULTILINGUAL = ("m2m100", "nllb", "mbart50", "madlad")
# Some of each kind that MADLAD has: languages, their scripts and regions, and tags that name none.
MADLAD_TAGS = "en de ru zh zh_Hant prs fa hi hi_Latn fr_CA RU Latn translate en_xx_simple".split()  # noqa: SIM905


def save_multilingual(folder, family, **options):
    """With the files, and all the tags, of the published model. Returns its tokenizer and network."""
    folder.mkdir(parents=True)
    torch.manual_seed(0)
    if family == "madlad":
        return _save_madlad(folder)
    kind = "unigram" if family == "mbart50" else "bpe"
    model = piece_model(ENGLISH + RUSSIAN, model_type=kind, vocab_size=120, character_coverage=1.0)
    (folder / "sentencepiece.bpe.model").write_bytes(model)
    if family == "m2m100":
        pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces_of(model)[3:])]
        write_json(folder / "vocab.json", {piece: index for index, piece in enumerate(pieces)})
    name = {"m2m100": "M2M100Tokenizer", "nllb": "NllbTokenizer", "mbart50": "MBart50Tokenizer"}[family]
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": name})
    tags = {"extra_special_tokens": NLLB_CODES} if family == "nllb" else {}
    tokenizer = getattr(transformers, name).from_pretrained(folder, **tags)
    if family == "nllb":
        tokenizer.save_pretrained(folder)
    size = len(pieces) + 108 if family == "m2m100" else len(tokenizer) + 2 * (family == "nllb")
    options = SMALL_MARIAN | {"vocab_size": size, "max_position_embeddings": 1024, "init_std": 0.3} | options
    if family == "mbart50":
        own = {"scale_embedding": True, "decoder_start_token_id": 2, "forced_eos_token_id": None}
        network = transformers.MBartForConditionalGeneration(transformers.MBartConfig(**own | options))
    else:
        network = transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(**options))
    scrambled(network).save_pretrained(folder)
    return tokenizer, network


def _save_madlad(folder):
    tags = [f"<2{tag}>" for tag in MADLAD_TAGS]
    model = piece_model(ENGLISH + RUSSIAN, vocab_size=120, character_coverage=1.0, user_defined_symbols=tags)
    (folder / "spiece.model").write_bytes(model)
    special = {"unk_token": "<unk>", "pad_token": "<s>", "eos_token": "</s>"}
    write_json(
        folder / "tokenizer_config.json", {"tokenizer_class": "T5Tokenizer", "extra_ids": 0, **special}
    )
    config = transformers.T5Config(
        d_model=16,
        d_kv=12,
        d_ff=24,
        num_layers=2,
        num_heads=2,
        decoder_start_token_id=0,
        pad_token_id=1,
        eos_token_id=2,
        vocab_size=len(pieces_of(model)),
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
    )
    network = scrambled(transformers.T5ForConditionalGeneration(config))
    network.lm_head.weight = torch.nn.Parameter(torch.randn(network.lm_head.weight.shape))
    config.save_pretrained(folder)
    # The published file has the input table under this one of its names.
    left_out = ("shared.weight", "encoder.embed_tokens.weight")
    tensors = {name: tensor for name, tensor in network.state_dict().items() if name not in left_out}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return transformers.AutoTokenizer.from_pretrained(folder), network
