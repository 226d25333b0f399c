"""Which trials are run, the most telling first."""

from arms import ARMS, Trial

_OTHER_NETWORKS = ("lstm", "attention only", "lstm, no attention", "gru", "no residual")
_CLOSE = ("learned", "concatenated", "one head", "words", "words, vectors")

TRIALS = [
    *(Trial("baseline", seed) for seed in (1, 2, 3)),
    # A fair try at the learning rate, which is then chosen on the validation pairs.
    *(Trial(arm, rate=rate) for rate in (2, 0.5) for arm in ("baseline", *_OTHER_NETWORKS)),
    *(Trial(arm) for arm in ARMS),
    Trial("post-norm", rate=2),
    Trial("dot, d_k 96", rate=0.5),
    Trial("no residual", rate=0.25),
    *(Trial(arm, 2) for arm in _CLOSE),
]
