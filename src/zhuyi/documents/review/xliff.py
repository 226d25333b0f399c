"""Any document's passages as XLIFF 1.2, which comes back from its reviewer as a memory."""

from collections import Counter
from collections.abc import Iterable

from zhuyi.documents.formats.messages.xliff.remarks import AUTHOR, WRITTEN, after_target
from zhuyi.documents.formats.xml_source import escape_xml
from zhuyi.documents.results import FileResult, PassageResult
from zhuyi.documents.segments.outcomes import Outcome
from zhuyi.parsers import xliff
from zhuyi.text.languages import Language
from zhuyi.text.markup import Atom, Inline, Open, Segment


def as_xliff(result: FileResult, source: Language | None, target: Language | None) -> bytes:
    seen: Counter[Segment] = Counter()
    units = []
    for number, passage in enumerate(result.passages, 1):
        seen[passage.source] += 1
        # A document asks the memory for a passage by its key, or by which of its like it is.
        name = ".".join(passage.key) or f"#{seen[passage.source]}"
        units.append(_unit(passage, number, name))
    languages = f'source-language="{source or "und"}"' + (f' target-language="{target}"' if target else "")
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:zhuyi="{xliff.NAMESPACE}">
  <file original={_attribute(result.source.name)} {languages} datatype="x-zhuyi">
    <body>
{"".join(units)}    </body>
  </file>
</xliff>
""".encode()


def _unit(passage: PassageResult, number: int, name: str) -> str:
    outcome = Outcome(passage.confidence, passage.match, passage.warnings)
    content = _content(passage.translation)
    attributes = f'id="{number}" resname={_attribute(name)} xml:space="preserve"'
    state, remarks = 'state="translated"', [passage.location]
    if not outcome.is_finished:
        state = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
        attributes += f' {WRITTEN}="{xliff.fingerprint(content)}"'
    if passage.confidence is not None:
        attributes += f' zhuyi:confidence="{passage.confidence:.3f}"'
        remarks.append(f"confidence {passage.confidence:.0%}")
    children = [
        f"<source>{_content(passage.source)}</source>",
        f"<target {state}>{content}</target>",
        f'<note from="{AUTHOR}">{escape_xml(", ".join(filter(None, remarks)))}</note>',
        *after_target(outcome, ""),
    ]
    inside = "".join(f"        {child}\n" for child in children)
    return f"      <trans-unit {attributes}>\n{inside}      </trans-unit>\n"


def _content(segment: Iterable[Inline]) -> str:
    def spelled(part: Inline) -> str:
        if isinstance(part, str):
            return escape_xml(part)
        if isinstance(part, Atom):
            return (
                f'<x id="{part.key + 1}"' + (f" equiv-text={_attribute(part.text)}" * bool(part.text)) + "/>"
            )
        return f'<g id="{part.key + 1}">' if isinstance(part, Open) else "</g>"

    return "".join(map(spelled, segment))


def _attribute(text: str) -> str:
    escapes = {ord(character): f"&#{ord(character)};" for character in '"\n\t'}
    return f'"{escape_xml(text).translate(escapes)}"'
