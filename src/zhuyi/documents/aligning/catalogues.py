"""One language's messages, from the formats that hold an original and its translation together.

Their own readers hand over only what is still to be translated.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from zhuyi.documents.formats.messages.entries import Key, Message
from zhuyi.documents.formats.messages.grammar.dialects import Syntax
from zhuyi.documents.formats.messages.json import parse_json
from zhuyi.documents.formats.messages.xliff.document import inline_tokens
from zhuyi.documents.formats.xml_source import XmlSource
from zhuyi.documents.segments.draft import Draft, names_language
from zhuyi.documents.segments.tokens import Token
from zhuyi.parsers import po, xliff
from zhuyi.parsers.xml import Element, line_of, parse_xml
from zhuyi.text.encoding import decode
from zhuyi.text.languages import Language

_Content = str | list[Token]
_SYNTAX = Syntax(accelerators=True)


class _Entry(NamedTuple):
    key: Key
    original: _Content
    translation: _Content  # empty unless it is finished
    line: int


_Catalogue = tuple[str, list[_Entry]]  # with the language that it declares for its translations


def messages_in(
    module: str, data: bytes, draft: Draft, language: Language, *, is_translation: bool
) -> list[Message]:
    declared, entries = CATALOGUES[module](data, draft, language)
    is_wanted = names_language(declared, language) if declared else is_translation
    if is_wanted and (is_translation or any(entry.translation for entry in entries)):
        texts = [entry.translation for entry in entries]
    else:
        texts = [entry.original for entry in entries]
    return [Message(entry.key, text, entry.line, _SYNTAX) for entry, text in zip(entries, texts, strict=True)]


def _gettext(data: bytes, draft: Draft, _: Language) -> _Catalogue:
    catalogue = po.read_po(data, name=draft.name, encoding=draft.encoding)[1]
    plurals = po.parse_plural_forms(catalogue.header_field("Plural-Forms"))
    one, many = map(plurals.form_of, (1, 5)) if plurals else (0, 1)
    entries = []
    for entry in catalogue.entries:
        if entry.is_header or entry.obsolete:
            continue
        key, forms = (entry.context or "", entry.msgid), dict(enumerate(entry.msgstrs))
        forms = {} if "fuzzy" in entry.flags else forms
        singular = forms.get(0 if entry.plural is None else one, "")
        entries.append(_Entry(key, entry.msgid, singular, entry.line))
        if entry.plural is not None:
            entries.append(_Entry((*key, "1"), entry.plural, forms.get(many, ""), entry.line))
    return catalogue.header_field("Language"), entries


def _xliff(data: bytes, draft: Draft, _: Language) -> _Catalogue:
    def content(element: Element) -> _Content:
        return list(inline_tokens(element, file, False)) if len(element) else element.text or ""

    file, declared, entries = XmlSource(data, name=draft.name, encoding=draft.encoding), "", []
    for unit in xliff.iter_units(file.root, draft.name):
        declared = declared or xliff.declared_languages(unit.element)[1]
        is_draft = unit.state in ("initial", "new", "needs-translation")
        is_finished = not is_draft and not xliff.is_untouched(unit)
        translation = content(unit.target) if unit.target is not None and is_finished else ""
        if unit.translatable:
            entries.append(
                _Entry(xliff.names_of(unit), content(unit.source), translation, line_of(unit.element))
            )
    return declared, entries


def _qt(data: bytes, draft: Draft, _: Language) -> _Catalogue:
    root, entries = parse_xml(data, name=draft.name, encoding=draft.encoding), []
    for context in root.iter("context"):
        for message in context.iter("message"):
            state = next((each.get("type") for each in message.iter("translation")), None)
            original, forms = message.findtext("source", ""), message.findall("translation/numerusform")
            key = (context.findtext("name", ""), original, message.findtext("comment", ""))
            text = "" if state else (forms[-1].text or "") if forms else message.findtext("translation", "")
            if state not in ("vanished", "obsolete"):
                name = message.get("id")
                entries.append(_Entry((name,) if name else key, original, text, line_of(message)))
    return root.get("language", ""), entries


def _xcstrings(data: bytes, draft: Draft, language: Language) -> _Catalogue:
    tree = parse_json(decode(data, name=draft.name, encoding=draft.encoding).text, draft.name)
    is_original = names_language(tree.get("sourceLanguage"), language)
    entries = []
    for name, entry in tree.get("strings", {}).items():
        own = [each for tag, each in entry.get("localizations", {}).items() if names_language(tag, language)]
        texts = _string_units((name,), own[0]) if own else [((name,), name)] * is_original
        entries += [_Entry(key, text, text, 0) for key, text in texts]
    return "", entries


def _string_units(key: Key, tree: Any) -> Iterator[tuple[Key, str]]:
    for name, part in tree.items() if isinstance(tree, dict) else ():
        if name != "stringUnit":
            is_kind = name in ("variations", "substitutions", "plural", "device")
            yield from _string_units(key if is_kind else (*key, name), part)
        elif part.get("state") != "needs_review":
            yield key, part.get("value", "")


CATALOGUES: dict[str, Callable[[bytes, Draft, Language], _Catalogue]] = {
    "messages.po": _gettext,
    "messages.xliff.document": _xliff,
    "messages.qt": _qt,
    "messages.xcstrings": _xcstrings,
}
