"""Learning one subword vocabulary for both languages."""

import io
import random
from collections import Counter
from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from zhuyi.errors import ZhuyiError
from zhuyi.text.tokenizer import Tokenizer

UNKNOWN_ID, START_ID, END_ID = 0, 1, 2
FIRST_TAG_ID = 3

# Private-use characters. Training teaches the model to copy them, and translation puts them in the place
# of what must not change: addresses, code, long numbers.
PLACEHOLDERS = tuple(chr(0xE000 + index) for index in range(8))

_SAMPLE_CHARACTERS = 20_000_000
_BYTES = 256


def sample_texts(texts: Sequence[str]) -> Sequence[str]:
    """As many of `texts` as a vocabulary needs; more would only take longer."""
    share = _SAMPLE_CHARACTERS / sum(map(len, texts))
    return texts if share >= 1 else random.Random(0).sample(texts, round(len(texts) * share))


def alphabet(texts: Sequence[str]) -> tuple[int, float]:
    """How many characters deserve a piece each, and their share of the text. Bytes spell the rest."""
    counts = Counter("".join(texts))
    # A character seen once teaches nothing, but a small corpus has too many such to leave them out.
    least = 2 if counts.total() > 200_000 else 1
    kept = [count for count in counts.values() if count >= least]
    return len(kept), max(0.98, sum(kept) / counts.total())


def learn_vocabulary(texts: Sequence[str], size: int, tags: Sequence[str], threads: int) -> Tokenizer:
    """Byte-pair encoding with up to `size` pieces; a small corpus gives fewer. `tags` are control tokens."""
    characters, coverage = alphabet(texts)
    needed = FIRST_TAG_ID + len(tags) + len(PLACEHOLDERS) + _BYTES + characters + 2
    if size < needed:
        raise ZhuyiError(
            f"vocab_size = {size} is too small: this text's {characters} characters, the bytes and the "
            f"special tokens need {needed}. Set it higher, or leave it out."
        )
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
        user_defined_symbols=list(PLACEHOLDERS),
        max_sentence_length=1 << 20,
        num_threads=threads,
        minloglevel=2,
    )
    processor = SentencePieceProcessor(model_proto=model.getvalue())
    pieces = processor.id_to_piece(list(range(len(processor))))
    return Tokenizer(model.getvalue(), pieces, UNKNOWN_ID, range(FIRST_TAG_ID + len(tags)))
