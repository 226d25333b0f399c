"""Learning a vocabulary, of subwords or of whole words. Either can spell any text."""

import io
import logging
import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import regex
import sentencepiece
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from zhuyi import __version__
from zhuyi.errors import ZhuyiError, require_extra
from zhuyi.models.sentencepiece_file import unigram_model
from zhuyi.models.settings import Markers
from zhuyi.support.caches import built_once, digest, writable_cache
from zhuyi.text.chinese import HAN
from zhuyi.text.tokenizer import WORD_START, Tokenizer

UNKNOWN_ID, START_ID, END_ID = 0, 1, 2
FIRST_TAG_ID = 3

# Private-use characters. Training teaches the model to copy them, and translation puts them in the place
# of what must not change: addresses, code, long numbers.
PLACEHOLDERS = tuple(chr(0xE000 + index) for index in range(8))
MARKERS = Markers(
    tags=tuple((chr(0xE010 + index), chr(0xE011 + index)) for index in range(0, 8, 2)),
    term=("\ue020", "\ue021", "\ue022"),
    match="\ue023",
)

_BYTES = 256
# With the space before it: a run of Chinese, a word, or one other character. Digits stay apart.
_WORD = regex.compile(r"(?V1) ?(?:\p{Han}+|(?:[[\p{L}\p{M}]--\p{Han}]|(?<=\p{L})['’](?=\p{L}))+|[^ ])")
_COST_OF_A_PIECE = 1000  # beside which any word's -log p is small


def alphabet(texts: Sequence[str]) -> tuple[int, float]:
    """How many characters deserve a piece each, and their share of the text. Bytes spell the rest."""
    counts = Counter("".join(texts))
    # A character seen once teaches nothing, but a small corpus has too many such to leave them out.
    least = 2 if counts.total() > 200_000 else 1
    kept = [count for count in counts.values() if count >= least]
    return len(kept), max(0.98, sum(kept) / counts.total())


def _check_room(size: int, characters: int, tags: Sequence[str], reserved: Sequence[str]) -> None:
    needed = FIRST_TAG_ID + len(tags) + len(reserved) + _BYTES + characters + 2
    if size < needed:
        raise ZhuyiError(
            f"vocab_size = {size} is too small: this text's {characters} characters, the bytes and the "
            f"special tokens need {needed}. Set it higher, or leave it out."
        )


def _tokenizer(model: bytes, tags: Sequence[str]) -> Tokenizer:
    processor = SentencePieceProcessor(model_proto=model)
    pieces = processor.id_to_piece(list(range(len(processor))))
    return Tokenizer(model, pieces, UNKNOWN_ID, range(FIRST_TAG_ID + len(tags)))


def learn_vocabulary(
    texts: Sequence[str], size: int, tags: Sequence[str], threads: int, reserved: Sequence[str] = PLACEHOLDERS
) -> Tokenizer:
    """Byte-pair encoding with up to `size` pieces; a small corpus gives fewer. `tags` are control tokens."""

    def build(folder: Path) -> None:
        model = _byte_pair_model(texts, size, tags, threads, reserved)
        (folder / digest(model)).write_bytes(model)  # named so that damage shows

    name = digest("\n".join(texts).encode(), size, tags, reserved, __version__, sentencepiece.__version__)
    for rebuild in (False, True):
        for file in built_once(writable_cache("vocabularies") / name, build, rebuild=rebuild).iterdir():
            if digest(model := file.read_bytes()) == file.name:
                return _tokenizer(model, tags)
    raise ZhuyiError("The vocabulary was damaged as it was written. Check the disk, or move ZHUYI_HOME.")


def _byte_pair_model(
    texts: Sequence[str], size: int, tags: Sequence[str], threads: int, reserved: Sequence[str]
) -> bytes:
    characters, coverage = alphabet(texts)
    _check_room(size, characters, tags, reserved)
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=coverage,
        byte_fallback=True,
        normalization_rule_name="identity",  # the default turns ，！？ into ASCII, for good
        split_digits=True,  # so that any number can be copied, a digit at a time
        unk_id=UNKNOWN_ID,
        bos_id=START_ID,
        eos_id=END_ID,
        control_symbols=list(tags),
        user_defined_symbols=list(reserved),
        max_sentence_length=1 << 20,
        num_threads=threads,
        minloglevel=2,
    )
    return model.getvalue()


def learn_words(
    texts: Sequence[str], size: int, tags: Sequence[str], reserved: Sequence[str] = PLACEHOLDERS
) -> Tokenizer:
    """The commonest words that occur twice, whole. A rarer one is spelled from words and letters.

    It is stored as a SentencePiece model that takes the fewest pieces, and among those the likeliest. That
    also cuts Chinese into the words found here, so translating needs no segmenter.
    """
    characters, _ = alphabet(texts)
    _check_room(size, characters, tags, reserved)
    letters = Counter("".join(texts).replace(" ", WORD_START)).most_common(characters)
    counts = {**dict.fromkeys([*reserved, WORD_START], 1), **dict(letters)}
    special = ["<unk>", "<s>", "</s>", *tags, *(f"<0x{byte:02X}>" for byte in range(_BYTES))]
    for word, count in Counter(word for text in texts for word in _words(text)).most_common():
        if count < 2 or len(special) + len(counts) >= size:
            break
        counts.setdefault(word, count)
    pieces = [(piece, 0.0) for piece in special]
    pieces += [(piece, math.log(count) - _COST_OF_A_PIECE) for piece, count in counts.items()]
    control_ids = set(range(FIRST_TAG_ID + len(tags)))
    return _tokenizer(unigram_model(pieces, UNKNOWN_ID, control_ids, byte_fallback=True), tags)


def _words(text: str) -> Iterator[str]:
    for found in _WORD.findall(f" {text}"):
        run = found.lstrip(" ")
        first, *rest = _segmenter()(run) if HAN.match(run) else [run]
        # Chinese has no spaces, so a word at the start of a sentence is the same word as anywhere else.
        yield from (WORD_START + first if found != run and not HAN.match(run) else first, *rest)


@cache
def _segmenter() -> Callable[[str], list[str]]:
    require_extra("train", "jieba", "A vocabulary of Chinese words")
    with warnings.catch_warnings(action="ignore"):  # of its old syntax
        import jieba
    jieba.setLogLevel(logging.ERROR)
    segmenter = jieba.Tokenizer()
    segmenter.tmp_dir = writable_cache("jieba")  # by default it trusts a file in the shared /tmp
    cut: Callable[[str], list[str]] = segmenter.lcut
    return cut
