"""What `zhuyi models pull` was asked for: a pair of languages, a model on the hub, or a folder."""

import re
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder, holds_model
from zhuyi.models.store.catalogue import find_installed
from zhuyi.models.store.installer import install_local, pull_model
from zhuyi.models.store.lookup import is_checkpoint, is_hub_id, no_such_model
from zhuyi.models.store.opus_mt import PUBLISHER, pull_pair
from zhuyi.text.languages import Language, find_language


def pull_request(
    model: str | None, source: Language | None, target: Language | None, name: str | None
) -> list[ModelFolder]:
    folder = Path(model).expanduser() if model else None
    if folder and (holds_model(folder) or is_checkpoint(folder)):
        return [install_local(folder, name, (source, target))]
    if name is not None:
        raise (
            no_such_model(model)
            if folder and model
            else ZhuyiError("--name needs a model's folder to install.")
        )
    if not model:
        if source is None or target is None:
            raise ZhuyiError("Say what to pull: a pair such as en-zh, both --from and --to, or a model's id.")
        return pull_pair(source, target)
    if pair := parse_pair(model):
        if source or target:
            raise ZhuyiError(f"Give the languages once: either {model}, or --from and --to.")
        return pull_pair(*pair)
    if is_hub_id(model):
        return [pull_model(model, (source, target))]
    if installed := find_installed(model):
        return [ModelFolder(installed)]
    if re.fullmatch(r"opus-mt-[\w-]+", model):
        return [pull_model(f"{PUBLISHER}/{model}", (source, target))]
    raise no_such_model(model)


def parse_pair(text: str) -> tuple[Language, Language] | None:
    """`en-zh`, `zh-TW-en`, `English-German`. A tag has hyphens of its own, so each hyphen is tried."""
    parts = text.split("-")
    cuts = sorted(range(1, len(parts)), key=lambda cut: not parts[cut].islower())  # en-GB-de: GB is a region
    for cut in cuts:
        source, target = find_language("-".join(parts[:cut])), find_language("-".join(parts[cut:]))
        if source and target:
            return source, target
    return None
