"""Project Fluent's .ftl files."""

import re
from collections.abc import Iterator
from functools import partial

from fluent.syntax import FluentParser, ast

from zhuyi.documents.formats.messages.entries import (
    Key,
    Message,
    forbids_translation,
    leave,
    line_finder,
    translation,
)
from zhuyi.documents.formats.messages.grammar.plurals import CATEGORIES, Form, plural_edits, unchanged_forms
from zhuyi.documents.formats.messages.settings import is_setting
from zhuyi.documents.segments.draft import Draft, NoDocument, Writer
from zhuyi.documents.segments.pieces import Edit, Piece, spell, splice
from zhuyi.documents.segments.spacing import newline_of
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, word
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.encoding import decode

_FREEMARKER = re.compile(r"[<\[]/?[#@][a-z-]|\$\{")
_FOR_A_PROGRAM = re.compile(r"(?i).*key|keycode|modifiers|style|width|height|href|src")  # attributes
_DEEPEST_SELECT = 4  # beyond it, copying plural forms would multiply them without bound


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    text = source.text if "\n" in source.text else source.text.replace("\r", "\n")
    reader = _Reader(text, newline_of(source.text), draft)
    try:
        edits = list(reader.edits(FluentParser().parse(text)))
    except RecursionError as error:
        raise ZhuyiError(
            f"{draft.name} is nested too deeply. Look for braces that are never closed."
        ) from error
    piece = splice(text, edits)
    if text != source.text:
        return draft.writer(source, lambda: spell(piece).replace("\n", "\r"), "utf-8")
    return draft.writer(source, piece, "utf-8")


def _span(node: ast.SyntaxNode) -> tuple[int, int]:
    assert node.span is not None
    return node.span.start, node.span.end


class _Reader:
    def __init__(self, text: str, newline: str, draft: Draft) -> None:
        self._text, self._newline, self._draft, self._line_at = text, newline, draft, line_finder(text)

    def edits(self, resource: ast.Resource) -> Iterator[Edit]:
        draft = self._draft
        entries = [entry for entry in resource.body if isinstance(entry, ast.Message | ast.Term)]
        junk = [entry for entry in resource.body if isinstance(entry, ast.Junk)]
        if junk and (not entries or any(_FREEMARKER.search(entry.content or "") for entry in junk)):
            raise NoDocument(
                f"{draft.name} is not Fluent, and a FreeMarker template can't be translated. "
                "Move its text to a .properties file, and translate that."
            )
        for fault in junk:
            cause = "; ".join(str(annotation.message) for annotation in fault.annotations)
            message = f"this is not valid Fluent ({cause}), and was left as it is"
            draft.warn("malformed", message, self._line_at(_span(fault)[0]))
        draft.settle_direction([self._text[_span(entry.id)[1] : _span(entry)[1]] for entry in entries])
        for entry in entries:
            yield from self._entry(entry)

    def _entry(self, entry: ast.Message | ast.Term) -> Iterator[Edit]:
        is_term = isinstance(entry, ast.Term)
        name, note = "-" * is_term + entry.id.name, (entry.comment.content or "") if entry.comment else ""
        line = self._line_at(_span(entry.id)[0])
        if is_term and "brand" in name:
            leave((name,), "it is a brand", self._draft, line)
            return
        if forbids_translation(note):
            leave((name,), "its comment says so", self._draft, line)
            return
        if entry.value:
            yield self._pattern((name,), entry.value, depth=0)
        for attribute in () if is_term else entry.attributes:  # a term's are grammar, such as its gender
            if not _FOR_A_PROGRAM.fullmatch(attribute.id.name):
                yield self._pattern((name, attribute.id.name), attribute.value, depth=0)

    def _extent(self, pattern: ast.Pattern) -> tuple[int, int]:
        start, end = _span(pattern)
        raw = self._text[start:end]
        return end - len(raw.lstrip(" \r\n")), start + len(raw.rstrip(" \r\n"))

    def _pattern(self, key: Key, pattern: ast.Pattern, depth: int) -> Edit:
        draft, (start, end) = self._draft, self._extent(pattern)
        raw, before = self._text[start:end], self._text[self._text.rfind("\n", 0, start) + 1 : start]
        limits.check_passage(len(raw), 0, self._line_at(start))
        if len(raw) == 1 and is_setting(key, raw):
            return start, end, raw
        since = len(draft.passages)
        tokens = [self._token(key, element, depth) for element in pattern.elements]
        is_block, first = not before.strip(), tokens[0].text if isinstance(tokens[0], Words) else ""
        if is_block:  # a first line that is indented further than the others has the difference in its text
            indent = before[len(first) - len(first.lstrip(" ")) :] or " "
        else:
            indent = min(re.findall(r"\n( +)[^\s}]", raw), key=len, default="    ")
        message = Message(key, tokens, self._line_at(start))
        piece = translation(message, draft, partial(self._escape, indent))

        def write() -> str:
            text = spell(piece).strip(" ")
            return re.sub(r"\A[\[*.]", r'{"\g<0>"}', text) if is_block else text

        return start, end, draft.unless_untouched(raw, write, since=since)

    def _escape(self, indent: str, text: str) -> str:
        text = re.sub(r"[{}]", r'{"\g<0>"}', text)
        text = re.sub(r"(\n *)([\[*.])", r'\1{"\2"}', text)  # these would start a variant or an attribute
        return re.sub(r"\n(?!\n)", "\n" + indent, text).replace("\n", self._newline)

    def _token(self, key: Key, element: ast.TextElement | ast.Placeable, depth: int) -> Token:
        if isinstance(element, ast.TextElement):
            return Words(element.value)
        start, end = _span(element)
        raw, expression = self._text[start:end], element.expression
        while isinstance(expression, ast.Placeable):
            expression = expression.expression
        if isinstance(expression, ast.SelectExpression):
            choice = splice(self._text, self._variants(key, expression, depth), start, end)
            return Mark(Role.WORD, choice, text="{" + self._text[slice(*_span(expression.selector))] + "}")
        if isinstance(expression, ast.StringLiteral) and not expression.parse()["value"].strip():
            return Mark(Role.SPOT, raw)
        return word(raw)

    def _variants(self, key: Key, select: ast.SelectExpression, depth: int) -> list[Edit]:
        def translate(variant: ast.Variant, own_label: str, label: str) -> Piece:
            start, _, piece = self._pattern((*key, label), variant.value, depth + 1)
            head = self._text[_span(variant)[0] : start]
            head = head if label == own_label else head.removeprefix("*").replace(own_label, label, 1)
            return lambda: head + spell(piece)

        forms, default = [], ""
        for variant in select.variants:
            label, (start, end) = self._text[slice(*_span(variant.key))], self._extent(variant.value)
            text = self._text[start:end]
            forms.append(Form(label, text, _span(variant)[0], end, partial(translate, variant, label)))
            default = label if variant.default else default
        selector = self._text[slice(*_span(select.selector))]
        is_plural = all(form.label in CATEGORIES or not form.label[0].isalpha() for form in forms)
        if (
            is_plural
            and default == "other"
            and selector.startswith(("$", "NUMBER"))
            and depth < _DEEPEST_SELECT
        ):
            return plural_edits(self._text, forms, self._draft, ordinal='"ordinal"' in selector)
        return unchanged_forms(forms)
