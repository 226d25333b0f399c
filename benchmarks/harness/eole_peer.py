"""Training and running Eole, from an environment of its own: benchmarks/harness/peers.txt tells how.

Eole has no time budget, so trial runs find its faster precision and its speed, and it is then given the steps
that fill the time. Neither those runs nor its vocabulary count against it.
"""

import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import sentencepiece
import torch

from zhuyi.training.optimisation.precision import uses_bfloat16

VOCABULARY = 4000
BATCH_TOKENS = 2000
DROPOUT = 0.1
PRECISIONS = ("fp32", "bf16") if uses_bfloat16(torch.device("cpu"), cpu_bfloat16=True) else ("fp32",)

_TRIAL_STEPS, _REPORT_STEPS = 40, 10
_TIMED_STEPS = 200
_LEAST_SHARE = 0.9  # of its time. It speeds up as it goes, and a run that ends sooner is made again, longer
_REPORT = re.compile(r"Step\s+\d+/.*bsz:\s*\d+/\s*(\d+)/.*/\s*(\d+) tok/s")


class Shape(NamedTuple):
    d_model: int
    d_ff: int
    encoder_layers: int
    decoder_layers: int

    def __str__(self) -> str:
        return f"{self.encoder_layers}+{self.decoder_layers} layers, {self.d_model}/{self.d_ff}"


class Timing(NamedTuple):
    seconds: float  # of the whole process
    step_seconds: float
    tokens_per_second: float  # of the target, without padding
    batch_tokens: float  # likewise


@dataclass
class Eole:
    python: Path
    folder: Path
    threads: int
    precision: str = "fp32"

    def prepare(self, source: Path, target: Path) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        sentencepiece.SentencePieceTrainer.train(
            input=[source, target],
            model_prefix=self.folder / "pieces",
            model_type="bpe",
            vocab_size=VOCABULARY,
            character_coverage=1,
            minloglevel=2,
        )
        self._pieces = sentencepiece.SentencePieceProcessor(str(self.folder / "pieces.model"))
        self._write("vocabulary", self._pieces.id_to_piece(list(range(3, VOCABULARY))))
        for name, file in (("source", source), ("target", target)):
            self._write(name, self._cut(file.read_text("utf-8").splitlines()))

    def train_for(self, seconds: float, shape: Shape, rate: float) -> Timing:
        speeds = {}
        for precision in PRECISIONS:
            self.precision = precision
            speeds[precision] = round(self.train(_TRIAL_STEPS, shape, rate).tokens_per_second)
        self.precision = max(speeds, key=speeds.__getitem__)
        print(f"Eole, {shape}, trains in {self.precision}. Tokens a second at first: {speeds}", flush=True)
        steps = _TIMED_STEPS
        timing = self.train(steps, shape, rate)
        while timing.seconds < _LEAST_SHARE * seconds:
            steps += round((seconds - timing.seconds) / timing.step_seconds)
            timing = self.train(steps, shape, rate)
        return timing

    def train(self, steps: int, shape: Shape, rate: float) -> Timing:
        shutil.rmtree(self.folder / "model", ignore_errors=True)
        started = time.perf_counter()
        log = self._run("train", self._settings(steps, shape, rate))
        seconds = time.perf_counter() - started
        reports = [(int(tokens), int(speed)) for tokens, speed in _REPORT.findall(log)]
        del reports[: min(5, max(1, len(reports) // 4))]  # these include reading the corpus, and warming up
        batch_tokens = sum(tokens for tokens, _ in reports) / len(reports)
        step_seconds = sum(tokens / speed for tokens, speed in reports) / len(reports)
        return Timing(seconds, step_seconds, batch_tokens / step_seconds, batch_tokens)

    def translate(self, texts: list[str]) -> list[str]:
        """With the model that was trained last."""
        self._write("input", self._cut(texts))
        files = {"model_path": "model", "src": "input", "output": "output"}
        search = {"beam_size": 4, "length_penalty": "avg", "max_length": 100, "batch_size": 64}
        self._run("predict", files | search | {"compute_dtype": "fp32", "self_attn_backend": "pytorch"})
        lines = (self.folder / "output").read_text("utf-8").splitlines()
        return [self._pieces.decode(line.split()) for line in lines]

    def _settings(self, steps: int, shape: Shape, rate: float) -> dict[str, object]:
        return {
            "seed": 1,
            "src_vocab": "vocabulary",
            "share_vocab": True,
            "src_vocab_size": VOCABULARY,
            "report_every": _REPORT_STEPS,
            "data": {"corpus": {"path_src": "source", "path_tgt": "target"}},
            "model": {
                "architecture": "transformer",
                "hidden_size": shape.d_model,
                "transformer_ff": shape.d_ff,
                "heads": 4,
                "encoder": {"layers": shape.encoder_layers},
                "decoder": {"layers": shape.decoder_layers},
                "share_embeddings": True,
                "share_decoder_embeddings": True,
                "embeddings": {
                    "word_vec_size": shape.d_model,
                    "position_encoding_type": "SinusoidalInterleaved",
                },
            },
            "training": {
                "model_path": "model",
                "train_steps": steps,
                "save_checkpoint_steps": steps,
                "compute_dtype": self.precision,
                "self_attn_backend": "pytorch",
                "log_attention_entropy": False,  # on by default, and costs time
                "num_workers": 0,
                "bucket_size": 16384,
                "batch_type": "tokens",
                "normalization": "tokens",
                "batch_size": BATCH_TOKENS,
                "param_init_method": "xavier_uniform",
                "param_init": 0,
                "optim": "adamw",
                "adam_beta2": 0.98,
                "weight_decay": 0.01,
                "max_grad_norm": 1,
                "learning_rate": rate,
                "decay_method": "cosine",
                "warmup_steps": min(300, steps // 5),
                "label_smoothing": 0.1,
                "dropout": [DROPOUT],
                "attention_dropout": [0],
            },
        }

    def _cut(self, texts: list[str]) -> list[str]:
        return [" ".join(pieces) for pieces in self._pieces.encode(texts, out_type=str)]

    def _write(self, name: str, lines: list[str]) -> None:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    def _run(self, command: str, settings: dict[str, object]) -> str:
        self._write(f"{command}.yaml", [json.dumps(settings)])  # JSON is YAML
        done = subprocess.run(
            [self.python.absolute(), "-m", "eole.bin.main", command, "--config", f"{command}.yaml"],
            cwd=self.folder,
            env=os.environ | {"OMP_NUM_THREADS": str(self.threads)},
            capture_output=True,
            text=True,
        )
        self._write(f"{command}.log", [log := done.stdout + done.stderr])
        if done.returncode:
            raise SystemExit(f"Eole failed:\n{log[-3000:]}")
        return log
