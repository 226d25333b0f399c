"""YAML message files, as Rails, Symfony and Hugo have them. The strings change, and nothing else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

from babel import localedata
from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from zhuyi.documents.formats.messages import yaml_scalars
from zhuyi.documents.formats.messages.entries import Key, Message, in_place, leave, line_finder, region_tag
from zhuyi.documents.formats.messages.grammar.dialects import Syntax
from zhuyi.documents.formats.messages.grammar.plurals import (
    CATEGORIES,
    Form,
    mentions_count,
    once_changed,
    plural_edits,
)
from zhuyi.documents.formats.messages.settings import choose_messages
from zhuyi.documents.segments.draft import Draft, NoDocument, Writer, names_language
from zhuyi.documents.segments.pieces import Edit, Piece, splice
from zhuyi.documents.segments.spacing import newline_of
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.encoding import decode

_DATE_FIELD = r"%(?:[-_^][A-Za-z]|[A-Zabcehklmnprtwxyz]|d(?=[-/.,: ]++%[-A-Zabemy]))(?![a-z])"
_SYNTAX = Syntax(
    placeholders=rf"%<\w+>[-+\d.]*[a-z]|(?<!\d){_DATE_FIELD}(?:[-/.,: ]*+(?:{_DATE_FIELD}|%d))*",  # Ruby's
    cuts=r"\{\{-?\s*(?:if|else|end|range|with)\b[^{}]*\}\}",  # Go's templates
)
_PROPERTIES = re.compile(r"(?:[&!]\S*(?:\s|#[^\r\n]*)++)*+")  # an anchor and a tag, before a value
_TRAILING_COMMENT = re.compile(r"(?:[ \t]+#[^\r\n]*)?")
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*")
_HUGO_NOTES = {"id", "description", "hash", "leftDelim", "rightDelim"}


@dataclass(eq=False)
class _Node:
    event: Any
    in_flow: bool = False
    children: list["_Node"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return str(self.event.value) if isinstance(self.event, events.ScalarEvent) else ""

    @property
    def pairs(self) -> list[tuple["_Node", "_Node"]]:
        is_mapping = isinstance(self.event, events.MappingStartEvent)
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if is_mapping else []

    @property
    def names(self) -> set[str]:
        return {name.text for name, _ in self.pairs}

    @property
    def is_string(self) -> bool:
        if not self.text.strip() or self.event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            return False
        return bool(self.event.style or self.event.tag or not yaml_scalars.NO_STRING.fullmatch(self.text))

    @property
    def start(self) -> int:
        return int(self.event.start_mark.index)


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    edits = _File(source.text, draft).edits(_parse(source.text, draft.name))
    return draft.writer(source, splice(source.text, edits), "utf-8")


def _parse(text: str, name: str) -> list[_Node]:
    """The root of each document. Nothing is constructed, and no alias is followed."""
    unclosed = [_Node(None)]
    try:
        for event in YAML(typ="safe", pure=True).parse(text):
            limits.spend(limits.TOKENS, 2)
            if isinstance(event, events.CollectionEndEvent):
                unclosed.pop()
            elif isinstance(event, events.NodeEvent):
                node = _Node(event, bool(getattr(unclosed[-1].event, "flow_style", False)))
                unclosed[-1].children.append(node)
                if isinstance(event, events.CollectionStartEvent):
                    unclosed.append(node)
                    limits.check_depth(len(unclosed), name, node.event.start_mark.line + 1)
    except YAMLError as error:
        if re.search(r"(?m)^\s*(?:\{[{%]|<%)", text):
            raise NoDocument(f"{name} is a template for YAML. Translate the file that it makes.") from error
        mark = getattr(error, "problem_mark", None)
        line = line_finder(text)(mark.index if mark else getattr(error, "position", 0))
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise ZhuyiError(f"{name}, line {line}: not valid YAML ({cause}). Mend it, and try again.") from error
    return unclosed[0].children


class _File:
    def __init__(self, text: str, draft: Draft) -> None:
        self._text, self._draft, self._line_at, self._newline = (
            text,
            draft,
            line_finder(text),
            newline_of(text),
        )
        self._keys: dict[_Node, Key] = {}  # of the strings
        self._mappings: list[_Node] = []

    def edits(self, roots: list[_Node]) -> Iterator[Edit]:
        draft = self._draft
        languages = [name for root in roots for name in self._find_strings(root)]
        values = [(key, node.text, self._line_at(node.start)) for node, key in self._keys.items()]
        chosen = choose_messages(values, draft, is_catalogue=bool(languages))
        self._keys = {node: key for (node, key), yes in zip(self._keys.items(), chosen, strict=True) if yes}
        for name in languages:
            tag = partial(self._language_key, name)
            yield once_changed((self._value_start(name), name.event.end_mark.index, tag), self._text, draft)
        for mapping in self._mappings:
            yield from self._plural(mapping)
        yield from (self._string(node, key) for node, key in self._keys.items())

    def _find_strings(self, root: _Node) -> list[_Node]:
        """Returns the key at the top that names the language, if there is one."""
        tagged = [name for name, value in root.pairs if value.pairs and _is_language(name.text)]
        source = self._draft.translator.source
        if len(tagged) < len(root.pairs):  # then id or it may be no language
            tagged = [name for name in tagged if name.text[:3].rstrip("-_") in (source and source.code, "en")]
        if len(tagged) > 1:
            listed = ", ".join(name.text for name in tagged)
            raise ZhuyiError(
                f"{self._draft.name} holds several languages ({listed}). Give each its own file."
            )
        entries = [value for _, value in root.pairs] or root.children
        hugo = sum(
            bool(each.names & {"other", "translation"})
            and each.names <= {*CATEGORIES, "translation", *_HUGO_NOTES}
            for each in entries
        )
        if root.children:
            self._walk(root, (), tagged, _HUGO_NOTES if 2 * hugo > len(entries) else set())
        return tagged

    def _walk(self, node: _Node, key: Key, languages: list[_Node], notes: set[str]) -> None:
        if node.is_string or re.fullmatch(r"\d+\.[\d.]+", node.text):  # a version may show what the file is
            self._keys[node] = key
        elif node.pairs:
            self._mappings.append(node)
            for name, value in node.pairs:
                if not (len(key) == 1 and name.text in notes):
                    self._walk(value, key if name in languages else (*key, name.text), languages, notes)
        elif node.text in ("Yes", "No", "On", "Off"):
            leave(
                key, f"without quotes, {node.text} is true or false", self._draft, self._line_at(node.start)
            )
        else:
            for index, child in enumerate(node.children):
                ids = [value.text for name, value in child.pairs if name.text == "id" and notes]
                self._walk(child, (*key, ids[0] if ids else str(index)), languages, notes)

    def _language_key(self, name: _Node) -> str:
        """Rails wants the very tag that the app uses, and the output's name is the best sign of that."""
        draft, separator = self._draft, "_" if "_" in name.text else "-"
        named = PurePath(draft.previous_name).stem.rpartition(".")[2]
        if _LANGUAGE_TAG.fullmatch(named) and names_language(named, draft.translator.target):
            return yaml_scalars.quote(named, name.event.style)
        return yaml_scalars.quote(
            region_tag(draft.language_tag(name.text, separator), separator), name.event.style
        )

    def _value_start(self, node: _Node) -> int:
        found = _PROPERTIES.match(self._text, node.start)
        return found.end() if found else node.start

    def _place(self, node: _Node) -> tuple[int, int, Any]:
        start, end = self._value_start(node), node.event.end_mark.index
        if node.event.style in ("|", ">"):
            return yaml_scalars.block(self._text, start, end, node.text)
        return start, end, partial(yaml_scalars.quote, style=node.event.style, in_flow=node.in_flow)

    def _string(self, node: _Node, key: Key) -> Edit:
        start, end, quote = self._place(node)
        message = Message(key, node.text, self._line_at(node.start), _SYNTAX)
        return in_place(message, self._draft, self._text, (start, end), quote)

    def _plural(self, mapping: _Node) -> list[Edit]:
        pairs = [(name, value) for name, value in mapping.pairs if name.text in CATEGORIES]
        texts = {name.text: value.text for name, value in pairs}
        if (
            not mapping.names <= {*CATEGORIES, *_HUGO_NOTES}
            or not (mentions_count(texts.get("other", "")) or texts.keys() - {"zero"} == {"one", "other"})
            # A form with an anchor can be neither copied nor taken out.
            or any(
                value not in self._keys or value.event.anchor or name.event.anchor for name, value in pairs
            )
        ):
            return []

        def translate(name: _Node, value: _Node, key: Key, end: int, label: str) -> Piece:
            spelling = self._text[name.start : name.event.end_mark.index].replace(name.text, label)
            edits = [
                (name.start, name.event.end_mark.index, spelling),
                self._string(value, (*key[:-1], label)),
            ]
            return splice(self._text, edits, name.start, end)

        forms, in_flow = [], pairs[0][0].in_flow
        for name, value in pairs:
            end = self._place(value)[1]
            end = (
                comment.end()
                if not in_flow and (comment := _TRAILING_COMMENT.match(self._text, end))
                else end
            )
            form = partial(translate, name, value, self._keys.pop(value), end)
            forms.append(Form(name.text, value.text, name.start, end, form))
        gap = " " if in_flow else self._newline + " " * pairs[0][0].event.start_mark.column
        return plural_edits(self._text, forms, self._draft, comma="," * in_flow, gap=gap, keep=["zero"])


def _is_language(name: str) -> bool:
    code = re.split("[-_]", name)[0]
    return (
        bool(_LANGUAGE_TAG.fullmatch(name)) and (len(code) == 2 or code != name) and localedata.exists(code)
    )
