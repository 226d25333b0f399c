"""A network with relative positions as a T5."""

import math

from zhuyi.config import Architecture
from zhuyi.models.exporters import marian
from zhuyi.models.exporters.checkpoint import (
    Exported,
    Json,
    activation_name,
    embedding_tables,
    first_difference,
    scale_queries,
)
from zhuyi.models.exporters.tokenizer_json import tokenizer_json
from zhuyi.models.folder import ModelFolder
from zhuyi.models.importers.t5 import CONFIG_NAMES, FIXED_SETTINGS, weight_names
from zhuyi.models.sentencepiece_file import parsed


def setting_in_the_way(network: Architecture) -> str | None:
    folded_into_weights = ("score", "scale_embeddings")
    due = {name: value for name, value in FIXED_SETTINGS.items() if name not in folded_into_weights}
    return first_difference(network, due | {"share_embeddings": True, "embedding_norm": False})


def export(model: ModelFolder) -> Exported:
    network, weights = model.settings.architecture, model.weights()
    if network.score == "scaled_dot":
        scale_queries(weights, network.key_width**-0.5)
    _, table, output = embedding_tables(network, weights)
    tensors = {theirs: weights[ours] for ours, theirs in weight_names(network).items()}
    tensors["shared.weight"] = table * math.sqrt(network.d_model) if network.scale_embeddings else table
    # T5 scales the output if and only if it is tied, so any other case gets an output layer of its own.
    tied = network.tie_output and network.scale_output and not network.scale_embeddings
    if not tied:
        tensors["lm_head.weight"] = output
    activation = activation_name(network)
    config = {theirs: getattr(network, ours) for ours, (theirs, _) in CONFIG_NAMES.items()} | {
        "model_type": "t5",
        "architectures": ["T5ForConditionalGeneration"],
        "vocab_size": network.target_vocab_size,
        "d_kv": network.key_width,
        "num_decoder_layers": network.decoder_layers,
        "feed_forward_proj": f"gated-{activation}" if network.gated else activation,
        "dense_act_fn": activation,  # "gated-gelu" alone would mean the tanh approximation
        "tie_word_embeddings": tied,
        "task_specific_params": {
            f"translation_{source}_to_{direction.target}": {"prefix": marian.text_prefix(model, direction)}
            for direction in model.settings.directions
            for source in direction.sources
        },
    }
    if model.settings.is_multilingual:
        return Exported(
            config | {"task_specific_params": {}}, tensors, _t5_tokenizer(model), {"pad_token_id": 1}
        )
    tokenizer_files = _t5_tokenizer if _has_t5_tokenizer(model) else marian.tokenizer_files
    return Exported(config, tensors, tokenizer_files(model))


def _has_t5_tokenizer(model: ModelFolder) -> bool:
    tokenizer = model.source_tokenizer
    is_laid_out_so = list(tokenizer.pieces[:3]) == ["<pad>", "</s>", "<unk>"]
    trainer = parsed(tokenizer.model).trainer_spec
    return tokenizer is model.target_tokenizer and is_laid_out_so and trainer.model_type == trainer.UNIGRAM


def _t5_tokenizer(model: ModelFolder) -> Json:
    """As tokenizer.json, since pieces that fine-tuning added have other ids in SentencePiece's own file."""
    tokenizer, end_id = model.source_tokenizer, model.settings.source.end_id
    options: Json = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0}
    if model.settings.is_multilingual:  # T5Tokenizer would take MADLAD's end token for the unknown one
        options = dict(zip(("unk_token", "pad_token", "eos_token"), tokenizer.pieces[:3], strict=True))
        options["tokenizer_class"] = "PreTrainedTokenizerFast"
    return {"tokenizer.json": tokenizer_json(tokenizer, range(3), end_id), "tokenizer_config.json": options}
