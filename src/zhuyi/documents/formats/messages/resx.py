""".NET's .resx and .resw resources."""

import re

from zhuyi.documents.formats.messages.entries import Message, in_element
from zhuyi.documents.formats.messages.grammar.dialects import Syntax
from zhuyi.documents.formats.messages.settings import Value, warn_of_settings
from zhuyi.documents.formats.xml_source import XmlSource
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.xml import Element, line_of, local_name

# A form's designer and XAML's x:Uid keep these among a control's texts.
_LAYOUT_PROPERTY = re.compile(
    r".+\.(?:ImageKey|SelectedImageKey|Mask|Format|CustomFormat|Tag|Font\w*"
    r"|(?:Min|Max)?(?:Width|Height)|Margin|Padding|Visibility|FlowDirection|\w*Alignment|TextWrapping|Orientation"
    r"|(?:Fore|Back)ground|Source|NavigateUri|Glyph|AccessKey|Key|Modifiers)"
)
_ARGUMENT = re.compile(r"\{\d+\s*(?:,\s*-?\d+)?(?::[^{}]*)?\}")
_LOCKED = re.compile(r'\{Locked\s*=\s*((?:"[^"]*"[\s,]*)+)\}')


def read(data: bytes, draft: Draft) -> Writer:
    file = XmlSource(data, name=draft.name, encoding=draft.encoding)
    if file.root.tag != "root":
        raise ZhuyiError(
            f"{draft.name} is no .NET resource file: it starts with <{local_name(file.root)}>. "
            "Give it the extension of its own format."
        )
    strings = [each for each in file.root.iterfind("data/value") if _is_string(each.getparent())]
    draft.settle_direction([value.text or "" for value in strings])
    edits = []
    settings: list[Value] = []
    for value in strings:
        name, text = str(value.xpath("string(../@name)")), str(value.xpath("string()"))
        if _LAYOUT_PROPERTY.fullmatch(name):
            settings.append(((name,), text, line_of(value)))
            continue
        note = str(value.xpath("string(../comment)"))
        locked = [each for found in _LOCKED.findall(note) for each in re.findall('"([^"]*)"', found) if each]
        syntax = Syntax(
            doubled_braces=bool(_ARGUMENT.search(text)),
            accelerators=True,
            placeholders="|".join(map(re.escape, sorted(locked, key=len, reverse=True))),
        )
        edits.append(in_element(Message((name,), text, line_of(value), syntax, note), draft, file, value))
    warn_of_settings(settings, draft)
    return file.writer(draft, edits)


def _is_string(data: Element | None) -> bool:
    """The others are pictures, sizes and the like, or the designer's records, whose names start with >>."""
    if data is None or data.get("mimetype") or data.get("name", "").startswith(">>"):
        return False
    return data.get("type", "System.String").partition(",")[0] == "System.String"
