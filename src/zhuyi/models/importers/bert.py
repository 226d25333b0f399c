"""A BERT checkpoint as our encoder (Devlin et al., 2019): its settings, weight names and WordPiece."""

import re
from typing import NamedTuple

import numpy as np

from zhuyi.config import Architecture
from zhuyi.errors import ZhuyiError
from zhuyi.models.importers.checkpoint import (
    CONFIG_FILE,
    Checkpoint,
    Files,
    numbered_pieces,
    respelled,
    tokenizer_files,
)
from zhuyi.models.settings import TokenizerFiles
from zhuyi.models.weights import Weights
from zhuyi.text.wordpiece import WordPiece, our_spelling

# Ours: config.json's.
_CONFIG_NAMES = {
    "source_vocab_size": "vocab_size",
    "target_vocab_size": "vocab_size",
    "encoder_layers": "num_hidden_layers",
    "d_model": "hidden_size",
    "d_ff": "intermediate_size",
    "heads": "num_attention_heads",
    "max_positions": "max_position_embeddings",
}
_SPELLINGS = {  # how our tensors' names become Hugging Face's
    "source_embedding": "embeddings.word_embeddings",
    "source_input.positions": "embeddings.position_embeddings",
    "source_input.norm": "embeddings.LayerNorm",
    "layers": "layer",
    "self_attention.output": "attention.output.dense",
    "self_attention_residual.norm": "attention.output.LayerNorm",
    "self_attention": "attention.self",
    "feed_forward.expand": "intermediate.dense",
    "feed_forward.contract": "output.dense",
    "feed_forward_residual.norm": "output.LayerNorm",
}


class PretrainedEncoder(NamedTuple):
    name: str
    architecture: Architecture
    weights: Weights  # named as in a whole network of ours
    tokenizer: WordPiece
    files: TokenizerFiles
    first_id: int  # [CLS], which BERT always read first


def read(checkpoint: Checkpoint) -> PretrainedEncoder:
    files_of(checkpoint)
    with checkpoint.reading(CONFIG_FILE):
        architecture = _architecture(checkpoint)
        weights = _weights(checkpoint, architecture.updated({"share_embeddings": False}))
    tokenizer, special = _tokenizer(checkpoint, architecture.source_vocab_size)
    names = {"kind": "wordpiece", "model": "source.wordpiece.json", "vocabulary": "source_vocabulary.json"}
    files = tokenizer_files(tokenizer, special["[SEP]"], **names)
    return PretrainedEncoder(checkpoint.origin, architecture, weights, tokenizer, files, special["[CLS]"])


def files_of(checkpoint: Checkpoint) -> Files:
    """Refuses, by its config.json alone, a checkpoint that cannot be read."""
    kind = checkpoint.config.get("model_type")
    if kind != "bert":
        raise ZhuyiError(
            f"--encoder takes a BERT, such as google-bert/bert-base-uncased, but {checkpoint.origin} is of "
            f"type {kind!r}. A whole translation model goes with --init."
        )
    if (positions := checkpoint.config.get("position_embedding_type", "absolute")) != "absolute":
        raise checkpoint.unsupported(f"its {positions} positions")
    return Files(needed=(("vocab.txt", "tokenizer.json"),), optional=("tokenizer_config.json",))


def _architecture(checkpoint: Checkpoint) -> Architecture:
    config = checkpoint.config
    return Architecture().updated(
        {
            **{ours: config[theirs] for ours, theirs in _CONFIG_NAMES.items()},
            "activation": checkpoint.activation(config.get("hidden_act", "gelu")),
            "norm_epsilon": config.get("layer_norm_eps", 1e-12),
            "dropout": config.get("hidden_dropout_prob", 0.1),
            "positions": "learned",
            "scale_embeddings": False,
            "embedding_norm": True,
            "attention_bias": True,
        }
    )


def _weights(checkpoint: Checkpoint, architecture: Architecture) -> Weights:
    # The first checkpoints call a norm's weight and bias gamma and beta.
    tensors = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): array
        for name, array in checkpoint.tensors().items()
    }
    names = respelled(architecture, _SPELLINGS, ("source_", "encoder."))
    found = checkpoint.renamed(tensors, names, ".*", {}, architecture)  # pre-training's heads are left out
    weights = {name: np.asarray(array).astype(np.float32) for name, array in found.items()}
    # BERT also adds a vector that says which of two sentences a token is in. Here it is always the first.
    first_sentence = np.asarray(checkpoint.take(tensors, "embeddings.token_type_embeddings.weight"))[0]
    weights["source_input.positions.weight"] += first_sentence
    return weights


def _tokenizer(checkpoint: Checkpoint, size: int) -> tuple[WordPiece, dict[str, int]]:
    import tokenizers

    options = checkpoint.read_json("tokenizer_config.json", optional=True)
    name = "vocab.txt" if checkpoint.has("vocab.txt") else "tokenizer.json"
    with checkpoint.reading(name):
        if name == "vocab.txt":
            lines = re.split(r"\r?\n", checkpoint.read_bytes(name).decode("utf-8-sig").rstrip("\r\n"))
            ids = {piece: index for index, piece in enumerate(lines)}
        else:
            ids = checkpoint.read_json(name)["model"]["vocab"]
        pieces, unused = numbered_pieces(ids, size)
        special = {piece: ids[piece] for piece in ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")}
    model = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
    model.normalizer = tokenizers.normalizers.BertNormalizer(
        handle_chinese_chars=options.get("tokenize_chinese_chars", True),
        strip_accents=options.get("strip_accents"),
        lowercase=options.get("do_lower_case", True),
    )
    model.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    spelled, control_ids = list(map(our_spelling, pieces)), unused | {*special.values()}
    return WordPiece(model.to_str().encode(), spelled, special["[UNK]"], control_ids), special
