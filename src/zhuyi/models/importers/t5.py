"""T5, T5 v1.1, Flan-T5 and MADLAD-400: their settings, weight names, tokenizer and task prefixes."""

import re

from sentencepiece import SentencePieceProcessor

from zhuyi.config import Architecture
from zhuyi.models.importers.checkpoint import (
    CONFIG_FILE,
    LONGEST_SOURCE,
    Checkpoint,
    Files,
    Imported,
    Tensors,
    embedding_settings,
    embedding_weights,
    numbered_pieces,
    respelled,
    tokenizer_files,
)
from zhuyi.models.importers.language_tags import tagged_languages
from zhuyi.models.sentencepiece_file import from_tokenizer_json
from zhuyi.models.settings import Direction, LanguageTag, ModelSettings
from zhuyi.text.languages import Language, parse_language
from zhuyi.text.tokenizer import WORD_START, Tokenizer

NAME = "T5, MADLAD-400"
# Newer `transformers` saves only tokenizer.json.
FILES = Files(needed=(("spiece.model", "tokenizer.json"),), optional=("added_tokens.json",))

FIXED_SETTINGS = {
    "positions": "relative",
    "norm": "rms",
    "norm_position": "pre",
    "score": "dot",
    "attention_bias": False,
    "feed_forward_bias": False,
    "output_bias": False,
    "scale_embeddings": False,
}

# Ours: (config.json's name, its default there).
CONFIG_NAMES = {
    "d_model": ("d_model", 512),
    "d_ff": ("d_ff", 2048),
    "d_k": ("d_kv", 64),
    "heads": ("num_heads", 8),
    "encoder_layers": ("num_layers", 6),
    "dropout": ("dropout_rate", 0.1),
    "norm_epsilon": ("layer_norm_epsilon", 1e-6),
    "relative_buckets": ("relative_attention_num_buckets", 32),
    "relative_max_distance": ("relative_attention_max_distance", 128),
}

# The first checkpoints carry a position bias for cross-attention, which no version of the model reads.
_HANDLED = r"(shared|(en|de)coder\.embed_tokens|lm_head|.*EncDecAttention\.relative_attention_bias)\.weight"

_FIRST_T5_TARGETS = ("de", "fr", "ro")
# Flan's tasks go both ways and add Czech, Finnish, Russian and Turkish, which its vocabulary cannot spell.
_FLAN_PARTNERS = (*_FIRST_T5_TARGETS, "es")
# Roughly how many tokens the vocabulary spends on a sentence, English being 1.
_TOKEN_COST = {"en": 1.0, "de": 1.2}
_OTHER_TOKEN_COST = 1.5


def weight_names(network: Architecture) -> dict[str, str]:
    """Ours: Hugging Face's, for all but the embeddings and the output layer."""
    spellings = {
        "layers": "block",
        "self_attention": "layer.0.SelfAttention",
        "cross_attention": "layer.1.EncDecAttention",
        "(encoder.*)feed_forward": r"\1layer.1.DenseReluDense",
        "feed_forward": "layer.2.DenseReluDense",
        r"\w+_residual.norm": "layer_norm",
        "coder.norm": "coder.final_layer_norm",
        "relative_positions": "block.0.layer.0.SelfAttention.relative_attention_bias",
        r"(?<=Attention\.)([qkvo])\w+": r"\1",  # query, key, value and output go by their first letters
        "expand": "wi_0" if network.gated else "wi",
        "gate": "wi_1",
        "contract": "wo",
    }
    return respelled(network, spellings)


def read(checkpoint: Checkpoint) -> Imported:
    tensors = checkpoint.tensors()
    tables = (
        checkpoint.take(
            tensors, name, "shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
        )
        for name in ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight")
    )
    embeddings = embedding_weights(*tables)
    with checkpoint.reading(CONFIG_FILE):
        config = checkpoint.config
        network = _architecture(checkpoint, embeddings)
        weights = checkpoint.renamed(tensors, weight_names(network), _HANDLED, embeddings, network)
        start_id = config.get("decoder_start_token_id", config.get("pad_token_id", 0))
        end_id = config.get("eos_token_id", 1)
        tokenizer = read_tokenizer(checkpoint, network.target_vocab_size, {start_id, end_id})
        files = tokenizer_files(tokenizer, end_id)
        source_tags, target_tags = _madlad_tags(tokenizer)
        tasks = [] if target_tags else _tasks(checkpoint)
        settings = ModelSettings(
            name=checkpoint.name,
            origin=checkpoint.origin,
            licence=checkpoint.licence,
            architecture=network,
            source=files,
            target=files,
            start_id=start_id,
            directions=tuple(_direction(*task, tokenizer) for task in tasks),
            source_tags=source_tags,
            target_tags=target_tags,
            writes_unknown=True,
            alignment_layer=max(network.decoder_layers - 2, 0),
        )
    return Imported(settings, weights, (tokenizer, tokenizer))


