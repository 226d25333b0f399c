"""M2M100, NLLB-200 and mBART-50, which read their source's tag and are made to write their target's."""

from typing import NamedTuple

from sentencepiece import SentencePieceProcessor

from zhuyi.errors import ZhuyiError
from zhuyi.models.importers.bart_layout import read_network
from zhuyi.models.importers.checkpoint import (
    CONFIG_FILE,
    Checkpoint,
    Files,
    Imported,
    numbered_pieces,
    tokenizer_files,
)
from zhuyi.models.importers.language_tags import M2M100_TAGS, MBART50_TAGS, tagged_languages
from zhuyi.models.sentencepiece_file import from_tokenizer_json
from zhuyi.models.settings import LanguageTag, ModelSettings
from zhuyi.text.tokenizer import Tokenizer

NAME = "M2M100, NLLB-200, mBART-50"
PIECES_FILE = "sentencepiece.bpe.model"
SPECIAL_PIECES = ("<s>", "<pad>", "</s>", "<unk>")
_NETWORKS: dict[str, dict[str, object]] = {  # by model_type
    "m2m_100": {"norm_position": "pre", "positions": "sinusoidal_fairseq"},
    "mbart": {"norm_position": "pre", "positions": "learned", "embedding_norm": True},
}

_NLLB_LICENCE = "cc-by-nc-4.0"
# Other values put the tags after the text, or number them otherwise.
_TOKENIZER_OPTIONS = {"legacy_behaviour": False, "language_codes": "m2m100"}


class _Vocabulary(NamedTuple):
    model: bytes  # SentencePiece's
    ids: dict[str, int]
    added: dict[str, int]  # the tags, and whatever else is no text


def _check_tokenizer(checkpoint: Checkpoint) -> None:
    options = checkpoint.config | checkpoint.read_json("tokenizer_config.json", optional=True)
    for name, due in _TOKENIZER_OPTIONS.items():
        if (options.get(name) or due) != due:
            raise checkpoint.unsupported(f"its tokenizer's {name} = {options[name]}")
    kind = str(options.get("tokenizer_class") or "MBart50")
    if options["model_type"] == "mbart" and not kind.startswith("MBart50"):
        raise checkpoint.unsupported(f"its {kind}, which is not mBART-50's")
    if _is_m2m100(checkpoint):
        checkpoint.check_pieces(PIECES_FILE, "vocab.json")


FILES = Files(
    needed=((PIECES_FILE, "tokenizer.json"),),
    optional=("tokenizer.json", "vocab.json", "added_tokens.json", "tokenizer_config.json"),
    check=_check_tokenizer,
)


def read(checkpoint: Checkpoint) -> Imported:
    config = checkpoint.config
    is_mbart = config["model_type"] == "mbart"
    with checkpoint.reading(CONFIG_FILE):
        defaults = {"activation": "gelu" if is_mbart else "relu", "scale_embeddings": not is_mbart}
        own = {"output_bias": is_mbart, "max_positions": config.get("max_position_embeddings", 1024)}
        network, weights = read_network(checkpoint, {**_NETWORKS[config["model_type"]], **defaults, **own})
        tokenizer = _read_tokenizer(checkpoint, network.target_vocab_size)
        tags = {tokenizer.pieces[index]: index for index in tokenizer.control_ids}
        if not (languages := tagged_languages(tags)):
            raise ZhuyiError(f"{checkpoint.origin} numbers no language tags. Fetch its tokenizer.json too.")
        # Two of the mBART-50 models have every tag, but learned only from English, or only into it.
        english = {language: index for language, index in languages.items() if language.code == "en"}
        sources = english if "one-to-many" in checkpoint.name else languages
        targets = english if "many-to-one" in checkpoint.name else languages
        files = tokenizer_files(tokenizer, tags["</s>"])
        # NLLB's licence binds whatever is made from it, whether or not the card says so.
        licences = [checkpoint.licence, _NLLB_LICENCE * ("eng_Latn" in tags)]
        settings = ModelSettings(
            name=checkpoint.name,
            origin=checkpoint.origin,
            licence=" and ".join(dict.fromkeys(filter(None, licences))),
            architecture=network,
            source=files,
            target=files,
            start_id=config.get("decoder_start_token_id", files.end_id),
            directions=(),
            source_tags=tuple(
                LanguageTag(language=str(each), prefix_ids=(sources[each],)) for each in sources
            ),
            target_tags=tuple(
                LanguageTag(language=str(each), target_prefix_ids=(targets[each],)) for each in targets
            ),
            writes_unknown=True,
            alignment_layer=max(network.decoder_layers - 2, 0),
        )
    return Imported(settings, weights, (tokenizer, tokenizer))


def _is_m2m100(checkpoint: Checkpoint) -> bool:
    """NLLB has the same model_type, and another tokenizer."""
    return checkpoint.config["model_type"] == "m2m_100" and all(
        map(checkpoint.has, ("vocab.json", PIECES_FILE))
    )


def _read_tokenizer(checkpoint: Checkpoint, size: int) -> Tokenizer:
    """Newer `transformers` saves only tokenizer.json, whose ids are preferred wherever it is there."""
    is_described = checkpoint.has("tokenizer.json") and not _is_m2m100(checkpoint)
    with checkpoint.reading("tokenizer.json" if is_described else PIECES_FILE):
        model, ids, added = _described(checkpoint) if is_described else _as_published(checkpoint)
        pieces, unused = numbered_pieces(ids | added, size)
        # An exported M2M100 has the tags that fine-tuning added in its table.
        new_tags = tagged_languages({piece: ids[piece] for piece in ids if piece.startswith("__")})
        control = {*unused, *added.values(), *new_tags.values(), *(ids[piece] for piece in SPECIAL_PIECES)}
        return Tokenizer(model, pieces, ids["<unk>"], control)


def _described(checkpoint: Checkpoint) -> _Vocabulary:
    described = checkpoint.read_json("tokenizer.json")
    table, has_own = described["model"]["vocab"], checkpoint.has(PIECES_FILE)
    if text := [token["content"] for token in described["added_tokens"] if not token["special"]]:
        raise checkpoint.unsupported(f"a token added outside its SentencePiece model, {text[0]!r}")
    return _Vocabulary(
        checkpoint.read_bytes(PIECES_FILE) if has_own else from_tokenizer_json(described),
        table if isinstance(table, dict) else _numbered([piece for piece, _ in table]),
        {token["content"]: token["id"] for token in described["added_tokens"]},
    )


def _as_published(checkpoint: Checkpoint) -> _Vocabulary:
    model = checkpoint.read_bytes(PIECES_FILE)
    if _is_m2m100(checkpoint):
        ids, tags = checkpoint.read_json("vocab.json"), M2M100_TAGS
    else:  # fairseq's four special pieces take the place of SentencePiece's three
        processor = SentencePieceProcessor(model_proto=model)
        ids = _numbered([*SPECIAL_PIECES, *processor.id_to_piece(list(range(3, len(processor))))])
        tags = [*MBART50_TAGS, "<mask>"] if checkpoint.config["model_type"] == "mbart" else []
    added = checkpoint.read_json("added_tokens.json", optional=True)
    return _Vocabulary(model, ids, added | _numbered(tags, len(ids)))


def _numbered(pieces: list[str], first: int = 0) -> dict[str, int]:
    return {piece: index for index, piece in enumerate(pieces, first)}
