"""What a step of each network costs, on one idle core: python experiments/costs.py

Time is the median of interleaved rounds. Memory is what the forward pass keeps for the backward one.
"""

import json
import random
import statistics
import time
from pathlib import Path

import torch
from arms import ARMS, BASELINE

from zhuyi.corpus.batches import Example
from zhuyi.models.folder import ModelFolder
from zhuyi.models.store.lookup import BUILTIN
from zhuyi.nn.variants.kinds import build_network
from zhuyi.training.budget import Budget
from zhuyi.training.optimisation.learner import Learner
from zhuyi.training.optimisation.objective import batch_loss
from zhuyi.training.planning.rules import choose_preset
from zhuyi.training.ranks import Ranks

COSTS = Path(__file__).with_name("costs.json")
ROUNDS = 15
SPECIAL_IDS = ModelFolder(BUILTIN).settings


def usual_batch() -> list[Example]:
    dice, vocabulary = random.Random(0), range(3, BASELINE["vocab_size"])
    return [Example(*(dice.choices(vocabulary, k=dice.randint(12, 17)) for _ in "st")) for _ in range(62)]


def learner_for(settings: dict[str, object]) -> Learner:
    architecture, recipe = choose_preset(None, settings, Budget(steps=1), 1, 1e6, 100)
    sizes = dict.fromkeys(("source_vocab_size", "target_vocab_size"), recipe.vocab_size)
    network = build_network(architecture.updated(sizes))
    return Learner(network, SPECIAL_IDS, recipe, Ranks(torch.device("cpu")), {})


def kept_megabytes(learner: Learner, batch: list[Example]) -> float:
    storages = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        batch_loss(learner.network, SPECIAL_IDS, batch, 0.1)
    return sum(storage.nbytes() for storage in storages.values()) / 1e6


def main() -> None:
    torch.set_num_threads(1)
    batch = usual_batch()
    same_tokens = {
        name: arm for name, arm in ARMS.items() if arm.settings["max_length"] == BASELINE["max_length"]
    }
    learners = {name: learner_for(arm.settings) for name, arm in same_tokens.items()}
    seconds = {name: [] for name in learners}
    for _ in range(ROUNDS):
        for name, learner in learners.items():
            started = time.perf_counter()
            learner.update([batch], 1e-3)
            seconds[name].append(time.perf_counter() - started)
    costs = {
        name: {
            "ms": round(1000 * statistics.median(seconds[name])),
            "mb": round(kept_megabytes(learner, batch)),
        }
        for name, learner in learners.items()
    }
    COSTS.write_text(json.dumps(costs, indent=1) + "\n")


if __name__ == "__main__":
    main()
