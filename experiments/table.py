"""The rows of the tables in docs/reference/experiments.md: python experiments/table.py

Each arm is shown at the learning rate whose first seed had the best validation BLEU.
"""

import json
from statistics import fmean

from arms import ARMS, STEPS
from costs import COSTS
from run import LENGTHS, read_results


def mean(seeds: list[dict], length: str, score: str) -> float:
    return fmean(seed[length][score] for seed in seeds)


def main() -> None:
    results = read_results()
    costs = json.loads(COSTS.read_text()) if COSTS.exists() else {}
    print("| Arm | Steps | Rate | Size | Each seed's BLEU | BLEU, loss by length | ms | MB | Rates tried |")
    for name in ARMS:
        for steps in sorted(
            {trial.steps for trial in results if trial.arm == name}, key=lambda n: n != STEPS
        ):
            own = {
                trial: found for trial, found in results.items() if (trial.arm, trial.steps) == (name, steps)
            }
            tried = {
                trial.rate: found["validation"]["bleu"] for trial, found in own.items() if trial.seed == 1
            }
            rate = max(tried, key=tried.__getitem__)
            seeds = [own[trial] for trial in sorted(own) if trial.rate == rate]
            means = [
                f"{mean(seeds, kind, 'bleu'):.1f}, {mean(seeds, kind, 'loss'):.2f}"
                for kind in LENGTHS
                if kind in seeds[0]
            ]
            each = ", ".join(
                f"{seed['short']['bleu']:.1f}{' (diverged)' * seed['diverged']}" for seed in seeds
            )
            cost = costs.get(name, {})
            cells = name, steps, rate, f"{seeds[0]['parameters'] / 1e6:.2f}M", each, "; ".join(means)
            print("|", " | ".join(map(str, [*cells, cost.get("ms", ""), cost.get("mb", ""), tried])), "|")


if __name__ == "__main__":
    main()
