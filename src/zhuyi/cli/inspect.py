"""`zhuyi inspect`: write the page or a heatmap, print the numbers, or rank the heads that link two words."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

import zhuyi
from zhuyi.cli import console
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import write_atomically
from zhuyi.support.notices import notify

if TYPE_CHECKING:
    from zhuyi.inspection import Inspection

_DEFAULT_PAGE = Path("inspection.html")
_LINKS_SHOWN = 5


def inspect(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="One sentence.")],
    model: console.ModelOption = None,
    source: console.OptionalSource = None,
    target: console.OptionalTarget = None,
    translation: Annotated[
        str | None,
        typer.Option("--target", metavar="TEXT", help="Follow and score this translation instead."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            readable=False,
            help=f"A .html page, a .svg heatmap or a .json file. By default, {_DEFAULT_PAGE}.",
        ),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing output file.")] = False,
    as_json: console.JsonOption = False,
    tensors: Annotated[bool, typer.Option("--tensors", help="Put every tensor in the JSON.")] = False,
    head: Annotated[
        str | None,
        typer.Option(metavar="KIND:LAYER[:HEAD]", help="What a .svg shows, such as encoder:0:3 or cross:1."),
    ] = None,
    disable: Annotated[
        list[str] | None, typer.Option(metavar="KIND:LAYER:HEAD", help="Switch this head off. Repeatable.")
    ] = None,
    link: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[KIND:]WORD:WORD",
            help="Rank the heads by which one word attends to another, such as it:animal. Repeatable.",
        ),
    ] = None,
) -> None:
    """Follow a sentence through the model, and see its attention. KIND is encoder, decoder or cross."""
    path = output or (None if as_json or link else _DEFAULT_PAGE)
    suffix = path.suffix.lower() if path else ""
    if path and suffix not in (".html", ".htm", ".svg", ".json"):
        raise ZhuyiError(f"Cannot tell what to write to {path}. End its name with .html, .svg or .json.")
    if output and output.exists() and not overwrite:
        raise ZhuyiError(f"{output} exists. Add --overwrite to replace it, or name another with -o.")
    if (suffix == ".svg") != (head is not None):
        raise ZhuyiError("A heatmap needs a head and a file, as in: --head encoder:0:3 -o heatmap.svg")
    if tensors and not (as_json or suffix == ".json"):
        raise ZhuyiError("--tensors applies only to JSON. Add --json.")
    drawn = None if head is None else _parsed_head(head, "--head", whole_layer=True)
    pairs = [_parsed_link(console.as_typed(pair)) for pair in link or ()]
    found = zhuyi.inspect(
        console.as_typed(text),
        model=model,
        source=source,
        target=target,
        translation=translation and console.as_typed(translation),
        disabled_heads=[_parsed_head(each, "--disable") for each in disable or ()],
    )
    rankings = [{"from": pair[0], "to": pair[1], "heads": found.links(*pair)} for pair in pairs]

    def json_text() -> str:
        plain = found.to_dict(tensors=tensors) | ({"links": rankings} if rankings else {})
        return msgspec.json.encode(plain).decode()

    for message in found.notes:
        notify(f"Note: {message}")
    if path:
        if drawn:
            write_atomically(path, found.svg(*drawn))
        else:
            path = output or _unused(path, overwrite)
            write_atomically(path, json_text() + "\n" if suffix == ".json" else found.html())
        notify(f"Wrote {path}.")
    if as_json:
        print(json_text())
        return
    print(found.translation)
    if found.scored:
        print(f"Mean log-probability: {found.score:.4f}")
    for pair in pairs:
        _print_links(found, *pair)


def _unused(path: Path, overwrite: bool) -> Path:
    """The default name, numbered where an earlier page has it."""
    free, number = path, 1
    while free.exists() and not overwrite:
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free


def _parsed_head(argument: str, option: str, *, whole_layer: bool = False) -> tuple[Any, ...]:
    kind, *numbers = argument.split(":")
    if len(numbers) not in ((1, 2) if whole_layer else (2,)) or not all(map(str.isdecimal, numbers)):
        raise ZhuyiError(f"{option} takes KIND:LAYER:HEAD, such as cross:0:1, not {argument!r}.")
    return kind, *map(int, numbers)


def _parsed_link(argument: str) -> tuple[str, str, str]:
    """The word that attends, the word attended to, and the kind of attention."""
    match argument.split(":"):
        case [word, other] if word and other:
            return word, other, "encoder"
        case [kind, word, other] if word and other:
            return word, other, kind
    raise ZhuyiError(f"--link takes WORD:WORD or KIND:WORD:WORD, such as it:animal, not {argument!r}.")


def _print_links(found: "Inspection", word: str, other: str, kind: str) -> None:
    links = found.links(word, other, kind)
    mean = sum(link.weight for link in links) / len(links)
    print(f"\n{word} -> {other}: mean weight {mean:.3f} over {len(links)} heads")
    for link in links[:_LINKS_SHOWN]:
        remark = "  its strongest link" if link.strongest else ""
        print(f"  {f'{kind}:{link.layer}:{link.head}':<14}{link.weight:.3f}{remark}")
