"""The rows of the tables in docs/reference/experiments.md: python experiments/table.py

An arm has a row for each number of steps and learning rate. Its rate is chosen by the validation BLEU.
"""

import json
from collections import defaultdict
from statistics import fmean

from costs import COSTS
from run import LENGTHS, read_results


def mean(seeds: list[dict], length: str, score: str) -> float:
    return fmean(seed[length][score] for seed in seeds)


def main() -> None:
    costs = json.loads(COSTS.read_text()) if COSTS.exists() else {}
    rows = defaultdict(list)
    for trial, found in sorted(read_results().items()):
        rows[trial.arm, trial.steps, trial.rate].append(found)
    print("| Arm | Steps | Rate | Size | Validation | Each seed's BLEU | BLEU, loss by length | ms | MB |")
    for (name, steps, rate), seeds in sorted(rows.items()):
        means = "; ".join(
            f"{mean(seeds, kind, 'bleu'):.1f}, {mean(seeds, kind, 'loss'):.2f}"
            for kind in LENGTHS
            if kind in seeds[0]
        )
        each = ", ".join(f"{seed['short']['bleu']:.1f}{' (diverged)' * seed['diverged']}" for seed in seeds)
        size, validation = f"{seeds[0]['parameters'] / 1e6:.2f}M", f"{mean(seeds, 'validation', 'bleu'):.1f}"
        cost = [costs.get(name, {}).get(unit, "") for unit in ("ms", "mb")]
        print("|", " | ".join(map(str, [name, steps, rate, size, validation, each, means, *cost])), "|")


if __name__ == "__main__":
    main()
