"""Small checkpoints with random weights, saved by `transformers` itself, and ways to compare with it."""

import io
import json
import random

import ctranslate2
import numpy as np
import torch
import transformers
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from zhuyi.config import Decoding
from zhuyi.engines import open_engine
from zhuyi.engines.protocol import Request
from zhuyi.engines.torch_engine import load_network
from zhuyi.models.exporters.ctranslate2_cache import converted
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

    translator = ctranslate2.Translator(str(converted(model, "float32")), intra_threads=1)
    (result,) = translator.translate_batch(
        [list(map(str, source))],
        [list(map(str, target))],
        beam_size=1,
        min_decoding_length=0,
        max_decoding_length=len(target),
        return_logits_vocab=True,
    )
    logits = np.stack([np.array(step) for step in result.logits[0]])
    np.testing.assert_allclose(logits, expected, atol=1e-3, rtol=0)
