"""Which file of one folder is the translation of which in another."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path, PurePath

from zhuyi.documents.formats.structured import UNSUPPORTED
from zhuyi.documents.formats.table import EXTENSIONS
from zhuyi.text.languages import Language, find_language

# As in guide.zh-cn.html, messages_zh_CN.properties, values-zh-rCN, zh-Hans.lproj and 手册（中文）.docx.
_TAG = re.compile(
    r"(?i)(?<![^\W_])([^\W\d_]{2,8})(?:[-_+](?:han[st]|latn|cyrl))?(?:[-_+]r?(?:cn|tw|hk|sg|us|gb|br|pt|de|fr|es))?"
    r"(?![^\W_])"
)
_SEPARATORS = re.compile(r"[-_.+ ()（）]+")


def documents_in(folder: Path) -> list[Path]:
    """Those that have no reader are listed too, so that the user hears of them."""
    return sorted(
        path
        for path in folder.rglob("*")
        if (path.suffix.lower() in EXTENSIONS or UNSUPPORTED.get(path.suffix.lower(), "").startswith("Save"))
        and not any(
            part.startswith((".", "~$")) or part == "node_modules" for part in path.relative_to(folder).parts
        )
        and path.is_file()
    )


def pair_files(
    folders: tuple[Path, Path], languages: tuple[Language, Language]
) -> tuple[list[tuple[Path, Path]], list[Path]]:
    """The pairs, and the files that are left. One folder may be inside the other, or may be the other."""
    sides = [
        {path: path.relative_to(folder) for path in documents_in(folder) if not _is_in(path, other, folder)}
        for folder, other in (folders, folders[::-1])
    ]
    if folders[0].samefile(folders[1]):
        sides = _parted(sides[0], languages)
    pairs: list[tuple[Path, Path]] = []
    likenesses: tuple[Callable[[PurePath, Language], Hashable], ...] = (
        lambda name, _: name,
        lambda name, language: (_without(language, name), name.suffix.lower()),
        lambda name, language: _without(language, name),
    )
    for likeness in likenesses:
        alike: defaultdict[Hashable, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for side, (names, language) in enumerate(zip(sides, languages, strict=True)):
            for path, name in names.items():
                alike[likeness(name, language)][side].append(path)
        for ours, theirs in alike.values():
            if len(ours) == len(theirs) == 1:
                pairs.append((ours[0], theirs[0]))
                del sides[0][ours[0]], sides[1][theirs[0]]
    return sorted(pairs), [*sides[0], *sides[1]]


def _is_in(path: Path, other: Path, own: Path) -> bool:
    """Whether it belongs to the other folder, as site/zh/a.md does when the sources are in site."""
    inner, outer = other.resolve(), own.resolve()
    return outer in inner.parents and (outer / path.relative_to(own)).is_relative_to(inner)


def _parted(names: dict[Path, Path], languages: tuple[Language, Language]) -> list[dict[Path, Path]]:
    """By the language that each name holds. Those with none go to the side that has no others."""
    sides = [
        {path: name for path, name in names.items() if _without(language, name) != _without(None, name)}
        for language in languages
    ]
    unmarked = {path: name for path, name in names.items() if path not in sides[0] and path not in sides[1]}
    return [side or unmarked for side in sides] if any(sides) else [unmarked, {}]


def _without(language: Language | None, name: PurePath) -> tuple[str, ...]:
    """The words of a path, less its extension and any that name the language."""

    def unless_language(found: re.Match[str]) -> str:
        named = find_language(found[0]) or find_language(found[1])
        if not named or not language or named.code != language.code:
            return found[0]
        return "" if named.usual_script == language.usual_script or not named.script else found[0]

    bare = _TAG.sub(unless_language, name.with_suffix("").as_posix()).casefold()
    parts = (_SEPARATORS.sub(" ", part).strip() for part in bare.split("/"))
    return tuple(filter(None, parts))
