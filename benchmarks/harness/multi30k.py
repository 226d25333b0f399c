"""What the training benchmarks share: their options, and Zhuyi's real command on Multi30k English-German."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import sacrebleu

import zhuyi
from harness.corpora import MULTI30K
from harness.processes import ZHUYI
from zhuyi.support.hardware import thread_count

Result = dict[str, float]


def parser(description: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument(
        "data",
        type=Path,
        nargs="?",
        default=MULTI30K,
        help="holds train, val and test2016, each as .en and .de",
    )
    options.add_argument("--peers", type=Path, default=Path("peers/bin/python"), help="see harness/peers.txt")
    options.add_argument("--work", type=Path, default=Path("benchmarks-work"), help="for models and results")
    options.add_argument("--threads", type=int, default=thread_count())
    return options


def lines(file: Path) -> list[str]:
    return file.read_text("utf-8").splitlines()


def bleu_scores(translate: Callable[[list[str]], list[str]], data: Path) -> Result:
    return {
        name: sacrebleu.corpus_bleu(translate(lines(data / f"{name}.en")), [lines(data / f"{name}.de")]).score
        for name in ("val", "test2016")
    }


def train_zhuyi(options: argparse.Namespace, folder: Path, *arguments: object) -> Result:
    """With an empty cache, so that cleaning the corpus and learning a vocabulary count."""
    data = options.data
    command = [*ZHUYI, "train", data / "train", "--valid", data / "val", "--from", "en", "--to", "de"]
    command += ["-o", folder, "--overwrite", "--threads", options.threads, "--device", "cpu", *arguments]
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        subprocess.run(list(map(str, command)), env=os.environ | {"ZHUYI_HOME": home}, check=True)
        seconds = time.perf_counter() - started
    events = map(json.loads, lines(folder / "metrics.jsonl"))
    reports = [event for event in events if event["event"] == "progress"]
    return {"seconds": seconds, "tokens_per_second": _warm_speed(reports)}


def _warm_speed(reports: list[Result]) -> float:
    """Without the slow first step. Each report has the mean speed since the start."""
    first, last = reports[0], reports[-1]
    before, whole = (report["step"] / report["tokens_per_second"] for report in (first, last))
    return (last["step"] - first["step"]) / (whole - before)


def zhuyi_after(seconds: float, options: argparse.Namespace, *arguments: object) -> Result:
    folder = options.work / f"zhuyi-{seconds:g}s"
    timing = train_zhuyi(options, folder, "--time", f"{seconds}s", *arguments)
    return timing | bleu_scores(zhuyi.load(folder, threads=options.threads).translate, options.data)


def kept(work: Path, name: str, measure: Callable[[], Result]) -> Result:
    """Results are saved as they come, so that a stopped benchmark goes on where it was."""
    work.mkdir(parents=True, exist_ok=True)
    file = work / "results.json"
    results = json.loads(file.read_text("utf-8")) if file.exists() else {}
    if name not in results:
        results[name] = measure()
        file.write_text(json.dumps(results, indent=1), "utf-8")
    return results[name]
