"""The families of translation models that can be imported. Each is one importer, and a row here."""

from pathlib import Path
from types import ModuleType

from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import write_model
from zhuyi.models.importers import fairseq, marian, t5
from zhuyi.models.importers.checkpoint import CONFIG_FILE, Checkpoint, Files, Imported
from zhuyi.models.settings import ModelSettings
from zhuyi.support.notices import warn

# Part of the key of a local folder's converted copy: raise it with any change to what is imported.
IMPORTER_VERSION = 2

# By config.json's model_type. Each has NAME, FILES and `read`.
FAMILIES = {"marian": marian, "m2m_100": fairseq, "mbart": fairseq, "t5": t5}


def _family(checkpoint: Checkpoint) -> ModuleType:
    kind = str(checkpoint.config.get("model_type", ""))
    if kind in FAMILIES:
        return FAMILIES[kind]
    what = f"a model of type {kind!r}" if kind else f"of no known kind: its {CONFIG_FILE} has no model_type"
    names = ", ".join(dict.fromkeys(family.NAME for family in FAMILIES.values()))
    bert = "; a BERT can be the encoder of a new model, with zhuyi train --encoder" * (kind == "bert")
    raise ZhuyiError(f"{checkpoint.origin} is {what}. Zhuyi imports only these: {names}{bert}.")


def files_of(checkpoint: Checkpoint) -> Files:
    files: Files = _family(checkpoint).FILES
    return files


def convert(checkpoint: Checkpoint, destination: Path) -> None:
    """Write the model folder `destination`."""
    if check := files_of(checkpoint).check:
        check(checkpoint)
    imported: Imported = _family(checkpoint).read(checkpoint)
    write_model(destination, *imported, _card(checkpoint, imported.settings))
    if imported.settings.is_non_commercial:
        warn(
            f"{checkpoint.origin} is for non-commercial use only: its licence is {imported.settings.licence}."
        )


def _card(checkpoint: Checkpoint, settings: ModelSettings) -> str:
    """The publisher's card goes with the weights: it holds their licence and their credits."""
    terms = f"Its licence is {settings.licence}." if settings.licence else "Its publisher's licence applies."
    original = f"\n## The publisher's card\n\n{checkpoint.card}" if checkpoint.card else ""
    return (
        f"# {checkpoint.name}\n\nConverted from the Hugging Face checkpoint {checkpoint.origin}, "
        f"with its weights unchanged. {terms}\n{original}"
    )
