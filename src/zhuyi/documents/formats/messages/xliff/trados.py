"""Trados's .sdlxliff. A unit is a paragraph, and each of its segments has a state and a lock of its own."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import XmlSource, prefix_of
from zhuyi.documents.segments.draft import Draft, MergeError
from zhuyi.documents.segments.passages import Passage, outcome_of
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate, splice
from zhuyi.parsers import xliff
from zhuyi.parsers.xliff import Unit
from zhuyi.parsers.xml import Element

_MACHINE = {"conf": "Draft", "origin": "mt", "origin-system": "Zhuyi"}
_MEMORY = {"conf": "Translated", "origin": "tm", "origin-system": "Zhuyi", "percent": "100"}
_OF_A_MATCH = re.compile(r"""\s+(?:percent|text-match|struct-match)\s*=\s*(?:"[^"]*"|'[^']*')""")
_GO_ON = "To go on with it, give it as the input."
_ANNOTATION = re.compile(r'(?<=:cid=")[^"]+|(?<=:revid=")[^"]+')


def segment_edits(
    unit: Unit,
    file: XmlSource,
    earlier: tuple[Unit, XmlSource] | None,
    draft: Draft,
    translate: Callable[[str, Element], Piece],
) -> Iterator[Edit]:
    """Fill the segments that are empty and not locked, from the `earlier` output or by `translate`."""
    segmented = unit.element.findall("{*}seg-source")[0]
    sources, targets, states = _segments(segmented), _segments(unit.target), xliff.trados_states(unit)
    has_places = sources.keys() <= targets.keys()
    if not has_places and unit.has_translation:
        draft.kept += 1
        return
    old_targets = _reusable(earlier[0], sources, draft) if earlier else {}
    old_states = xliff.trados_states(earlier[0]) if earlier else {}
    filled: dict[str, Piece] = {}
    for mid, source in sources.items():
        state, old_state = states.get(mid), old_states.get(mid)
        is_done = _is_translated(source, targets.get(mid), state)
        if state is not None and state.get("locked") == "true":
            draft.kept += is_done
        elif (
            earlier
            and _is_translated(source, old_targets.get(mid), old_state)
            and not (is_done and old_state is not None and xliff.is_trados_draft(old_state))
        ):
            draft.kept += 1
            filled[mid] = _carried(earlier[1].whole(old_targets[mid]), file, draft)
            if state is not None and old_state is not None:
                yield file.spans[state].start, file.spans[state].end, earlier[1].whole(old_state)
        elif is_done:
            draft.kept += 1
        elif file.content(source).strip():
            since = len(draft.passages)
            filled[mid] = concatenate([file.start_tag(source), translate(mid, source), file.end_tag(source)])
            if state is not None:
                tag = partial(_state_tag, file.start_tag(state), draft.passages[since:])
                yield file.spans[state].start, file.spans[state].content_start, tag
    if has_places:
        yield from (
            (file.spans[targets[mid]].start, file.spans[targets[mid]].end, filled[mid]) for mid in filled
        )
    elif filled:
        edits = [
            (file.spans[each].start, file.spans[each].end, filled.get(mid, file.whole(each)))
            for mid, each in sources.items()
        ]
        span, name = file.spans[segmented], prefix_of(segmented) + "target"
        content = splice(file.text, edits, span.content_start, span.content_end)
        start, end = (span.end,) * 2 if unit.target is None else file.spans[unit.target][::3]
        yield start, end, concatenate([f"<{name}>", content, f"</{name}>"])


def _state_tag(old: str, passages: list[Passage]) -> str:
    tag = _OF_A_MATCH.sub("", old)
    for name, value in (_MEMORY if outcome_of(passages).is_finished else _MACHINE).items():
        tag = with_attribute(tag, name, value)
    return tag


def _segments(side: Element | None) -> dict[str, Element]:
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", ""): mark for mark in marks}


def _reusable(old: Unit, sources: dict[str, Element], draft: Draft) -> dict[str, Element]:
    """An earlier unit's translations, unless segments have since been split, merged or renumbered."""
    old_sources, old_targets = _segments(old.element.find("{*}seg-source")), _segments(old.target)
    if (
        list(map(xliff.text_of, old_sources.values())) == list(map(xliff.text_of, sources.values()))
        and old_sources.keys() == sources.keys()
    ):
        return old_targets
    if not xliff.is_unreviewed_machine_output(old):
        raise MergeError(f"{draft.previous_name} is cut into other segments. {_GO_ON}")
    return {}


def _is_translated(source: Element, target: Element | None, state: Element | None) -> bool:
    """Where it finds no match, Trados may copy the source."""
    if target is None:
        return False
    text = xliff.text_of(target).strip()
    is_begun = (
        state is not None
        and state.get("conf")
        and (state.get("conf"), state.get("origin")) != ("Draft", "source")
    )
    if text == xliff.text_of(source).strip():
        return bool(is_begun) and bool(text or len(target))
    return bool(text)


def _carried(segment: str, file: XmlSource, draft: Draft) -> str:
    if any(name not in file.text for name in _ANNOTATION.findall(segment)):
        raise MergeError(
            f"{draft.previous_name} has comments or tracked changes, which can't be merged. {_GO_ON}"
        )
    return segment
