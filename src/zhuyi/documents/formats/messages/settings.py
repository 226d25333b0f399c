"""Telling messages from settings, in the formats that hold either: JSON, YAML and .properties."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import regex

from zhuyi.documents.formats.messages.entries import Key
from zhuyi.documents.segments.draft import Draft, NoDocument
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.text.spans import has_prose

Value = tuple[Key, str, int]  # with its line

_SETTINGS_FILE = re.compile(
    r"(gradle(-wrapper)?|local|maven-wrapper|pom|sonar-project|log4j2?|logging|keystore)\.properties"
    r"|(application|bootstrap)(-\w+)?\.(properties|ya?ml)|(app|launch)[sS]ettings(\.\w+)?\.json"
)
_SETTINGS_KEY = re.compile(
    r"openapi|swagger|asyncapi|apiVersion|AWSTemplateFormatVersion|manifest_version|runs/using"
    r"|jobs/[^/]+/(runs-on|uses|steps/.*)|services/[^/]+/(image|build)|[^/]+/script/\d+|(steps|stages)/\d+/(script|task|uses|run)"
    r"|\d+/hosts|(properties|definitions|\$defs)/[^/]+/type|(dependencies|devDependencies|compilerOptions)/[^/]+"
)
_SIDEBAR_FILE = re.compile(r"_category_\.\w+")  # Docusaurus's
_MESSAGES_NAME = re.compile(
    r"(?i)i18n|l10n|_?locales?|lang(uages?)?|translations?|messages|strings|labels|arb"
)
_PROSE_KEYS = {"title", "label", "description", "summary", "message", "text", "caption", "tagline"}

_TECHNICAL_KEY = re.compile(
    r"type|kind|id|slug|ref|href|src|path|permalink|url|icon|image|layout|template|class(Name)?|target|rel"
    r"|format|colou?r|theme|variant|position|align|locale|lang|encoding|charset|.*(_id|[a-z]Id|_url|[a-z]Url)"
)
_SHORTCUT_KEY = re.compile(r"(?i).*(key|mnemonic|shortcut|accelerator)")
_IDENTIFIER = re.compile(r"[a-z\d#/.][!-~]*")
_PROSE = regex.compile(  # it starts with a capitalised word, which CamelCase is not, or beyond ASCII
    r"(?:<[^<>]*>|\{[^{}]*\}|%[\d$]*\w|[\W\d])*+"
    r"(?:\p{Lu}(?:[ '’]|\p{Ll}++(?![\p{Lu}\d_]))|[^\P{L}\x00-\x7f])"
)
_SENTENCE = re.compile(r"[a-z']+,?(?: [A-Za-z']+,?){3}|(?=.* )(?>.*?(?:[a-z][.?!]\Z|(?<![${])\{\w+[,}]))")
_MOST_NAMED = 5


def choose_messages(values: Sequence[Value], draft: Draft, *, is_catalogue: bool = False) -> list[bool]:
    """Whether each value is for people to read. `is_catalogue` is for a file that declares its language."""
    draft.settle_direction([text for _, text, _ in values])
    name = PurePath(draft.name).name
    is_settings = not is_catalogue and bool(
        _SETTINGS_FILE.fullmatch(name)
        or any(_SETTINGS_KEY.fullmatch("/".join(key)) and _is_technical(text) for key, text, _ in values)
    )
    is_sidebar = bool(_SIDEBAR_FILE.fullmatch(name))
    if draft.layout.in_folder and not is_catalogue and not is_sidebar:  # noqa: SIM102
        if is_settings or not _seem_messages(values, draft):
            raise NoDocument(
                f"{draft.name} seems to hold settings. If it has messages, translate it by itself."
            )
    if is_settings or is_sidebar:
        chosen = [bool(key) and key[-1] in _PROSE_KEYS for key, _, _ in values]
    else:
        chosen = [not is_setting(key, text) for key, text, _ in values]
    if is_settings and not any(chosen):
        raise NoDocument(
            f"{draft.name} holds settings, which translating would ruin. Put the program's messages in a "
            ".json, .yaml, .properties or .po file of their own."
        )
    left = [value for value, is_chosen in zip(values, chosen, strict=True) if not is_chosen]
    warn_of_settings(left, draft)
    return chosen


def is_setting(key: Key, text: str) -> bool:
    if text in ("true", "false") and key[-1:] != (text,):
        return True
    if re.fullmatch(r"[-\w@#./:%?&=~+]+", text) and not has_prose(
        text
    ):  # an address, a path, a name in the code
        return True
    last = key[-1].rpartition(".")[2] if key else ""
    if _SHORTCUT_KEY.fullmatch(last) and len(text) == 1 and text.isascii():
        return True
    return bool(_TECHNICAL_KEY.fullmatch(last) and _IDENTIFIER.fullmatch(text)) and text != last


def warn_of_settings(values: Sequence[Value], draft: Draft) -> None:
    """One warning for all that might have been words."""
    doubtful = [
        (key, line) for key, text, line in values if text not in ("true", "false") and has_prose(text)
    ]
    if doubtful:
        names = ", ".join(".".join(key) for key, _ in doubtful[:_MOST_NAMED])
        more = f" and {len(doubtful) - _MOST_NAMED} more" * (len(doubtful) > _MOST_NAMED)
        draft.warn("untranslated", f"left untranslated as settings: {names}{more}", doubtful[0][1])


def _is_technical(text: str) -> bool:
    return not _PROSE.match(text) and not _SENTENCE.match(text)


def _seem_messages(values: Sequence[Value], draft: Draft) -> bool:
    """By the file's name, or by the share of its values that read as a label or a sentence does."""
    path, source = PurePath(draft.name), draft.translator.source
    words = re.split(r"[._-]", path.name)
    if any(word == (source.code if source else "en") or _MESSAGES_NAME.fullmatch(word) for word in words):
        return True
    texts = [text for _, text, _ in values if has_letters(text)]
    least_share = 0.25 if any(map(_MESSAGES_NAME.fullmatch, path.parts[-3:-1])) else 0.6
    return bool(texts) and sum(not _is_technical(text) for text in texts) >= least_share * len(texts)
