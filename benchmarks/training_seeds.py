"""BLEU after ten minutes on Multi30k, with the defaults, for each of three seeds.

python benchmarks/training_seeds.py
"""

import statistics
from functools import partial

from harness.multi30k import kept, parser, zhuyi_after

SECONDS, SEEDS = 600, (1, 2, 3)


def main() -> None:
    options = parser(__doc__).parse_args()
    results = [
        kept(options.work, f"Zhuyi, seed {seed}", partial(zhuyi_after, SECONDS, options, "--seed", seed))
        for seed in SEEDS
    ]
    print(f"| Measure | Seeds {', '.join(map(str, SEEDS))} | Mean |\n|---|---|---|")
    for name in results[0]:
        values = [result[name] for result in results]
        each = ", ".join(f"{value:.1f}" for value in values)
        print(f"| {name} | {each} | {statistics.fmean(values):.1f} |")


if __name__ == "__main__":
    main()
