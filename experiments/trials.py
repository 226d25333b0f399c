"""Which trials are run, the most telling first."""

from arms import ARMS, Trial

_OTHER_NETWORKS = ("lstm", "gru", "lstm, no attention", "attention only", "no residual", "post-norm")

TRIALS = [
    *(Trial(arm) for arm in ARMS),
    *(Trial("baseline", seed) for seed in (2, 3)),
    # A fair try at the learning rate, which is then chosen on the validation pairs.
    *(Trial(arm, rate=2) for arm in ("baseline", *_OTHER_NETWORKS)),
    *(Trial(arm, rate=0.5) for arm in ("baseline", "no residual")),
]