def _architecture(checkpoint: Checkpoint, embeddings: Tensors) -> Architecture:
    config = checkpoint.config
    shape = {ours: config.get(theirs, default) for ours, (theirs, default) in CONFIG_NAMES.items()}
    projection = config.get("feed_forward_proj", "relu")
    activation = "gelu_new" if projection == "gated-gelu" else projection.removeprefix("gated-")
    return Architecture().updated(
        {
            **FIXED_SETTINGS,
            **shape,
            **embedding_settings(embeddings),
            "decoder_layers": config.get("num_decoder_layers", shape["encoder_layers"]),
            "gated": projection.startswith("gated-"),
            "activation": checkpoint.activation(config.get("dense_act_fn", activation)),
            # Older configs say "v1.1, which doesn't scale" by saying "not tied".
            "scale_output": config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)),
        }
    )


def read_tokenizer(checkpoint: Checkpoint, size: int, special_ids: set[int]) -> Tokenizer:
    name = "spiece.model" if checkpoint.has("spiece.model") else "tokenizer.json"
    with checkpoint.reading(name):
        if name == "spiece.model":
            model = checkpoint.read_bytes(name)
            added = checkpoint.read_json("added_tokens.json", optional=True)
        else:
            described = checkpoint.read_json(name)
            model = from_tokenizer_json(described)
            added = {token["content"]: token["id"] for token in described["added_tokens"]}
        processor = SentencePieceProcessor(model_proto=model)
        ids = {processor.id_to_piece(index): index for index in range(len(processor))}
        for piece in sorted(added.keys() - ids.keys()):
            if not re.fullmatch(r"<extra_id_\d+>", piece):
                raise checkpoint.unsupported(f"a token added outside its SentencePiece model, {piece!r}")
        # The rows past SentencePiece's own are pre-training's sentinels, and padding to a round size.
        pieces, unused = numbered_pieces(ids, size)
        tags = {index for piece, index in ids.items() if re.fullmatch(r"<2[\w-]*>", piece)}
        control = unused | special_ids | tags | set(filter(processor.is_control, ids.values()))
        return Tokenizer(model, pieces, processor.unk_id(), control)


def _madlad_tags(tokenizer: Tokenizer) -> tuple[tuple[LanguageTag, ...], tuple[LanguageTag, ...]]:
    """It reads any of its languages unannounced, after a space and the target's tag. T5 has none."""
    languages = tagged_languages({tokenizer.pieces[index]: index for index in tokenizer.control_ids})
    space = tokenizer.piece_ids([WORD_START])
    return (
        tuple(LanguageTag(language=code) for code in dict.fromkeys(each.code for each in languages)),
        tuple(LanguageTag(language=str(each), prefix_ids=(*space, languages[each])) for each in languages),
    )


def _tasks(checkpoint: Checkpoint) -> list[tuple[Language, Language, str]]:
    """Each source and target, with the words that ask for that translation."""
    english, config = Language("en"), checkpoint.config
    tasks = {}
    for task, options in config.get("task_specific_params", {}).items():
        if codes := re.fullmatch(r"translation_([\w-]+)_to_([\w-]+)", task):
            tasks[parse_language(codes[1]), parse_language(codes[2])] = options.get("prefix", "")
    others = [] if tasks else [(english, Language(code)) for code in _FIRST_T5_TARGETS]
    if "flan" in f"{checkpoint.origin} {config.get('_name_or_path', '')}".lower():
        others += [(english, Language(code)) for code in _FLAN_PARTNERS]
        others += [(Language(code), english) for code in _FLAN_PARTNERS]
    if not tasks and checkpoint.source and checkpoint.target:
        others.append((checkpoint.source, checkpoint.target))
    for pair in others:
        source, target = (Language(side.code).name for side in pair)
        tasks.setdefault(pair, f"translate {source} to {target}: ")
    return [(*pair, prefix) for pair, prefix in tasks.items()]


def _direction(source: Language, target: Language, prefix: str, tokenizer: Tokenizer) -> Direction:
    source_cost, target_cost = (_TOKEN_COST.get(side.code, _OTHER_TOKEN_COST) for side in (source, target))
    return Direction(
        sources=(str(source),),
        target=str(target),
        prefix_ids=tuple(tokenizer.encode(prefix)),
        longest_source=LONGEST_SOURCE,
        length_ratio=round(target_cost / source_cost, 2),
    )
