"""A network with sinusoids as a Marian or, with the norms first, as a Pegasus."""

import math
import re

import numpy as np

from zhuyi.config import Architecture
from zhuyi.models.exporters.checkpoint import (
    Exported,
    Json,
    bart_config,
    embedding_tables,
    first_difference,
    scale_queries,
)
from zhuyi.models.exporters.ctranslate2_format import MAX_POSITIONS
from zhuyi.models.folder import ModelFolder
from zhuyi.models.importers.bart_layout import weight_names
from zhuyi.models.importers.marian import TAG
from zhuyi.models.positions import position_table
from zhuyi.models.settings import Direction
from zhuyi.models.shapes import expected_shapes
from zhuyi.models.weights import Weights


def setting_in_the_way(network: Architecture) -> str | None:
    if network.key_width * network.heads != network.d_model:
        return f"d_k = {network.key_width}, which is not d_model / heads"
    due = {"norm": "layer", "norm_epsilon": 1e-5, "gated": False, "embedding_norm": False}
    of_pegasus = {"share_embeddings": True} if network.norm_position == "pre" else {}
    return first_difference(network, due | of_pegasus)


def export(model: ModelFolder) -> Exported:
    network, weights = model.settings.architecture, model.weights()
    with_biases = network.updated({"attention_bias": True, "feed_forward_bias": True, "output_bias": True})
    for name, shape in expected_shapes(with_biases).items():
        if name not in weights:
            weights[name] = np.zeros(shape, np.float32)
    if network.positions == "sinusoidal":
        _put_sines_first(weights, network.d_model)
    if network.score == "dot":
        scale_queries(weights, math.sqrt(network.key_width))
    source, target, output = embedding_tables(network, weights)
    tied = network.tie_output and not network.scale_output
    tensors = {theirs: weights[ours] for ours, theirs in weight_names(with_biases).items()}
    tensors["final_logits_bias"] = weights["output_bias"][None]
    if network.share_embeddings:
        tensors["model.shared.weight"] = target
    if not (tied and network.share_embeddings):
        tensors |= {"model.encoder.embed_tokens.weight": source, "model.decoder.embed_tokens.weight": target}
    if not tied:
        tensors["lm_head.weight"] = output
    is_marian = network.norm_position == "post"
    if not is_marian:  # Pegasus expects its positions in the file
        positions = position_table(network.updated({"positions": "sinusoidal_halves"}), MAX_POSITIONS)
        tensors |= {f"model.{side}.embed_positions.weight": positions for side in ("encoder", "decoder")}
    config = bart_config(network) | {
        "model_type": "marian" if is_marian else "pegasus",
        "architectures": ["MarianMTModel" if is_marian else "PegasusForConditionalGeneration"],
        "decoder_vocab_size": network.target_vocab_size,
        "share_encoder_decoder_embeddings": network.share_embeddings,
        "tie_word_embeddings": tied,
        "max_position_embeddings": MAX_POSITIONS,
    }
    return Exported(config, tensors, tokenizer_files(model))


def _put_sines_first(weights: Weights, width: int) -> None:
    """Put the residual stream's even features first. That turns the paper's positions into Marian's."""
    order = np.concatenate([np.arange(0, width, 2), np.arange(1, width, 2)])
    for name, array in weights.items():
        if re.search(r"\.(norm|output|contract)\.", name):  # these write to the stream
            weights[name] = array[order]
        elif array.ndim == 2:  # all other matrices read it, or are tables of its vectors
            weights[name] = array[:, order]


def tokenizer_files(model: ModelFolder) -> Json:
    """Marian's tokenizer is SentencePiece and a table of ids, like ours, so it serves any architecture."""
    settings, source, target = model.settings, model.source_tokenizer, model.target_tokenizer
    separate = source.pieces != target.pieces
    tags = _tag_names(model)
    files: Json = {
        "source.spm": source.model,
        "target.spm": target.model,
        "vocab.json": {tags.get(index, piece): index for index, piece in enumerate(source.pieces)},
    }
    if separate:
        files["target_vocab.json"] = {piece: index for index, piece in enumerate(target.pieces)}
    sources = dict.fromkeys(tag for direction in settings.directions for tag in direction.sources)
    files["tokenizer_config.json"] = {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": "+".join(sources),
        "target_lang": "+".join(dict.fromkeys(direction.target for direction in settings.directions)),
        "separate_vocabs": separate,
        "unk_token": source.pieces[settings.source.unknown_id],
        "eos_token": source.pieces[settings.source.end_id],
        "pad_token": target.pieces[settings.start_id],
    }
    return files


def text_prefix(model: ModelFolder, direction: Direction) -> str:
    """What to type before a sentence, for the exported tokenizer to yield the direction's prefix."""
    tags = _tag_names(model)
    words = f"{model.source_tokenizer.decode(direction.prefix_ids)} ".lstrip()
    return next((tags[index] for index in direction.prefix_ids if index in tags), words)


def _tag_names(model: ModelFolder) -> dict[int, str]:
    """Marian's tokenizer knows a language tag only by the form >>de<<."""
    pieces = model.source_tokenizer.pieces
    return {
        index: pieces[index] if TAG.fullmatch(pieces[index]) else f">>{direction.target}<<"
        for direction in model.settings.directions
        for index in direction.prefix_ids
        if index in model.settings.source.control_ids
    }
