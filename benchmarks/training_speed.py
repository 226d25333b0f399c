"""Target tokens a second beside Eole, optimiser included: the same shape, vocabulary size, batch and dropout.

    python benchmarks/training_speed.py

The trainers take turns, and each one's median counts. Neither's first steps are timed. On a processor with
bfloat16, which Zhuyi then uses by default, both run in both precisions, and Eole's faster one is the measure.
"""

import statistics
from collections import defaultdict
from itertools import product

from harness.eole_peer import DROPOUT, PRECISIONS, VOCABULARY, Eole, Shape
from harness.multi30k import parser, train_zhuyi

SHAPE = Shape(160, 448, 3, 2)
STEPS = 300


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--rounds", type=int, default=3)
    options = arguments.parse_args()
    eole = Eole(options.peers, options.work / "eole", options.threads)
    eole.prepare(options.data / "train.en", options.data / "train.de")
    speeds = defaultdict(list)
    for _, precision in product(range(options.rounds), PRECISIONS):
        eole.precision = precision
        timing = eole.train(STEPS, SHAPE, 1e-3)
        speeds[f"Eole, {precision}"].append(timing.tokens_per_second)
        # Eole's batch size counts padding, and Zhuyi's does not.
        same = {"vocab_size": VOCABULARY, "dropout": DROPOUT, "batch_tokens": round(timing.batch_tokens)}
        settings = SHAPE._asdict() | same | {"heads": 4, "validate_every": STEPS}
        settings["cpu_bfloat16"] = str(precision == "bf16").lower()
        sets = [f"--set={key}={value}" for key, value in settings.items()]
        result = train_zhuyi(options, options.work / "zhuyi-speed", "--steps", STEPS, *sets)
        speeds[f"Zhuyi, {precision}"].append(result["tokens_per_second"])
    peer = max(statistics.median(speeds[f"Eole, {precision}"]) for precision in PRECISIONS)
    print(f"| {SHAPE} | Median | Rounds | Times Eole's |\n|---|---|---|---|")
    for name, each in speeds.items():
        median, rounds = statistics.median(each), ", ".join(f"{speed:.0f}" for speed in each)
        print(f"| {name} | {median:,.0f} | {rounds} | {median / peer:.2f} |")


if __name__ == "__main__":
    main()
