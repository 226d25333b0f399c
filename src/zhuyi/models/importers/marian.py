"""Marian checkpoints, as OPUS-MT publishes them: their settings, weight names, tokenizers and tags."""

import re

import numpy as np

from zhuyi.config import Architecture
from zhuyi.errors import ZhuyiError
from zhuyi.models.importers.checkpoint import (
    CONFIG_FILE,
    LONGEST_SOURCE,
    Checkpoint,
    Files,
    Imported,
    embedding_settings,
    embedding_weights,
    numbered_pieces,
    respelled,
    tokenizer_files,
)
from zhuyi.models.positions import position_table
from zhuyi.models.settings import Direction, ModelSettings, TokenizerFiles
from zhuyi.models.weights import Weights
from zhuyi.text.languages import Language, find_language
from zhuyi.text.tokenizer import Tokenizer

NAME = "Marian (OPUS-MT)"
FILES = Files(
    needed=(("source.spm",), ("target.spm",), ("vocab.json",)),
    optional=("tokenizer_config.json", "target_vocab.json", "generation_config.json"),
)

FIXED_SETTINGS = {"positions": "sinusoidal_halves", "attention_bias": True, "output_bias": True}

SPELLINGS = {  # how our tensors' names become Hugging Face's
    "^": "model.",
    "feed_forward.expand": "fc1",
    "feed_forward.contract": "fc2",
    "feed_forward_residual.norm": "final_layer_norm",
    "self_attention": "self_attn",
    "cross_attention": "encoder_attn",
    "_residual.norm": "_layer_norm",
    "query": "q_proj",
    "key": "k_proj",
    "value": "v_proj",
    "output": "out_proj",
    "coder.norm": "coder.layer_norm",  # as in Pegasus, which is otherwise Marian
}

TAG = re.compile(r">>(.+)<<")

_HANDLED = r"final_logits_bias|(lm_head|model\.shared|model\.(en|de)coder\.embed_(tokens|positions))\.weight"
_OPUS_SPELLINGS = {"pob": "pt-BR", "jap": "ja"}


def read(checkpoint: Checkpoint) -> Imported:
    with checkpoint.reading(CONFIG_FILE):
        network, weights = _read_network(checkpoint)
        config = checkpoint.config | checkpoint.read_json("generation_config.json", optional=True)
        separate = checkpoint.read_json("tokenizer_config.json", optional=True).get("separate_vocabs")
        start_id = config.get("decoder_start_token_id")
        start_id = int(config["pad_token_id"] if start_id is None else start_id)
        banned = {start_id, *(word[0] for word in config.get("bad_words_ids") or [] if len(word) == 1)}
        source = _read_tokenizer(
            checkpoint, "source.spm", "vocab.json", network.source_vocab_size, set() if separate else banned
        )
        target_table = "target_vocab.json" if separate else "vocab.json"
        target = _read_tokenizer(checkpoint, "target.spm", target_table, network.target_vocab_size, banned)
        declared = _languages(checkpoint, "target", None)  # en-zh has tags for Cantonese and Wu as well
        settings = ModelSettings(
            name=checkpoint.name,
            origin=checkpoint.origin,
            architecture=network,
            source=_files(source, "source"),
            target=_files(target, "target"),
            start_id=start_id,
            directions=_directions(checkpoint, source),
            default_target=declared[0].code if len(declared) == 1 else "",
            # The layer before the last aligns best (Garg et al., 2019).
            alignment_layer=max(network.decoder_layers - 2, 0),
        )
    return Imported(settings, weights, (source, target))


def _read_network(checkpoint: Checkpoint) -> tuple[Architecture, Weights]:
    config = checkpoint.config
    for size in ("attention_heads", "ffn_dim"):
        if config[f"encoder_{size}"] != config[f"decoder_{size}"]:
            raise checkpoint.unsupported(f"a decoder_{size} that differs from its encoder_{size}")
    for switch in ("normalize_before", "normalize_embedding", "add_final_layer_norm"):
        if config.get(switch):
            raise checkpoint.unsupported(f"its setting {switch}")
    # A model saved without its output layer lacks the prefix.
    tensors = {
        re.sub(r"^(?=(en|de)coder\.|shared\.)", "model.", name): array
        for name, array in checkpoint.tensors().items()
    }
    source, target = (f"model.{side}.embed_tokens.weight" for side in ("encoder", "decoder"))
    shared, output = "model.shared.weight", "lm_head.weight"
    joint = config.get("share_encoder_decoder_embeddings", True)
    target_table = checkpoint.take(tensors, target, shared, *([source] if joint else []), output)
    source_table = checkpoint.take(tensors, source, *([shared, target, output] if joint else []))
    found = embedding_weights(source_table, target_table, tensors.get(output, target_table))
    found["output_bias"] = tensors.get("final_logits_bias", np.zeros(len(target_table))).ravel()
    network = Architecture().updated(
        {
            **FIXED_SETTINGS,
            **embedding_settings(found),
            **{name: config[name] for name in ("d_model", "encoder_layers", "decoder_layers")},
            "d_ff": config["encoder_ffn_dim"],
            "heads": config["encoder_attention_heads"],
            "dropout": config.get("dropout", 0.1),
            "activation": checkpoint.activation(config.get("activation_function", "gelu")),
            "scale_embeddings": config.get("scale_embedding", False),
        }
    )
    for table in (array for name, array in tensors.items() if "embed_positions" in name):
        # The tolerance is for tables saved in 16 bits.
        if not np.allclose(table, position_table(network, len(table)), atol=0.01):
            raise checkpoint.unsupported("its learned positions")
    return network, checkpoint.renamed(tensors, respelled(network, SPELLINGS), _HANDLED, found, network)


