"""What is compared. Each arm is the baseline with a few settings changed."""

from typing import NamedTuple

STEPS = 700
LONGEST = 20  # subwords on each side of a "short" pair

BASELINE = {
    "d_model": 96,
    "d_ff": 256,
    "heads": 4,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "vocab_size": 2000,
    "max_length": LONGEST,
    "batch_tokens": 1000,
    "learning_rate": 0.008,
    "warmup_steps": 60,
    "dropout": 0,
    # Plain Muon from random weights: counting in the corpus would do part of the work under study.
    "first_weights": "random",
    "optimizer": "muon",
    "muon_momentum": 0.95,
    "weight_decay": 0.1,
    "softmax_samples": 0,
    "output_bias": False,
    # They are there for real users' text, and would only add noise here.
    "typing_variation": 0,
    "placeholder_rate": 0,
}
_OF_TRANSFORMERS = ("d_ff", "heads", "encoder_layers", "decoder_layers")
_PLAIN = {key: value for key, value in BASELINE.items() if key not in _OF_TRANSFORMERS}
_RNN = _PLAIN | {"kind": "rnn", "d_model": 144, "encoder_layers": 1, "decoder_layers": 1}
# Arms that cut text another way are given the baseline's pairs in a file, and no limit.
_OWN_TOKENS = BASELINE | {"max_length": 200}
_WORDS = _OWN_TOKENS | {"tokens": "words", "vocab_size": 3000}
_BERT = {key: value for key, value in _OWN_TOKENS.items() if key != "encoder_layers"}


class Arm(NamedTuple):
    settings: dict[str, object]
    vectors: bool = False  # Word2Vec, trained with gensim on the training text
    encoder: str | None = None
    sees_long_pairs: bool = False


def _changed(**changes: object) -> Arm:
    return Arm(BASELINE | changes)


ARMS = {
    "baseline": Arm(BASELINE),
    "concatenated": _changed(position_mode="concat"),
    **{name: _changed(positions=name) for name in ("learned", "rotary", "relative")},
    "no positions": _changed(positions="none"),
    "trained on all lengths": Arm(_OWN_TOKENS, sees_long_pairs=True),
    # d_v stays as it is, so that only the scores differ.
    **{
        f"{score}, d_k {d_k}": _changed(score=score, d_k=d_k, d_v=24)
        for d_k in (6, 96)
        for score in ("scaled_dot", "dot", "additive")
    },
    "dot, d_k 24": _changed(score="dot"),
    "additive, d_k 24": _changed(score="additive"),
    "one head": _changed(heads=1),
    "no residual": _changed(residual=False),
    **{f"{norm} norm": _changed(norm=norm) for norm in ("rms", "group", "instance", "batch")},
    "post-norm": _changed(norm_position="post"),
    "lstm": Arm(_RNN | {"cell": "lstm"}),
    "gru": Arm(_RNN | {"cell": "gru"}),
    "lstm, no attention": Arm(_RNN | {"cell": "lstm", "attention": False}),
    "attention only": Arm(_PLAIN | {"kind": "attention_only", "d_model": 192}),
    "words": Arm(_WORDS),
    "words, vectors": Arm(_WORDS, vectors=True),
    "words, frozen vectors": Arm(_WORDS | {"freeze_embeddings": True}, vectors=True),
    # As many pieces for each language as the decoder under BERT has.
    "4,000 subwords": Arm(_OWN_TOKENS | {"vocab_size": 4000}),
    "frozen bert": Arm(_BERT, encoder="google-bert/bert-base-uncased"),
}


class Trial(NamedTuple):
    arm: str
    seed: int = 1
    rate: float = 1  # times the baseline's learning rate
    steps: int = STEPS
