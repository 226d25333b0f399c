"""BLEU after ten minutes beside Eole, and how soon Zhuyi has Eole's BLEU. It takes over an hour.

    python benchmarks/training_race.py

Zhuyi has its defaults. Eole has the whole time for each of several sizes and learning rates, and the one
that is best on the validation pairs counts.
"""

from functools import partial

from harness.eole_peer import Eole, Shape
from harness.multi30k import Result, bleu_scores, kept, parser, zhuyi_after

TRIES = [
    (Shape(128, 384, 2, 2), 3e-3),
    (Shape(96, 256, 2, 2), 5e-3),
    (Shape(96, 256, 2, 2), 8e-3),
    (Shape(160, 448, 3, 2), 2e-3),
]
SHARES_OF_THE_TIME = (1 / 5, 1 / 3)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=600)
    arguments.add_argument("--tries", type=int, default=len(TRIES), help="how many of Eole's settings")
    options = arguments.parse_args()
    eole, results = Eole(options.peers, options.work / "eole", options.threads), {}

    def eole_after(shape: Shape, rate: float) -> Result:
        eole.prepare(options.data / "train.en", options.data / "train.de")
        timing = eole.train_for(options.seconds, shape, rate)
        return timing._asdict() | bleu_scores(eole.translate, options.data)

    for shape, rate in TRIES[: options.tries]:
        name = f"Eole for {options.seconds:g} s, {shape}, rate {rate:g}"
        results[name] = kept(options.work, name, partial(eole_after, shape, rate))
    best = max(results, key=lambda name: results[name]["val"])
    for share in (1, *SHARES_OF_THE_TIME):
        seconds = round(share * options.seconds)
        name = f"Zhuyi, --time {seconds}s"
        results[name] = kept(options.work, name, partial(zhuyi_after, seconds, options))
        if share < 1 and results[name]["test2016"] >= results[best]["test2016"]:
            break
    print("| Run | Seconds | Target tokens/s | Validation BLEU | test2016 BLEU |\n|---|---|---|---|---|")
    for name, result in results.items():
        print(
            f"| {name}{' (its best)' * (name == best)} | {result['seconds']:.0f} "
            f"| {result['tokens_per_second']:,.0f} | {result['val']:.1f} | {result['test2016']:.1f} |"
        )


if __name__ == "__main__":
    main()