def _read_tokenizer(checkpoint: Checkpoint, model: str, table: str, size: int, banned: set[int]) -> Tokenizer:
    """Ids come from the table, never from the SentencePiece model, which numbers its pieces otherwise."""
    with checkpoint.reading(table):
        ids = checkpoint.read_json(table)
        pieces, unused = numbered_pieces(ids, size)
        marks = {index for piece, index in ids.items() if piece in ("<pad>", "<s>") or TAG.fullmatch(piece)}
        unknown_id, control_ids = ids["<unk>"], {ids["</s>"], *marks, *unused, *banned}
    with checkpoint.reading(model):
        return Tokenizer(checkpoint.read_bytes(model), pieces, unknown_id, control_ids)


def _files(tokenizer: Tokenizer, side: str) -> TokenizerFiles:
    end_id = tokenizer.pieces.index("</s>")
    return tokenizer_files(tokenizer, end_id, model=f"{side}.spm", vocabulary=f"{side}_vocabulary.json")


def _directions(checkpoint: Checkpoint, tokenizer: Tokenizer) -> tuple[Direction, ...]:
    sources = _languages(checkpoint, "source", checkpoint.source)
    targets = _languages(checkpoint, "target", None)
    tags = _tags(tokenizer)
    # The vocabulary of a model with one target may still hold tags, from the other direction's data.
    has_one_target = len(targets) == 1 and _is_one_language(targets[0])
    if has_one_target and targets[0].code not in {tag.code for tag in tags}:
        tags = {}
    prefixes: dict[Language, tuple[int, ...]] = {language: (index,) for language, index in tags.items()}
    prefixes = prefixes or dict.fromkeys(_languages(checkpoint, "target", checkpoint.target), ())
    if not sources or not prefixes:
        raise ZhuyiError(
            f"{checkpoint.origin} does not say which languages it translates. Give --from and --to, "
            "or set source_lang and target_lang in its tokenizer_config.json."
        )
    room = checkpoint.config.get("max_position_embeddings", 1024) - 2  # for a tag and the end token
    return tuple(
        Direction(
            sources=tuple(map(str, sources)),
            target=str(target),
            prefix_ids=prefix,
            longest_source=min(LONGEST_SOURCE, room),
        )
        for target, prefix in prefixes.items()
    )


def _tags(tokenizer: Tokenizer) -> dict[Language, int]:
    tags: dict[Language, int] = {}
    for index in sorted(tokenizer.control_ids):  # ids go by frequency, so of two spellings the commoner wins
        if (tag := TAG.fullmatch(tokenizer.pieces[index])) and (language := _language(tag[1])):
            tags.setdefault(language, index)
    # Beside >>cmn_Hans<<, a bare >>cmn<< stands for text of no certain script.
    return {
        language: index
        for language, index in tags.items()
        if language.script or Language(language.code, language.usual_script, language.region) not in tags
    }


def _languages(checkpoint: Checkpoint, side: str, asked: Language | None) -> list[Language]:
    """One side's languages: by the tokenizer's settings or the model's name; for a family, by its card."""
    declared = checkpoint.read_json("tokenizer_config.json", optional=True).get(f"{side}_lang")
    names = f"{checkpoint.origin} {checkpoint.config.get('_name_or_path', '')}"
    named = re.search(r"opus-mt-(?:tc-(?:big|base)-)?(?P<source>\w+)-(?P<target>\w+)", names)
    languages = _language_list(declared or (named[side] if named else ""))
    if languages and all(map(_is_one_language, languages)):
        return languages
    listed = re.search(rf"{side} language\(?s?\)?:(.+)", checkpoint.card, re.IGNORECASE)
    members = _language_list(listed[1]) if listed else []
    return members or list(dict.fromkeys([*languages, *([asked] if asked else [])]))


def _language_list(text: str) -> list[Language]:
    return list(dict.fromkeys(filter(None, map(_language, re.findall(r"[\w-]+", text)))))


def _language(code: str) -> Language | None:
    return find_language(_OPUS_SPELLINGS.get(code, code))


def _is_one_language(language: Language) -> bool:
    """False for the codes of families, such as `roa`, and for languages too small to be in any table."""
    return language.code != "mul" and language.name != str(language)
