"""A model folder as a checkpoint that `transformers` loads by itself.

Relative positions make it a T5. Sinusoids make it a Marian or, with the norms first, a Pegasus.
"""

import base64
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save
from sentencepiece import SentencePieceProcessor

from zhuyi.config import Architecture
from zhuyi.models.exporters import ctranslate2_format
from zhuyi.models.exporters.ctranslate2_format import MAX_POSITIONS
from zhuyi.models.folder import ModelFolder
from zhuyi.models.importers import marian, t5
from zhuyi.models.importers.checkpoint import ACTIVATIONS, CONFIG_FILE
from zhuyi.models.positions import position_table
from zhuyi.models.sentencepiece_file import character_map, is_unigram
from zhuyi.models.settings import Direction, ModelSettings
from zhuyi.models.shapes import expected_shapes
from zhuyi.models.weights import Weights
from zhuyi.support.files import write_atomically
from zhuyi.text.tokenizer import WORD_START, Tokenizer

Json = dict[str, Any]


def setting_in_the_way(network: Architecture) -> str | None:
    """The setting, if there is one, that none of the three architectures can express."""
    if obstacle := ctranslate2_format.setting_in_the_way(network):  # which can express all that these can
        return obstacle
    if network.positions in ("learned", "rotary", "none"):
        return f"positions = {network.positions}"
    due: dict[str, object]
    if network.positions == "relative":
        due = {name: t5.FIXED_SETTINGS[name] for name in ("norm", "norm_position")} | {
            "share_embeddings": True
        }
        due |= dict.fromkeys(("attention_bias", "feed_forward_bias", "output_bias"), False)
    else:
        due = {"norm": "layer", "norm_epsilon": 1e-5, "gated": False}
        if network.norm_position == "pre":
            due["share_embeddings"] = True
        if network.key_width * network.heads != network.d_model:
            return f"d_k = {network.key_width}, which is not d_model / heads"
    for name, value in due.items():
        if getattr(network, name) != value:
            return (
                f"{name} = {str(getattr(network, name)).lower()} together with {network.positions} positions"
            )
    return None


def write_huggingface(model: ModelFolder, destination: Path) -> None:
    settings = model.settings
    is_t5 = settings.architecture.positions == "relative"
    config, tensors = (_as_t5 if is_t5 else _as_marian)(settings.architecture, model.weights())
    special_ids = {
        "decoder_start_token_id": settings.start_id,
        "pad_token_id": settings.start_id,
        "eos_token_id": settings.target.end_id,
    }
    config |= special_ids | {"is_encoder_decoder": True, "forced_eos_token_id": None}
    if is_t5:
        config["task_specific_params"] = {
            f"translation_{source}_to_{direction.target}": {"prefix": text_prefix(model, direction)}
            for direction in settings.directions
            for source in direction.sources
        }
    files = (
        _t5_tokenizer(model.source_tokenizer)
        if is_t5 and _has_t5_tokenizer(model)
        else _marian_tokenizer(model)
    )
    files |= {CONFIG_FILE: config, "generation_config.json": special_ids | _generation(settings)}
    for name, content in files.items():
        text = content if isinstance(content, bytes) else msgspec.json.format(msgspec.json.encode(content))
        write_atomically(destination / name, text)
    contiguous = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    write_atomically(destination / "model.safetensors", save(contiguous, metadata={"format": "pt"}))


def text_prefix(model: ModelFolder, direction: Direction) -> str:
    """What to type before a sentence, for the exported tokenizer to yield the direction's prefix."""
    if tag := _tag_id(model.settings, direction):
        return _tag_names(model)[tag[0]]
    return f"{model.source_tokenizer.decode(direction.prefix_ids)} ".lstrip()


def _tag_id(settings: ModelSettings, direction: Direction) -> tuple[int, ...]:
    return tuple(index for index in direction.prefix_ids if index in settings.source.control_ids)


def _tag_names(model: ModelFolder) -> dict[int, str]:
    """Marian's tokenizer knows a language tag only by the form >>de<<."""
    pieces = model.source_tokenizer.pieces
    return {
        index: pieces[index] if marian.TAG.fullmatch(pieces[index]) else f">>{direction.target}<<"
        for direction in model.settings.directions
        for index in _tag_id(model.settings, direction)
    }


def _generation(settings: ModelSettings) -> Json:
    decoding = settings.decoding
    options = {
        "max_length": MAX_POSITIONS // 2,
        "min_length": 2,  # the start token counts, and an empty translation is never the answer
        "bad_words_ids": [[index] for index in settings.suppressed_ids],
        "renormalize_logits": True,
        "no_repeat_ngram_size": decoding.no_repeat_ngram,
        "num_beams": decoding.beam,
    }
    beam_options = {"length_penalty": decoding.length_penalty, "early_stopping": True}
    return options | beam_options if decoding.beam > 1 else options


def _activation(network: Architecture) -> str:
    return next(theirs for theirs, ours in ACTIVATIONS.items() if ours == network.activation)


