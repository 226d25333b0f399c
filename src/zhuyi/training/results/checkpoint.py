"""All that a run needs to go on, in one safetensors file, so that one rename saves it whole."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from zhuyi.errors import ZhuyiError
from zhuyi.support.files import write_atomically
from zhuyi.training.state import BOTH, Plan, State

FORMAT = 2
CHECKPOINT_FILE = Path("training", "checkpoint.safetensors")


class Checkpoint(NamedTuple):
    plan: Plan
    state: State
    tensors: dict[str, Tensor]


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    on_cpu = {name: tensor.cpu().contiguous() for name, tensor in checkpoint.tensors.items()}
    record = msgspec.json.encode({"format": FORMAT, "plan": checkpoint.plan, "state": checkpoint.state})
    write_atomically(folder / CHECKPOINT_FILE, save(on_cpu, metadata={"run": record.decode()}))


def read_checkpoint(folder: Path) -> Checkpoint:
    path = folder / CHECKPOINT_FILE
    if not path.is_file():
        raise ZhuyiError(
            f"There is no run to resume: {path} does not exist. Leave out --resume, "
            "or go on from a model's weights with --init."
        )
    try:
        with safe_open(path, framework="pt") as file:
            record = msgspec.json.decode(file.metadata()["run"])
            if record["format"] > FORMAT:
                raise ZhuyiError(f"{path} is from a newer Zhuyi. Upgrade Zhuyi to resume it.")
            record = _from_format_1(record) if record["format"] == 1 else record
            names = file.keys()
            # Copies, so that nothing keeps the file mapped when it is next replaced.
            tensors = {name: file.get_tensor(name).clone() for name in names}
        return Checkpoint(
            msgspec.convert(record["plan"], Plan), msgspec.convert(record["state"], State), tensors
        )
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ZhuyiError(
            f"{path} is damaged: {error}. Go on from the saved weights with --init {folder} and a new -o."
        ) from None


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """It had the plan and the state in one table, and the choices under the names of their options."""
    typed = record["choices"]

    def named_after(option: str) -> dict[str, str]:
        return {key.partition(" ")[2] or BOTH: typed[key] for key in typed if key.split()[0] == option}

    choices = {name: typed.get(f"--{name}") for name in ("preset", "init", "encoder", "teacher")} | {
        "source": typed["--from"],
        "target": typed["--to"],
        "seed": record["seed"] if "--seed" in typed else None,
        "weights": [float(weight) for weight in typed.get("--weights", "").split(",") if weight],
        "vectors": named_after("--vectors"),
        "settings": named_after("--set"),
        "both_ways": "--both-ways" in typed,
    }
    return {"plan": record | {"choices": choices}, "state": record}
