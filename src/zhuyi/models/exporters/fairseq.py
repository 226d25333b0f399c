"""An M2M100, NLLB or mBART-50 as what it was, with whatever fine-tuning has added to it."""

import numpy as np

from zhuyi.models.exporters.checkpoint import Exported, Json, bart_config, embedding_tables
from zhuyi.models.exporters.tokenizer_json import tokenizer_json
from zhuyi.models.folder import ModelFolder
from zhuyi.models.importers.bart_layout import FAIRSEQ_SKIPPED_ROWS, position_scale, weight_names
from zhuyi.models.importers.fairseq import PIECES_FILE, SPECIAL_PIECES
from zhuyi.models.importers.language_tags import M2M100_TAGS
from zhuyi.text.tokenizer import Tokenizer


def export(model: ModelFolder) -> Exported:
    settings, tokenizer = model.settings, model.source_tokenizer
    network, weights = settings.architecture, model.weights()
    is_mbart, is_m2m100 = network.positions == "learned", set(M2M100_TAGS) <= set(tokenizer.pieces)
    rows = _tags_last(tokenizer) if is_m2m100 else list(range(len(tokenizer)))  # our id for each of theirs
    tensors = {theirs: weights[ours] for ours, theirs in weight_names(network).items()}
    for name in [name for name in tensors if "embed_positions" in name]:
        tensors[name] = np.pad(tensors[name] * position_scale(network), [(FAIRSEQ_SKIPPED_ROWS, 0), (0, 0)])
    source, target, output = embedding_tables(network, weights)
    tensors["model.shared.weight"] = target[rows]
    if not (tied := network.tie_output and network.share_embeddings):
        names = ("model.encoder.embed_tokens.weight", "model.decoder.embed_tokens.weight", "lm_head.weight")
        tensors |= {name: table[rows] for name, table in zip(names, (source, target, output), strict=True)}
    if network.output_bias:
        tensors["final_logits_bias"] = weights["output_bias"][None, rows]
    config = bart_config(network) | {
        "model_type": "mbart" if is_mbart else "m2m_100",
        "architectures": [f"{'MBart' if is_mbart else 'M2M100'}ForConditionalGeneration"],
        "max_position_embeddings": network.max_positions,
        "tie_word_embeddings": tied,
    }
    suppressed = set(settings.suppressed_ids)
    generation = {
        "pad_token_id": SPECIAL_PIECES.index("<pad>"),
        "bad_words_ids": [[theirs] for theirs, ours in enumerate(rows) if ours in suppressed],
    }
    files = _m2m100_tokenizer(tokenizer, rows) if is_m2m100 else _fast_tokenizer(model, is_mbart)
    return Exported(config, tensors, files, generation)


def _tags_last(tokenizer: Tokenizer) -> list[int]:
    """M2M100's tokenizer numbers its tags from the end of its table, so added pieces must go before them."""
    last = [*map(tokenizer.pieces.index, M2M100_TAGS)]
    last += [
        index for index in sorted(tokenizer.control_ids) if tokenizer.pieces[index] == f"<unused_{index}>"
    ]
    return sorted(set(range(len(tokenizer))) - set(last)) + last


def _m2m100_tokenizer(tokenizer: Tokenizer, rows: list[int]) -> Json:
    pieces = [tokenizer.pieces[index] for index in rows]
    table = pieces[: pieces.index(M2M100_TAGS[0])]
    return {
        PIECES_FILE: tokenizer.model,
        "vocab.json": {piece: index for index, piece in enumerate(table)},
        "tokenizer_config.json": {"tokenizer_class": "M2M100Tokenizer"},
    }


def _fast_tokenizer(model: ModelFolder, is_mbart: bool) -> Json:
    tokenizer = model.source_tokenizer
    return {
        "tokenizer.json": tokenizer_json(tokenizer, tokenizer.control_ids, model.settings.source.end_id),
        "tokenizer_config.json": {"tokenizer_class": "MBart50Tokenizer" if is_mbart else "NllbTokenizer"},
    }
