"""How much of a short --time is used beside a busy process, and what is learned in it.

python benchmarks/training_budget.py
"""

import json
import subprocess
import sys

from harness.multi30k import lines, parser, train_zhuyi


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--runs", type=int, default=20)
    arguments.add_argument("--seconds", type=float, default=35)
    arguments.add_argument("--busy", type=int, default=1, help="how many busy processes to start")
    options = arguments.parse_args()
    folder = options.work / "zhuyi-budget"
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(options.busy)]
    print("| Run | Share of the budget | Steps | Validation BLEU |\n|---|---|---|---|")
    try:
        for run in range(1, options.runs + 1):
            seconds = train_zhuyi(options, folder, "--time", f"{options.seconds}s")["seconds"]
            events = map(json.loads, lines(folder / "metrics.jsonl"))
            *_, last = (event for event in events if event["event"] == "validation")
            print(
                f"| {run} | {seconds / options.seconds:.0%} | {last['step']} | {last['bleu']:.1f} |",
                flush=True,
            )
    finally:
        for process in busy:
            process.kill()


if __name__ == "__main__":
    main()
