"""Which trials are run, the most telling first."""

from arms import ARMS, Trial

_OTHER_NETWORKS = ("lstm", "attention only", "lstm, no attention", "gru", "no residual")
_CLOSE = ("lstm", "learned", "concatenated", "one head", "words", "words, vectors")

TRIALS = [
    *(Trial("baseline", seed) for seed in (1, 2, 3)),
    # A fair try at the learning rate, which is then chosen on the validation pairs.
    *(Trial(arm, rate=rate) for rate in (2, 0.5) for arm in ("baseline", *_OTHER_NETWORKS)),
    *(Trial(arm) for arm in ARMS),
    Trial("dot, d_k 96", rate=0.5),
    Trial("baseline", rate=4),
    *(Trial("baseline", seed, rate=2) for seed in (2, 3)),
    # The time of the baseline's 700 steps, by costs.json.
    Trial("lstm", steps=800),
    Trial("lstm, no attention", steps=950),
    Trial("attention only", rate=0.5, steps=1100),
    # Where the first seed's result was close.
    *(Trial(arm, 2) for arm in (*_CLOSE, "rotary", "rms norm", "batch norm", "post-norm", "group norm")),
    *(Trial(arm, 3) for arm in _CLOSE),
]
