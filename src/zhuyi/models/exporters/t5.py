"""A network with relative positions as a T5."""

import base64
import math

from sentencepiece import SentencePieceProcessor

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
from zhuyi.models.folder import ModelFolder
from zhuyi.models.importers.t5 import CONFIG_NAMES, FIXED_SETTINGS, weight_names
from zhuyi.models.sentencepiece_file import parsed
from zhuyi.text.tokenizer import WORD_START


def setting_in_the_way(network: Architecture) -> str | None:
    folded_into_weights = ("score", "scale_embeddings")
    due = {name: value for name, value in FIXED_SETTINGS.items() if name not in folded_into_weights}
    return first_difference(network, due | {"share_embeddings": True})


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
    tokenizer_files = _t5_tokenizer if _has_t5_tokenizer(model) else marian.tokenizer_files
    return Exported(config, tensors, tokenizer_files(model))


def _has_t5_tokenizer(model: ModelFolder) -> bool:
    tokenizer = model.source_tokenizer
    is_laid_out_so = list(tokenizer.pieces[:3]) == ["<pad>", "</s>", "<unk>"]
    trainer = parsed(tokenizer.model).trainer_spec
    return tokenizer is model.target_tokenizer and is_laid_out_so and trainer.model_type == trainer.UNIGRAM


def _t5_tokenizer(model: ModelFolder) -> Json:
    """As tokenizer.json, since pieces that fine-tuning added have other ids in SentencePiece's own file."""
    tokenizer = model.source_tokenizer
    processor = SentencePieceProcessor(model_proto=tokenizer.model)
    rules = base64.b64encode(parsed(tokenizer.model).normalizer_spec.precompiled_charsmap).decode()
    spaces = {"type": "Metaspace", "replacement": WORD_START, "prepend_scheme": "always", "split": True}
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    sentence, end = {"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "</s>", "type_id": 0}}
    described = {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": piece, "special": True, **plain}
            for index, piece in enumerate(tokenizer.pieces[:3])
        ],
        "normalizer": {"type": "Precompiled", "precompiled_charsmap": rules} if rules else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, spaces]},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [sentence, end],
            "pair": [sentence, end, {"Sequence": {"id": "B", "type_id": 0}}, end],
            "special_tokens": {"</s>": {"id": "</s>", "ids": [1], "tokens": ["</s>"]}},
        },
        "decoder": spaces,
        "model": {
            "type": "Unigram",
            "unk_id": tokenizer.unknown_id,
            "vocab": [[piece, processor.get_score(processor[piece])] for piece in tokenizer.pieces],
        },
    }
    options = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0}
    return {"tokenizer.json": described, "tokenizer_config.json": options}
