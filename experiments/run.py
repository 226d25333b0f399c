"""Train and score every trial that results.jsonl lacks: python experiments/run.py MULTI30K_FOLDER

Each trial takes one core, so start it once for every core. Stopped, it goes on where it was.
"""

import argparse
import json
import re
import shutil
from pathlib import Path

import torch
from arms import ARMS, BASELINE, LONGEST, Trial
from filelock import FileLock, Timeout
from trials import TRIALS

import zhuyi
from zhuyi.config import Decoding
from zhuyi.engines.protocol import Request, length_limit
from zhuyi.engines.torch_engine import TorchEngine
from zhuyi.evaluation.scores import corpus_scores
from zhuyi.models.folder import ModelFolder
from zhuyi.models.shapes import parameter_count
from zhuyi.text.normalise import normalise
from zhuyi.training.results.checkpoint import CHECKPOINT_FILE

RESULTS = Path(__file__).with_name("results.jsonl")
LANGUAGES = {"source": "en", "target": "de"}
# The test pairs, by the longer side's length in the baseline's subwords. Training saw only the first kind.
LENGTHS = {"short": (1, LONGEST), "longer": (LONGEST + 1, 26), "longest": (27, 1000)}

Pairs = list[tuple[str, str]]


def read_results() -> dict[Trial, dict]:
    lines = RESULTS.read_text("utf-8").splitlines() if RESULTS.exists() else []
    return {Trial(*(result[key] for key in Trial._fields)): result for result in map(json.loads, lines)}


def read_aligned(prefix: Path) -> Pairs:
    sides = (prefix.with_suffix(f".{code}").read_text("utf-8").splitlines() for code in LANGUAGES.values())
    return [(normalise(source), normalise(target)) for source, target in zip(*sides, strict=True)]


def prepare(data: Path, work: Path) -> None:
    """The pairs of each length, by the baseline's vocabulary; and word vectors."""
    from gensim.models import Word2Vec

    model = zhuyi.train(
        data / "train", **LANGUAGES, output=work / "ruler", valid=data / "val", steps=1,
        settings=BASELINE, overwrite=True, threads=1, monitor=lambda event: None,
    )  # fmt: skip
    tokenizer = ModelFolder(model).source_tokenizer
    for name in ("train", "val", "test2016"):
        pairs = read_aligned(data / name)
        lengths = [max(map(len, tokenizer.encode_many(pair))) for pair in pairs]
        for kind, (least, most) in LENGTHS.items():
            chosen = [pair for pair, length in zip(pairs, lengths, strict=True) if least <= length <= most]
            for side, code in enumerate(LANGUAGES.values()):
                text = "".join(f"{pair[side]}\n" for pair in chosen)
                (work / f"{name}-{kind}.{code}").write_text(text, "utf-8")
    for side, code in enumerate(LANGUAGES.values()):
        sentences = [re.findall(r"\w+|\S", pair[side]) for pair in read_aligned(data / "train")]
        vectors = Word2Vec(sentences, vector_size=96, sg=1, min_count=2, epochs=10, workers=1, seed=1)
        vectors.wv.save_word2vec_format(work / f"{code}.vec")


def measure(model: ModelFolder, pairs: Pairs) -> dict[str, float]:
    """The network alone, with a beam of 4: the translator would split the long sentences."""
    engine, (direction,) = TorchEngine.open(model, "float32", "cpu", 1), model.settings.directions
    english, german = zip(*pairs, strict=True)
    end = model.settings.source.end_id
    sources = [[*direction.prefix_ids, *ids, end] for ids in model.source_tokenizer.encode_many(english)]
    requests = [Request(source, length_limit(len(source), direction)) for source in sources]
    outputs = [model.target_tokenizer.decode(best.tokens) for best, *_ in engine.decode(requests, Decoding())]
    log_probs = engine.score(sources, model.target_tokenizer.encode_many(german))
    scores = corpus_scores(outputs, german, direction.target_language)
    return {
        "pairs": len(pairs),
        "bleu": round(scores.bleu, 2),
        # For each word rather than each token, so that vocabularies can be compared.
        "loss": round(-sum(map(sum, log_probs)) / sum(len(text.split()) for text in german), 4),
        "length": round(sum(map(len, outputs)) / sum(map(len, german)), 3),
    }


def run(trial: Trial, data: Path, work: Path, folder: Path) -> dict:
    arm = ARMS[trial.arm]
    reads_all = arm.sees_long_pairs or arm.settings["max_length"] == LONGEST
    rate = {"learning_rate": arm.settings["learning_rate"] * trial.rate}
    events = []
    result = zhuyi.train(
        data / "train" if reads_all else work / "train-short",
        **LANGUAGES,
        output=folder,
        valid=data / "val" if reads_all else work / "val-short",
        steps=trial.steps,
        seed=trial.seed,
        settings=arm.settings | rate | {"validate_every": trial.steps, "length_penalty": 1},
        vectors={code: work / f"{code}.vec" for code in LANGUAGES.values()} if arm.vectors else None,
        encoder=arm.encoder,
        resume=(folder / CHECKPOINT_FILE).exists(),
        device="cpu",
        threads=1,
        monitor=lambda event: events.append(str(event)),
    )
    model = ModelFolder(folder)
    tests_length = arm.settings.keys() ^ BASELINE.keys() <= {"positions", "position_mode"}
    kinds = (
        LENGTHS if tests_length and reads_all and arm.settings["heads"] == BASELINE["heads"] else ["short"]
    )
    return {
        **trial._asdict(),
        "parameters": parameter_count(model.settings.architecture),
        "diverged": any("blew up" in event for event in events),
        "validation": {"bleu": round(result.validation.bleu, 2), "loss": round(result.validation.loss, 4)},
        **{kind: measure(model, read_aligned(work / f"test2016-{kind}")) for kind in kinds},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train, val and test2016, each as .en and .de")
    parser.add_argument("--work", type=Path, default=Path("experiments-work"), help="for runs under way")
    options = parser.parse_args()
    work = options.work
    torch.set_num_threads(1)
    with FileLock(work / "lock"):
        if not (work / "de.vec").exists():
            prepare(options.data, work)
    for trial in TRIALS:
        folder = work / "-".join(map(str, trial)).replace(",", "").replace(" ", "-")
        try:
            with FileLock(f"{folder}.lock", timeout=0):
                if trial not in read_results():
                    line = json.dumps(run(trial, options.data, work, folder))
                    with RESULTS.open("a", encoding="utf-8") as file:
                        print(line, file=file)
                    print(line, flush=True)
                    shutil.rmtree(folder)
        except Timeout:
            continue  # another process has it


if __name__ == "__main__":
    main()
