"""`zhuyi models`: list, describe, install, remove and export models."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from zhuyi.cli import console
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import notify

app = typer.Typer(help="List, describe, install, remove and export models.", no_args_is_help=True)

_Model = Annotated[str, typer.Argument(help=console.MODEL_HELP)]


@app.command("list")
def list_models(as_json: console.JsonOption = False) -> None:
    """List the built-in model and the installed ones."""
    from zhuyi.models.store.catalogue import installed_models
    from zhuyi.models.store.description import describe, listing
    from zhuyi.models.store.lookup import BUILTIN_NAME, find_model

    models = [find_model(BUILTIN_NAME), *installed_models()]
    print(
        json.dumps([describe(model) for model in models], ensure_ascii=False) if as_json else listing(models)
    )


@app.command()
def info(model: _Model = "builtin", as_json: console.JsonOption = False) -> None:
    """Show a model's languages, licence, size and settings. Downloads nothing."""
    from zhuyi.models.store.description import describe, summary
    from zhuyi.models.store.lookup import find_model

    found = find_model(model, download=False)
    print(json.dumps(describe(found), ensure_ascii=False) if as_json else summary(found))


@app.command()
def pull(
    model: Annotated[
        str | None,
        typer.Argument(help="A pair such as en-zh, a Hugging Face id, or a folder that holds a model."),
    ] = None,
    source: console.OptionalSource = None,
    target: console.OptionalTarget = None,
    name: Annotated[
        str | None, typer.Option(help="What to call a model that is installed from a folder.")
    ] = None,
) -> None:
    """Install a model, or OPUS-MT's for a pair of languages. HF_ENDPOINT names a mirror to download from."""
    from zhuyi.models.folder import ModelFolder, holds_model
    from zhuyi.models.store import catalogue, description, installer, lookup, opus_mt
    from zhuyi.text.languages import parse_language

    read, written = (None if text is None else parse_language(text) for text in (source, target))
    folder = Path(model or "").expanduser()
    if model and (holds_model(folder) or lookup.is_checkpoint(folder)):
        pulled = [installer.install_from_folder(folder, name, (read, written))]
    elif name is not None:
        raise (
            lookup.no_such_model(model) if model else ZhuyiError("--name needs a model's folder to install.")
        )
    elif not model:
        if read is None or written is None:
            raise ZhuyiError("Say what to pull: a pair such as en-zh, both --from and --to, or a model's id.")
        pulled = opus_mt.install_pair(read, written)
    elif pair := opus_mt.parse_pair(model):
        if read or written:
            raise ZhuyiError(f"Give the languages once: either {model}, or --from and --to.")
        pulled = opus_mt.install_pair(*pair)
    elif lookup.is_hub_id(model):
        pulled = [installer.install_from_hub(model, (read, written))]
    elif installed := catalogue.find_installed(model):
        pulled = [ModelFolder(installed)]
    elif re.fullmatch(r"opus-mt-[\w-]+", model):
        pulled = [installer.install_from_hub(f"{opus_mt.PUBLISHER}/{model}", (read, written))]
    else:
        raise lookup.no_such_model(model)
    print(description.listing(pulled))
    for each in pulled:
        if licence := description.licence(each):
            print(f"Licence of {each.settings.name}: {licence}.")


@app.command()
def remove(names: Annotated[list[str], typer.Argument(help="Names from `zhuyi models list`.")]) -> None:
    """Delete installed models."""
    from zhuyi.models.store.installer import remove_installed

    remove_installed(names)


@app.command()
def export(
    model: _Model,
    library: Annotated[str, typer.Option("--format", help="ctranslate2 or huggingface.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The new folder.")],
    precision: Annotated[
        str | None, typer.Option(help="For ctranslate2: int8 (default), float16 or float32.")
    ] = None,
) -> None:
    """Write a model so that CTranslate2 or transformers can load it without Zhuyi."""
    from zhuyi.models.exporters.export import export_model
    from zhuyi.models.store.lookup import find_model

    export_model(find_model(model), output, library, precision)
    notify(f"Wrote {output}. Its README.md shows how to run it.")
