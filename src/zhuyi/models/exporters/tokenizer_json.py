"""A tokenizer as the `tokenizers` library describes one, which can number SentencePiece's pieces freely."""

import base64
from collections.abc import Iterable, Mapping

from zhuyi.models.exporters.checkpoint import Json
from zhuyi.models.sentencepiece_file import parsed
from zhuyi.text.tokenizer import WORD_START, Tokenizer


def tokenizer_json(tokenizer: Tokenizer, special_ids: Iterable[int], end_id: int) -> Json:
    original = parsed(tokenizer.model)
    rules = base64.b64encode(original.normalizer_spec.precompiled_charsmap).decode()
    scores = {entry.piece: entry.score for entry in original.pieces}
    model = {
        "type": "Unigram",
        "unk_id": tokenizer.unknown_id,
        "vocab": [[piece, scores.get(piece, 0.0)] for piece in tokenizer.pieces],
    }
    if original.trainer_spec.model_type == original.trainer_spec.BPE:
        model = _byte_pair_model(tokenizer, scores)
    spaces = {"type": "Metaspace", "replacement": WORD_START, "prepend_scheme": "always", "split": True}
    has_bytes = original.trainer_spec.byte_fallback
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    last = tokenizer.pieces[end_id]
    sentence, end = {"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": last, "type_id": 0}}
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": tokenizer.pieces[index], "special": True, **plain}
            for index in sorted(special_ids)
        ],
        "normalizer": {"type": "Precompiled", "precompiled_charsmap": rules} if rules else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, spaces]},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [sentence, end],
            "pair": [sentence, end, {"Sequence": {"id": "B", "type_id": 0}}, end],
            "special_tokens": {last: {"id": last, "ids": [end_id], "tokens": [last]}},
        },
        "decoder": {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, spaces]}
        if has_bytes
        else spaces,
        "model": model | {"byte_fallback": has_bytes},
    }


def _byte_pair_model(tokenizer: Tokenizer, scores: Mapping[str, float]) -> Json:
    """SentencePiece joins any two pieces that spell a third, those of the best-scored third first."""
    ids = {piece: index for index, piece in enumerate(tokenizer.pieces)}
    merges = [
        [piece[:cut], piece[cut:]]
        for piece in sorted(filter(ids.__contains__, scores), key=lambda piece: -scores[piece])
        for cut in range(1, len(piece))
        if piece[:cut] in ids and piece[cut:] in ids
    ]
    unknown = tokenizer.pieces[tokenizer.unknown_id]
    return {"type": "BPE", "vocab": ids, "merges": merges, "unk_token": unknown, "fuse_unk": True}