def _tables(weights: Weights) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The source's embeddings, the target's, and the output layer."""
    target = weights["embedding.weight"]
    return weights.get("source_embedding.weight", target), target, weights.get("output.weight", target)


def _scale_queries(weights: Weights, factor: float) -> None:
    """Scaling the queries is scaling the scores."""
    for name in weights:
        if ".query." in name:
            weights[name] = weights[name] * factor


def _as_t5(network: Architecture, weights: Weights) -> tuple[Json, Weights]:
    if network.score == "scaled_dot":
        _scale_queries(weights, network.key_width**-0.5)
    _, table, output = _tables(weights)
    tensors = {theirs: weights[ours] for ours, theirs in t5.weight_names(network).items()}
    tensors["shared.weight"] = table * math.sqrt(network.d_model) if network.scale_embeddings else table
    # T5 scales the output if and only if it is tied, so any other case gets an output layer of its own.
    tied = network.tie_output and network.scale_output and not network.scale_embeddings
    if not tied:
        tensors["lm_head.weight"] = output / math.sqrt(network.d_model) if network.scale_output else output
    activation = _activation(network)
    config = {theirs: getattr(network, ours) for ours, (theirs, _) in t5.CONFIG_NAMES.items()} | {
        "model_type": "t5",
        "architectures": ["T5ForConditionalGeneration"],
        "vocab_size": network.target_vocab_size,
        "d_kv": network.key_width,
        "num_decoder_layers": network.decoder_layers,
        "feed_forward_proj": f"gated-{activation}" if network.gated else activation,
        "dense_act_fn": activation,  # "gated-gelu" alone would mean the tanh approximation
        "tie_word_embeddings": tied,
    }
    return config, tensors


def _as_marian(network: Architecture, weights: Weights) -> tuple[Json, Weights]:
    with_biases = network.updated({"attention_bias": True, "feed_forward_bias": True, "output_bias": True})
    for name, shape in expected_shapes(with_biases).items():
        if name not in weights:
            weights[name] = np.zeros(shape, np.float32)
    if network.positions == "sinusoidal":
        _put_sines_first(weights, network.d_model)
    if network.score == "dot":
        _scale_queries(weights, math.sqrt(network.key_width))
    source, target, output = _tables(weights)
    tied = network.tie_output and not network.scale_output
    tensors = {theirs: weights[ours] for ours, theirs in marian.weight_names(network).items()}
    tensors["final_logits_bias"] = weights["output_bias"][None]
    if network.share_embeddings:
        tensors["model.shared.weight"] = target
    if not (tied and network.share_embeddings):
        tensors |= {"model.encoder.embed_tokens.weight": source, "model.decoder.embed_tokens.weight": target}
    if not tied:
        tensors["lm_head.weight"] = output / math.sqrt(network.d_model) if network.scale_output else output
    is_marian = network.norm_position == "post"
    if not is_marian:  # Pegasus expects its positions in the file
        positions = position_table(network.updated({"positions": "sinusoidal_halves"}), MAX_POSITIONS)
        tensors |= {f"model.{side}.embed_positions.weight": positions for side in ("encoder", "decoder")}
    config = {
        "model_type": "marian" if is_marian else "pegasus",
        "architectures": ["MarianMTModel" if is_marian else "PegasusForConditionalGeneration"],
        "vocab_size": network.source_vocab_size,
        "decoder_vocab_size": network.target_vocab_size,
        "share_encoder_decoder_embeddings": network.share_embeddings,
        "tie_word_embeddings": tied,
        "scale_embedding": network.scale_embeddings,
        "activation_function": _activation(network),
        "max_position_embeddings": MAX_POSITIONS,
        **{
            name: getattr(network, name)
            for name in ("d_model", "encoder_layers", "decoder_layers", "dropout")
        },
        **dict.fromkeys(("encoder_attention_heads", "decoder_attention_heads"), network.heads),
        **dict.fromkeys(("encoder_ffn_dim", "decoder_ffn_dim"), network.d_ff),
    }
    return config, tensors


def _put_sines_first(weights: Weights, width: int) -> None:
    """Put the residual stream's even features first. That turns the paper's positions into Marian's."""
    order = np.concatenate([np.arange(0, width, 2), np.arange(1, width, 2)])
    for name, array in weights.items():
        if re.search(r"\.(norm|output|contract)\.", name):  # these write to the stream
            weights[name] = array[order]
        elif array.ndim == 2:  # all other matrices read it, or are tables of its vectors
            weights[name] = array[:, order]


def _numbered(tokenizer: Tokenizer, names: Mapping[int, str]) -> dict[str, int]:
    return {names.get(index, piece): index for index, piece in enumerate(tokenizer.pieces)}


def _marian_tokenizer(model: ModelFolder) -> Json:
    """Marian's tokenizer is SentencePiece and a table of ids, like ours, so it serves any architecture."""
    settings, source, target = model.settings, model.source_tokenizer, model.target_tokenizer
    separate = source.pieces != target.pieces
    files = {
        "source.spm": source.model,
        "target.spm": target.model,
        "vocab.json": _numbered(source, _tag_names(model)),
    }
    if separate:
        files["target_vocab.json"] = _numbered(target, {})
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


def _has_t5_tokenizer(model: ModelFolder) -> bool:
    tokenizer = model.source_tokenizer
    is_laid_out_so = list(tokenizer.pieces[:3]) == ["<pad>", "</s>", "<unk>"]
    return tokenizer is model.target_tokenizer and is_laid_out_so and is_unigram(tokenizer.model)


def _t5_tokenizer(tokenizer: Tokenizer) -> Json:
    """As tokenizer.json, since pieces that fine-tuning added have other ids in SentencePiece's own file."""
    processor = SentencePieceProcessor(model_proto=tokenizer.model)
    rules = base64.b64encode(character_map(tokenizer.model)).decode()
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
