"""Xcode's string catalogues. One file has every language, and the target's missing texts are added to it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from zhuyi.documents.formats.messages.entries import Key, Message, line_finder, translation
from zhuyi.documents.formats.messages.grammar.dialects import APPLE, Syntax, with_printf
from zhuyi.documents.formats.messages.grammar.plurals import once_changed, target_forms
from zhuyi.documents.formats.messages.json import parse_json
from zhuyi.documents.segments.draft import Draft, Writer, names_language
from zhuyi.documents.segments.passages import Passage, outcome_of
from zhuyi.documents.segments.pieces import Edit, Piece, spell, splice
from zhuyi.documents.segments.spacing import newline_of
from zhuyi.errors import ZhuyiError
from zhuyi.text.encoding import decode

Tree = dict[str, Any]

_NAME = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*+")(\s*:\s*)')
_DECODER = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits[:20]))
_FOR_REVIEW = "needs_review"
_OTHER_NAMES = {"zh-Hans": ("zh-CN", "zh"), "zh-Hant": ("zh-TW",)}


class _Member(NamedTuple):
    start: int
    value_start: int
    end: int
    value: Any


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    parse_json(source.text, draft.name)
    try:
        edits = list(_edits(source.text, draft))
    except (AttributeError, KeyError, TypeError) as error:
        raise ZhuyiError(
            f"{draft.name} is not laid out as a string catalogue is. Save it again from Xcode, or if it is "
            "other JSON, name it .json."
        ) from error
    return draft.writer(source, splice(source.text, edits), "utf-8")


def _edits(text: str, draft: Draft) -> Iterator[Edit]:
    top = _members(text, 0)
    language, entries = top["sourceLanguage"].value, _members(text, top["strings"].value_start)
    sources = {
        key: entry.value.get("localizations", {}).get(language) or {"stringUnit": {"value": key}}
        for key, entry in entries.items()
        if key.strip() and entry.value.get("shouldTranslate") is not False
    }
    draft.settle_direction([each for tree in sources.values() for each in _texts(tree)])
    if not sources:
        return
    present = {tag for entry in entries.values() for tag in entry.value.get("localizations", {})}
    tag, line_at, layout = _target_tag(language, present, draft), line_finder(text), _Layout(text)
    for key, tree in sources.items():
        entry = entries[key]
        old = entry.value.get("localizations", {}).get(tag, {})
        new = _Filler(draft, line_at(entry.start)).fill((key,), tree, old, APPLE)
        if new == old:
            continue
        if holder := _members(text, entry.value_start).get("localizations"):
            edit = layout.with_member(holder, tag, new, depth=4)
        else:
            edit = layout.with_member(entry, "localizations", {tag: new}, depth=3)
        yield once_changed(edit, text, draft)


def _members(text: str, position: int) -> dict[str, _Member]:
    """Those of the object that starts at `position`."""
    members = {}
    while found := _NAME.match(text, position):
        value, position = _DECODER.raw_decode(text, found.end())
        members[_DECODER.decode(found[1])] = _Member(found.start(1), found.end(), position, value)
    return members


def _target_tag(language: str, present: set[str], draft: Draft) -> str:
    source, target = draft.translator.source, draft.translator.target
    if target is None:
        raise ZhuyiError(f"{draft.name} needs the name of the language to add. Give it with --to.")
    usual = f"zh-{target.usual_script}" if target.code == "zh" else str(target)
    tag = next(
        (each for each in (usual, *_OTHER_NAMES.get(usual, ())) if each in present | {language}), usual
    )
    if tag == language:
        raise ZhuyiError(f"{draft.name} is written in {language} already. Name another language with --to.")
    if source and not names_language(language, source):
        draft.warn("language", f"the file says that its source is {language}, not {source}")
    return tag


def _texts(tree: Tree) -> Iterator[str]:
    """All that someone has written in a localisation, or in a part of one."""
    for name, part in tree.items():
        if name in ("stringUnit", "stringSet"):
            yield from filter(None, [part.get("value", ""), *part.get("values", [])])
        elif isinstance(part, dict):
            yield from _texts(part)


def _state(passages: list[Passage]) -> str:
    return "translated" if outcome_of(passages).is_finished else _FOR_REVIEW


class _Filler:
    def __init__(self, draft: Draft, line: int) -> None:
        self._draft, self._line = draft, line

    def fill(self, key: Key, source: Tree, old: Tree, syntax: Syntax) -> Tree:
        """`old`, with what it lacks of `source`. Its new texts are pieces."""
        if _is_translated(old, source) and _shape(old) != _shape(source):
            self._draft.kept += 1  # a translator chose to vary it in another way
            return old
        new = dict(old) if _shape(old) == _shape(source) else {}
        for name, part in source.items():
            before = new.get(name, {})
            if name in ("stringUnit", "stringSet") and _is_translated({name: before}, {name: part}):
                self._draft.kept += 1
                if name == "stringUnit" and before.get("state") == "translated":
                    self._draft.check(part.get("value", ""), before.get("value", ""), self._line)
            elif name == "stringUnit":
                since = len(self._draft.passages)
                value = self._text(key, part.get("value", ""), syntax)
                new[name] = {"state": partial(_state, self._draft.passages[since:]), "value": value}
            elif name == "stringSet":
                texts = [self._text((*key, str(n)), each, syntax) for n, each in enumerate(part["values"])]
                new[name] = {"state": _FOR_REVIEW, "values": texts}
            elif name == "variations":
                new[name] = {
                    kind: self._variants(key, kind, part[kind], before.get(kind, {}), syntax) for kind in part
                }
            elif name == "substitutions":
                new[name] = self._variants(key, name, part, before, replace(syntax, positional=False))
            else:
                new.setdefault(name, part)
        return new

    def _variants(self, key: Key, kind: str, source: Tree, old: Tree, syntax: Syntax) -> Tree:
        labels = {label: label for label in source}
        if kind == "plural":
            texts = {label: " ".join(_texts(tree)) for label, tree in source.items()}
            labels, syntax = target_forms(texts, self._draft, keep=["zero"]), replace(syntax, printf=True)
        new = {
            label: self.fill((*key, label), source[origin], old.get(label, {}), syntax)
            for label, origin in labels.items()
        }
        return dict(sorted((old | new).items()))

    def _text(self, key: Key, text: str, syntax: Syntax) -> Piece:
        return translation(Message(key, text, self._line, with_printf(text, syntax)), self._draft)


def _is_translated(old: Tree, source: Tree) -> bool:
    """Xcode may start a translation as a copy of the source, in the state `new`."""
    is_new = any(old.get(name, {}).get("state") == "new" for name in ("stringUnit", "stringSet"))
    return any(_texts(old)) and not (is_new and list(_texts(old)) == list(_texts(source)))


def _shape(tree: Tree) -> set[str]:
    return {*tree, *tree.get("variations", ()), *tree.get("substitutions", ())}


class _Layout:
    """Writes JSON as the file does, so that Xcode's next save changes nothing."""

    def __init__(self, text: str) -> None:
        indent, first = re.match(r"\s*\{[ \t]*[\r\n]+([ \t]*)", text), _NAME.match(text)
        self._text, self._indent = text, indent[1] if indent else None
        self._newline, self._colon = newline_of(text), first[2] if first else " : "

    def with_member(self, holder: _Member, name: str, value: Tree, depth: int) -> Edit:
        """Set a member of the object `holder`. A new one goes in its alphabetical place."""
        members, gap = _members(self._text, holder.value_start), self._gap(depth)

        def member() -> str:
            text = json.dumps(
                value, ensure_ascii=False, indent=self._indent, separators=(",", self._colon), default=spell
            )
            text = text.encode("utf-8", "backslashreplace").decode()
            return json.dumps(name) + self._colon + text.replace("\n", gap)

        if name in members:
            return members[name].start, members[name].end, member
        if not members:
            return holder.value_start, holder.end, lambda: "{" + gap + member() + self._gap(depth - 1) + "}"
        if later := next((members[each] for each in members if each > name), None):
            return later.start, later.start, lambda: member() + "," + gap
        end = max(each.end for each in members.values())
        return end, end, lambda: "," + gap + member()

    def _gap(self, depth: int) -> str:
        return "" if self._indent is None else self._newline + self._indent * depth
