"""What model.json records. docs/reference/model-folder.md describes each field.

A saved folder must open in every later release: a new field needs a default that means "as before",
and any other change needs a new FORMAT with a migration.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from zhuyi.config import Architecture, Decoding, Settings
from zhuyi.errors import ZhuyiError
from zhuyi.text.languages import Language, parse_language

FORMAT = 1


class TokenizerFiles(Settings, frozen=True, kw_only=True):
    kind: Literal["sentencepiece", "wordpiece"] = "sentencepiece"
    model: str = "tokenizer.spm"
    vocabulary: str = "vocabulary.json"  # a list of the pieces, by id
    unknown_id: int
    end_id: int
    control_ids: tuple[int, ...]  # the end, padding, language tags: whatever is no text

    def __post_init__(self) -> None:
        for name in ("model", "vocabulary"):
            self._require("a plain file name", bool(re.fullmatch(r"\w[\w.-]*", getattr(self, name))), name)


class Direction(Settings, frozen=True, kw_only=True):
    """One way that a model translates. `zh-Hans` is a model that knows that script alone; `zh`, both."""

    sources: tuple[str, ...]
    target: str
    prefix_ids: tuple[int, ...] = ()  # put before the source: a language tag, or T5's task prefix
    target_prefix_ids: tuple[int, ...] = ()  # the decoder is made to write these first: the target's tag
    longest_source: int = 128  # in tokens; training saw few longer ones, so those are split
    length_ratio: float = 1.0  # target tokens per source token
    # The tokens that training ever had it write: a hexadecimal number, whose bit i is token i. Empty: any.
    written: str = ""

    def __post_init__(self) -> None:
        self._require("a hexadecimal number", bool(re.fullmatch("[0-9a-f]*", self.written)), "written")
        self._require("a list of languages", bool(self.sources), "sources")
        self._require_positive("longest_source", "length_ratio")

    def writing(self, ids: Iterable[int]) -> "Direction":
        return self.updated({"written": f"{sum(1 << index for index in set(ids)):x}"})

    @property
    def written_ids(self) -> list[int]:
        return [index for index, bit in enumerate(f"{int(self.written or '0', 16):b}"[::-1]) if bit == "1"]

    @property
    def name(self) -> str:
        return f"{self.source_languages[0].code}-{self.target_language.code}"

    @property
    def source_languages(self) -> list[Language]:
        return [parse_language(tag) for tag in self.sources]

    @property
    def target_language(self) -> Language:
        return parse_language(self.target)


class LanguageTag(Settings, frozen=True, kw_only=True, omit_defaults=True):
    """What one language adds to the prefixes of every direction that reads it, or that writes it."""

    language: str
    prefix_ids: tuple[int, ...] = ()
    target_prefix_ids: tuple[int, ...] = ()


class Markers(Settings, frozen=True, kw_only=True):
    """Pieces that the model was taught to obey, when they stand between the tokens of a source."""

    tags: tuple[tuple[str, str], ...]  # round some words; it writes them round those words' translation
    term: tuple[str, str, str]  # before a term, between it and its required translation, and after that
    match: str  # after the source, and before the translation of a similar sentence

    @property
    def pieces(self) -> tuple[str, ...]:
        return *(piece for tag in self.tags for piece in tag), *self.term, self.match


class ModelSettings(Settings, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    origin: str = ""  # the checkpoint that it was imported or fine-tuned from
    licence: str = ""  # of that checkpoint, as Hugging Face spells it
    architecture: Architecture
    source: TokenizerFiles
    target: TokenizerFiles
    start_id: int  # the decoder's first input
    directions: tuple[Direction, ...]
    # A multilingual model also translates from each of these into each of those.
    source_tags: tuple[LanguageTag, ...] = ()
    target_tags: tuple[LanguageTag, ...] = ()
    default_target: str = ""  # the code of the language to write when none is asked for
    normalisation: Literal["nfc"] = "nfc"  # zhuyi.text.normalise, before the tokenizer's own rules
    placeholders: tuple[str, ...] = ()  # strings that the model was taught to copy
    markers: Markers | None = None
    # Whether it writes the unknown token for letters that it lacks, as T5 does for the Ö of Ölpreis.
    # Forbidden that, it would write some other word.
    writes_unknown: bool = False
    # The cross-attention that best says which source word a target word came from.
    alignment_layer: int = -1
    alignment_heads: tuple[int, ...] = ()  # averaged; empty: all
    decoding: Decoding = Decoding()

    def __post_init__(self) -> None:
        network, source, target = self.architecture, self.source, self.target
        self._require("a list of at least one", bool(self.directions) or self.is_multilingual, "directions")
        layers = max(1, network.attention_shape("cross")[0])
        self._require("a decoder layer", -layers <= self.alignment_layer < layers, "alignment_layer")
        heads_exist = set(self.alignment_heads) <= set(range(network.heads))
        self._require("heads of the model", heads_exist, "alignment_heads")
        self._require("in the vocabulary", 0 <= self.start_id < network.target_vocab_size, "start_id")
        for written in (int(direction.written, 16) for direction in self.directions if direction.written):
            if written.bit_length() > network.target_vocab_size or not written >> target.end_id & 1:
                raise ZhuyiError(
                    "A direction's `written` must hold the end token, and only ids of the vocabulary."
                )
        writers = self._writers
        if any(len(each.target_prefix_ids) != self.forced_length for each in writers):
            raise ZhuyiError("Every `target_prefix_ids` of a model must have the same length.")
        prefixes = [index for each in (*writers, *self.source_tags) for index in each.prefix_ids]
        forced = [index for each in writers for index in each.target_prefix_ids]
        for name, side, others, size in (
            ("source", source, prefixes, network.source_vocab_size),
            ("target", target, forced, network.target_vocab_size),
        ):
            ids = [side.unknown_id, side.end_id, *side.control_ids, *others]
            self._require(f"numbered from 0 to {size - 1}", 0 <= min(ids) <= max(ids) < size, name)

    @property
    def is_multilingual(self) -> bool:
        return bool(self.source_tags and self.target_tags)

    @property
    def is_non_commercial(self) -> bool:
        return "-nc-" in self.licence.lower()

    @property
    def _writers(self) -> tuple[Direction | LanguageTag, ...]:
        return *self.directions, *self.target_tags

    @property
    def forced_length(self) -> int:
        """How many tokens the decoder is given before it writes any of its own."""
        return len(self._writers[0].target_prefix_ids)

    @property
    def reserved_pieces(self) -> tuple[str, ...]:
        """Those that stand for no text of their own."""
        return self.placeholders + (self.markers.pieces if self.markers else ())

    @property
    def records_written(self) -> bool:
        return not self.is_multilingual and all(direction.written for direction in self.directions)

    def way_of(self, source: Sequence[int]) -> int | None:
        """The number of the direction that an encoder's input asks for."""
        prefixes = enumerate(direction.prefix_ids for direction in self.directions)
        return next((way for way, prefix in prefixes if tuple(source[: len(prefix)]) == prefix), None)

    @property
    def suppressed_ids(self) -> list[int]:
        """Tokens that the decoder may never write."""
        allowed = {self.target.end_id, *[self.target.unknown_id] * self.writes_unknown}
        return sorted({self.target.unknown_id, *self.target.control_ids} - allowed)
