"""From a Hugging Face checkpoint, on disk or on the hub, to a model folder."""

import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import write_model
from zhuyi.models.importers import marian, t5
from zhuyi.models.importers.checkpoint import CONFIG_FILE, WEIGHT_FILES, Checkpoint, Imported

# Part of the key of a local folder's converted copy: raise it with any change to what is imported.
IMPORTER_VERSION = 1

_ADAPTERS = {"marian": marian, "t5": t5}


def adapter_for(checkpoint: Checkpoint) -> ModuleType:
    kind = str(checkpoint.config.get("model_type", ""))
    if kind not in _ADAPTERS:
        what = (
            f"a model of type {kind!r}" if kind else f"of no known kind: its {CONFIG_FILE} has no model_type"
        )
        bert = "; a BERT can be the encoder of a new model, with zhuyi train --encoder" * (kind == "bert")
        raise ZhuyiError(
            f"{checkpoint.origin} is {what}. Zhuyi imports Marian (OPUS-MT) and T5 models only{bert}."
        )
    return _ADAPTERS[kind]


def gather_files(
    checkpoint: Checkpoint,
    obtain: Callable[[str], bool],
    reader: Callable[[Checkpoint], ModuleType] = adapter_for,
) -> str | None:
    """Ask `obtain` for each file that importing reads, the weights last. Returns what was lacking, if any."""
    adapter = reader(checkpoint)
    for choices in adapter.NEEDED_FILES:
        if not any(map(obtain, choices)):
            return " or ".join(choices)
    for name in (*adapter.OPTIONAL_FILES, "README.md"):
        obtain(name)
    weights = next(filter(obtain, WEIGHT_FILES), None)
    if weights is None:
        return "model.safetensors or pytorch_model.bin"
    return next(
        (name for name in checkpoint.shard_names(weights) if name != weights and not obtain(name)), None
    )


def convert(checkpoint: Checkpoint, destination: Path) -> None:
    imported: Imported = adapter_for(checkpoint).read(checkpoint)
    write_model(destination, *imported, _card(checkpoint))


def _card(checkpoint: Checkpoint) -> str:
    """The publisher's card goes with the weights: it holds their licence and their credits."""
    licence = re.search(r"^license:\s*(\S+)", checkpoint.card, re.MULTILINE)
    terms = f"Its licence is {licence[1]}." if licence else "Its publisher's licence applies."
    original = f"\n## The publisher's card\n\n{checkpoint.card}" if checkpoint.card else ""
    return (
        f"# {checkpoint.name}\n\nConverted from the Hugging Face checkpoint {checkpoint.origin}, "
        f"with its weights unchanged. {terms}\n{original}"
    )
