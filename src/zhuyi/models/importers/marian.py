"""Marian checkpoints, as OPUS-MT publishes them: their settings, weight names, tokenizers and tags."""

import re

from zhuyi.errors import ZhuyiError
from zhuyi.models.importers.bart_layout import read_network
from zhuyi.models.importers.checkpoint import (
    CONFIG_FILE,
    LONGEST_SOURCE,
    Checkpoint,
    Files,
    Imported,
    numbered_pieces,
    tokenizer_files,
)
from zhuyi.models.settings import Direction, ModelSettings, TokenizerFiles
from zhuyi.text.languages import Language, find_language
from zhuyi.text.tokenizer import Tokenizer

NAME = "Marian (OPUS-MT)"
FILES = Files(
    needed=(("source.spm",), ("target.spm",), ("vocab.json",)),
    optional=("tokenizer_config.json", "target_vocab.json", "generation_config.json"),
    check=lambda checkpoint: checkpoint.check_pieces("source.spm", "vocab.json"),
)

TAG = re.compile(r">>(.+)<<")

_NETWORK = {
    "positions": "sinusoidal_halves",
    "output_bias": True,
    "activation": "gelu",
    "scale_embeddings": False,
}
_OPUS_SPELLINGS = {"pob": "pt-BR", "jap": "ja"}


def read(checkpoint: Checkpoint) -> Imported:
    with checkpoint.reading(CONFIG_FILE):
        for switch in ("normalize_before", "normalize_embedding", "add_final_layer_norm"):
            if checkpoint.config.get(switch):
                raise checkpoint.unsupported(f"its setting {switch}")
        network, weights = read_network(checkpoint, _NETWORK)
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
            licence=checkpoint.licence,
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
