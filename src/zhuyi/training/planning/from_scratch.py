"""The model that a run starts from, unless it starts from a whole other model."""

import random
from itertools import chain
from typing import NamedTuple

import numpy as np

from zhuyi.config import Decoding, Recipe
from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters.ctranslate2_format import MAX_POSITIONS
from zhuyi.models.importers.bert import PretrainedEncoder
from zhuyi.models.settings import Direction, ModelSettings, TokenizerFiles
from zhuyi.models.store.encoders import load_encoder
from zhuyi.text.tokenizer import WORD_START, Tokenizer
from zhuyi.training.budget import Budget
from zhuyi.training.data import vocabulary
from zhuyi.training.data.examples import oriented
from zhuyi.training.data.joining import LONGEST_JOINED
from zhuyi.training.data.loading import Data
from zhuyi.training.options import ModelOptions, Options
from zhuyi.training.overrides import Overrides, overridden
from zhuyi.training.planning.conflicts import check_effect
from zhuyi.training.planning.rules import Preset, choose_preset, default_budget
from zhuyi.training.planning.word_vectors import given_rows
from zhuyi.training.state import BOTH, GivenRows, Model

_LENGTH_SAMPLE = 20_000
_USUAL_WORDS = 30_000  # at most; a small corpus has fewer that occur twice


class Design(NamedTuple):
    model: Model
    directions: tuple[Direction, ...]  # those to train
    recipe: Recipe
    budget: Budget


def design_from_scratch(options: Options, data: Data, flops: float, threads: int) -> Design:
    asked, tokens = options.model, data.epoch_tokens
    bert = None if asked.encoder is None else load_encoder(asked.encoder)
    budget = options.budget or default_budget(tokens)
    characters, _ = vocabulary.alphabet(data.texts(1 if bert else None))
    overrides = _implied(asked, data, bert) | asked.overrides
    architecture, recipe = choose_preset(
        asked.preset, overrides, budget, flops, tokens, characters, student=asked.teacher is not None
    )
    check_effect(architecture, asked.overrides)
    if recipe.marker_rate and not architecture.share_embeddings:
        raise ZhuyiError("marker_rate needs one vocabulary and one table for both languages. Set it to 0.")
    tokenizers, source_files, target_files = _tokenizers(data, Preset(architecture, recipe), bert, threads)
    rows, widths = _word_vectors(asked, data, tokenizers, architecture.share_embeddings)
    sizes = {"source_vocab_size": len(tokenizers[0]), "target_vocab_size": len(tokenizers[1])}
    architecture = architecture.updated(sizes | widths)
    # With two directions, a tag before the source says which language to write.
    prefixes = [(vocabulary.FIRST_TAG_ID + way,) if data.ways == 2 else () for way in range(data.ways)]
    if bert:
        prefixes = [(bert.first_id,)]
    directions = tuple(measured(data, way, prefix, tokenizers, recipe) for way, prefix in enumerate(prefixes))
    placeholders = vocabulary.PLACEHOLDERS if recipe.placeholder_rate and not bert else ()
    markers = vocabulary.MARKERS if recipe.marker_rate else None
    if tokenizers[0] is tokenizers[1] and len(data.sample) == len(data.training):
        always = [
            vocabulary.END_ID,
            *tokenizers[1].piece_ids([WORD_START, *placeholders, *chain(*markers.tags if markers else ())]),
        ]
        directions = tuple(
            direction.writing(chain(always, *tokenizers[1].encode_many(data.texts(1 - way), threads)))
            for way, direction in enumerate(directions)
        )
    settings = ModelSettings(
        name=options.name,
        origin=bert.name if bert else "",
        architecture=architecture,
        source=source_files,
        target=target_files,
        start_id=vocabulary.START_ID,
        directions=directions,
        placeholders=placeholders,
        markers=markers,
        # In a deep decoder the layer before the last aligns best (Garg et al., 2019).
        alignment_layer=-2 if architecture.attention_shape("cross")[0] >= 4 else -1,
        decoding=overridden(Decoding(), asked.overrides),
    )
    return Design(Model(settings, tokenizers, bert.weights if bert else {}, rows), directions, recipe, budget)


def _implied(asked: ModelOptions, data: Data, bert: PretrainedEncoder | None) -> Overrides:
    """The settings that follow from the options. The user's own win over them."""
    implied: Overrides = {}
    if asked.overrides.get("tokens") == "words":
        implied |= {"vocab_size": _USUAL_WORDS, "share_embeddings": data.ways == 2 or BOTH in asked.vectors}
    if asked.vectors or bert:
        implied["first_weights"] = "random"
    if asked.has_vectors_by_side:
        implied["share_embeddings"] = False
    if bert:
        is_frozen = overridden(Recipe(freeze_encoder=True), asked.overrides).freeze_encoder
        implied |= {
            "encoder": bert.architecture.updated({"dropout": 0}) if is_frozen else bert.architecture,
            "encoder_layers": bert.architecture.encoder_layers,
            "share_embeddings": False,
            "freeze_encoder": True,
            "weights_dtype": "float32",  # so that it stays the very BERT
        }
    return implied


def _tokenizers(
    data: Data, preset: Preset, bert: PretrainedEncoder | None, threads: int
) -> tuple[tuple[Tokenizer, Tokenizer], TokenizerFiles, TokenizerFiles]:
    """One for both languages; but BERT brings its own, and two languages share few whole words."""
    tags = [f"<2{data.target}>", f"<2{data.source}>"] if data.ways == 2 else []
    size, by_words = preset.recipe.vocab_size, preset.recipe.tokens == "words"
    reserved = vocabulary.PLACEHOLDERS + (vocabulary.MARKERS.pieces if preset.recipe.marker_rate else ())

    def learned(side: int | None) -> Tokenizer:
        if not by_words:
            return vocabulary.learn_vocabulary(data.texts(side), size, tags, threads, reserved)
        for language in data.languages(0) if side is None else [data.languages(0)[side]]:
            if not language.spaced and language.code != "zh":
                raise ZhuyiError(f"Zhuyi cannot find the words in {language.name}. Leave out tokens = words.")
        return vocabulary.learn_words(data.texts(side), size, tags, reserved)

    control_ids = tuple(range(vocabulary.FIRST_TAG_ID + len(tags)))
    files = TokenizerFiles(
        unknown_id=vocabulary.UNKNOWN_ID, end_id=vocabulary.END_ID, control_ids=control_ids
    )
    if bert:
        return (bert.tokenizer, learned(1)), bert.files, files
    if by_words and not (preset.architecture.share_embeddings or data.ways == 2):
        own_files = files.updated({"model": "source.spm", "vocabulary": "source_vocabulary.json"})
        return (learned(0), learned(1)), own_files, files
    joint = learned(None)
    return (joint, joint), files, files


def _word_vectors(
    asked: ModelOptions, data: Data, tokenizers: tuple[Tokenizer, Tokenizer], is_shared: bool
) -> tuple[dict[str, GivenRows], dict[str, int]]:
    """The rows that they give to each table, and the settings for the tables' widths."""
    if is_shared and asked.has_vectors_by_side:
        raise ZhuyiError("Vectors for one side need a table for each. Leave out share_embeddings = true.")
    rows, widths = {}, {}
    for side, (name, table) in enumerate((("source", "source_embedding"), ("target", "embedding"))):
        table = "embedding.weight" if is_shared else f"{table}.weight"
        if path := asked.vectors.get(name) or asked.vectors.get(BOTH):
            if table not in rows:
                texts, whose = (data.texts(), "whole") if is_shared else (data.texts(side), name)
                rows[table] = given_rows(path, tokenizers[side], texts, whose)
            setting = f"{name}_embedding_width"
            if setting in asked.overrides:
                raise ZhuyiError(f"{setting} is that of the vectors in {path}. Leave the setting out.")
            widths[setting] = rows[table].values.shape[1]
    return rows, widths


def measured(
    data: Data, way: int, prefix_ids: tuple[int, ...], tokenizers: tuple[Tokenizer, Tokenizer], recipe: Recipe
) -> Direction:
    """A direction with the sentence lengths that training will see."""
    sample = random.Random(0).sample(data.sample, min(len(data.sample), _LENGTH_SAMPLE))
    sides = zip(*(oriented(pair, way) for pair in sample), strict=True)
    source_lengths, target_lengths = (
        list(map(len, tokenizer.encode_many(side))) for tokenizer, side in zip(tokenizers, sides, strict=True)
    )
    # Beyond this length the model has seen too few sentences to trust, and tends to drop clauses.
    longest = max(
        16, int(np.percentile(source_lengths, 99.5)) + 1, LONGEST_JOINED * bool(recipe.joining_rate)
    )
    source, target = data.languages(way)
    return Direction(
        sources=(str(source),),
        target=str(target),
        prefix_ids=prefix_ids,
        longest_source=min(longest, recipe.max_length, MAX_POSITIONS // 3),
        length_ratio=round(sum(target_lengths) / sum(source_lengths), 3),
    )
