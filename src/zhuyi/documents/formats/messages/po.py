"""gettext PO and POT. Existing translations are kept, and a machine's are marked fuzzy."""

import re
from dataclasses import replace

from babel.messages.plurals import DEFAULT_PLURAL, PLURALS

from zhuyi.documents.formats.messages.entries import Message, region_tag, translation
from zhuyi.documents.formats.messages.grammar.dialects import Syntax
from zhuyi.documents.formats.messages.grammar.plurals import omits_count
from zhuyi.documents.segments.draft import Draft, MergeError, Writer, names_language
from zhuyi.documents.segments.finishing import fingerprint
from zhuyi.documents.segments.outcomes import Outcome
from zhuyi.documents.segments.passages import outcome_of
from zhuyi.documents.segments.pieces import Piece, concatenate, spell
from zhuyi.documents.segments.spacing import LINE, newline_of
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.po import Catalogue, Entry, declared_charset, parse_plural_forms, quote, read_po
from zhuyi.text.encoding import Decoded

_POSITIONAL_FORMATS = {"c", "objc", "php", "perl", "awk", "tcl", "java-printf", "javascript", "ruby"}
_PRINTF_FORMATS = _POSITIONAL_FORMATS | {"python", "lua"}
_BRACE_FORMATS = {"python-brace", "csharp", "c++", "rust"}
# GTK's About window shows the translation of this as the translators' names.
_CREDITS = {"translator-credits", "translator_credits"}
_REMARK = "# zhuyi: "  # starts a comment that holds a warning
_USUAL_HEADER = {
    "MIME-Version": "1.0",
    "Content-Type": "text/plain; charset=UTF-8",
    "Content-Transfer-Encoding": "8bit",
}


def read(data: bytes, draft: Draft) -> Writer:
    source, catalogue = read_po(data, name=draft.name, encoding=draft.encoding)
    messages = [entry for entry in catalogue.entries if not entry.is_header and not entry.obsolete]
    draft.settle_direction([entry.msgid for entry in messages])
    earlier = _earlier_output(draft)
    merger = _Merger(catalogue, earlier, draft, newline_of(source.text))
    pieces = [merger.entry(entry) for entry in catalogue.entries if not entry.is_header]
    body = concatenate([merger.header, *pieces, *merger.left_over(), catalogue.tail])
    if not draft.changed:
        return draft.writer(source, source.text)
    if source.bom or source.encoding.startswith("utf"):  # gettext reads neither a BOM nor UTF-16
        source = Decoded(source.text, "utf-8")
    return draft.writer(source, body, declared_charset(data) or "utf-8")


def _earlier_output(draft: Draft) -> Catalogue:
    try:
        _, earlier = read_po(draft.previous, name=draft.previous_name)
    except ZhuyiError as error:
        raise MergeError(f"The existing output can't be merged into. {error}") from error
    if draft.is_other_language(language := earlier.header_field("Language")):
        raise MergeError(
            f"{draft.previous_name} is a translation into {language}, not {draft.translator.target}."
        )
    return earlier


def _usual_plural_forms(draft: Draft) -> str:
    target = draft.translator.target
    keys = [f"{target.code}_{target.region}", target.code] if target else []
    count, rule = next((PLURALS[key] for key in keys if key in PLURALS), DEFAULT_PLURAL)
    return f"nplurals={count}; plural={rule};"


def _standing(entry: Entry | None) -> int:
    """2 for a finished translation, 1 for a draft, 0 for none."""
    if entry is None or not any(entry.msgstrs):
        return 0
    return 1 if "fuzzy" in entry.flags else 2


def _print_of(entry: Entry, forms: list[str]) -> int:
    return fingerprint("\0".join([entry.context or "", entry.msgid, *forms]))


def _is_translators_comment(line: str) -> bool:
    return bool(re.match(r"\s*#(?![.:,|~])", line))


def _most_characters(entry: Entry) -> int | None:
    """By Weblate's flag."""
    found = re.search(r"max-length:(\d{1,9})", ",".join(entry.flags))
    return int(found[1]) if found else None


class _Merger:
    """Chooses each entry's translation from the input, the earlier output and the model."""

    def __init__(self, catalogue: Catalogue, earlier: Catalogue, draft: Draft, newline: str) -> None:
        self._catalogue, self._draft, self._newline = catalogue, draft, newline
        self._header = earlier.header or catalogue.header
        by_liveness = sorted(earlier.entries, key=lambda entry: not entry.obsolete)
        self._earlier = {(entry.context, entry.msgid): entry for entry in by_liveness if not entry.is_header}
        self._live = {(entry.context, entry.msgid) for entry in catalogue.entries if not entry.obsolete}
        language = catalogue.header_field("Language")
        is_other = draft.is_other_language(language)
        # In the catalogue of the source language, such as en.po, the msgstrs are the text to translate.
        self._holds_source = is_other and names_language(language, draft.translator.source)
        translated = [entry for entry in catalogue.entries if _standing(entry) and not entry.is_header]
        if is_other and translated and not self._holds_source:
            draft.warn("language", f"the translations already here are in {language}, and were kept")
        declared = [earlier.header_field("Plural-Forms")]
        has_plurals = any(entry.plural is not None and not entry.obsolete for entry in translated)
        if names_language(language, draft.translator.target) or (has_plurals and not self._holds_source):
            declared.append(catalogue.header_field("Plural-Forms"))
        self._plurals = next(filter(None, map(parse_plural_forms, [*declared, _usual_plural_forms(draft)])))
        draft.changed = bool(earlier.entries)
        self._own_drafts = frozenset(draft.own_drafts)
        draft.own_drafts.clear()

    def entry(self, entry: Entry) -> Piece:
        key = entry.context, entry.msgid
        if entry.obsolete:
            is_elsewhere = key in self._live or (key in self._earlier and not self._earlier[key].obsolete)
            return "" if is_elsewhere else self._ended(str(self._earlier.pop(key, entry)))
        earlier = self._earlier.pop(key, None)
        own = None if self._holds_source else entry
        chosen = earlier if _standing(earlier) >= _standing(own) else own
        count = 1 if entry.plural is None else self._plurals.forms
        forms: list[Piece] = [""] * count
        fuzzy = entry.msgid not in _CREDITS
        since, reviewed = len(self._draft.passages), None
        if chosen and _standing(chosen) == 1 and _print_of(entry, chosen.msgstrs) in self._own_drafts:
            reviewed = self._draft.if_reviewed(lambda: [self._translation(entry, at) for at in range(count)])
            self._draft.own_drafts |= set() if reviewed else {_print_of(entry, chosen.msgstrs)}
        if reviewed:
            chosen, forms = None, reviewed
        elif chosen and _standing(chosen):
            self._draft.kept += 1
            forms = [*chosen.msgstrs, *forms][:count]
            fuzzy = "fuzzy" in chosen.flags or chosen.plural != entry.plural or len(chosen.msgstrs) != count
            for index, form in enumerate(chosen.msgstrs if not fuzzy and entry.msgid not in _CREDITS else ()):
                self._draft.check(self._source(entry, index), form, entry.line, _most_characters(entry))
        is_new = bool(reviewed) or not any(forms)
        if not all(forms) and entry.msgid not in _CREDITS:
            fuzzy = self._draft.changed = True
            forms = [form or self._translation(entry, index) for index, form in enumerate(forms)]
        if chosen and not chosen.obsolete and forms == chosen.msgstrs and chosen.plural == entry.plural:
            comments = self._comments(entry, earlier, fuzzy, chosen)
            return self._ended("".join(comments + entry.original + chosen.translation))
        self._draft.changed = True
        keywords = ["msgstr"] if entry.plural is None else [f"msgstr[{index}]" for index in range(count)]
        passages = self._draft.passages[since:]

        def write() -> str:
            texts, outcome = list(map(spell, forms)), outcome_of(passages)
            longest, limit = max(texts, key=len), _most_characters(entry)
            outcome = self._draft.with_width_checked(outcome, longest, limit, entry.line)
            if is_new and not outcome.is_finished and outcome.confidence is not None:
                self._draft.own_drafts.add(_print_of(entry, texts))
            comments = self._comments(entry, earlier, fuzzy and not (is_new and outcome.is_finished), None)
            fields = map(self._field, keywords, texts)
            return "".join([*self._with_remarks(comments, outcome), *entry.original, *fields])

        return write

    def _with_remarks(self, comments: list[str], outcome: Outcome) -> list[str]:
        """In gettext's order: translators' comments come first, and the earlier source last."""
        start = next((index for index, line in enumerate(comments) if line.strip()), len(comments))
        remarks = [f"{_REMARK}{remark}{self._newline}" for remark in outcome.remarks]
        comments = [*comments[:start], *remarks, *comments[start:]]
        if not (match := outcome.near_match):
            return comments
        comments = [line for line in comments if not line.lstrip().startswith("#|")]
        return comments + [f"#| {line}" for line in LINE.findall(self._field("msgid", match.source))]

    def _source(self, entry: Entry, form: int) -> str:
        singular, plural = entry.msgid, entry.plural
        if self._holds_source:
            singular, plural = entry.msgstrs[0] or singular, plural and (entry.msgstrs[-1] or plural)
        # The singular won't do where its form also serves 5; nor will "One file" where that serves 21.
        others = range(2, 200) if plural and omits_count(singular, plural) else [5]
        form_of = self._plurals.form_of
        is_singular = form == form_of(1) and form not in map(form_of, others)
        return singular if is_singular or plural is None else plural

    def _translation(self, entry: Entry, form: int) -> Piece:
        formats = {flag.strip().removesuffix("-format") for flag in entry.flags}
        syntax = Syntax(
            printf=bool(formats & _PRINTF_FORMATS),
            positional=bool(formats & _POSITIONAL_FORMATS),
            doubled_braces=bool(formats & _BRACE_FORMATS),
            icu="java" in formats,
            doubled_apostrophes="java" in formats,
            accelerators=True,
        )
        key = (entry.context or "", entry.msgid, *([] if entry.plural is None else [str(form)]))
        return translation(Message(key, self._source(entry, form), entry.line, syntax), self._draft)

    def _comments(self, entry: Entry, earlier: Entry | None, fuzzy: bool, kept: Entry | None) -> list[str]:
        """The input's comments, with the notes that people added to the output and the right flags.

        What Zhuyi said of a translation stays for as long as that is `kept`, and is a draft.
        """
        comments = list(entry.comments)
        if earlier:
            known = set(map(str.strip, comments))
            notes = [line for line in earlier.comments if _is_translators_comment(line)]
            start = next((index for index, line in enumerate(comments) if line.strip()), len(comments))
            comments[start:start] = [
                note.strip() + self._newline for note in notes if note.strip() not in known
            ]
        comments = [line for line in comments if (kept and fuzzy) or not line.startswith(_REMARK)]
        comments = self._flagged(replace(entry, comments=comments), fuzzy)
        if kept and fuzzy and not any(line.startswith("#|") for line in comments):
            comments = comments + [line.strip() + self._newline for line in kept.comments if line[:2] == "#|"]
        return comments

    def _flagged(self, entry: Entry, fuzzy: bool) -> list[str]:
        if fuzzy == ("fuzzy" in entry.flags):
            return entry.comments
        flags = ["fuzzy"] * fuzzy + [flag for flag in entry.flags if flag != "fuzzy"]
        others = [line for line in entry.comments if not line.lstrip().startswith(("#,", "#|"))]
        return others + [f"#, {', '.join(flags)}{self._newline}"] * bool(flags)

    def _field(self, keyword: str, text: str) -> str:
        lines = re.findall(r"[^\n]*\n|[^\n]+", text)
        strings = ["", *lines] if len(lines) > 1 else [text]
        return f"{keyword} " + "".join(quote(string) + self._newline for string in strings)

    def _ended(self, text: str) -> str:
        return text if text.endswith(("\n", "\r")) else text + self._newline

    def left_over(self) -> list[str]:
        """Translations of messages that the input no longer has. They become obsolete, as under msgmerge."""
        kept = []
        for entry in sorted(self._earlier.values(), key=lambda entry: entry.line):
            if entry.obsolete:
                kept.append(self._ended(str(entry)))
            elif _standing(entry):
                notes = [
                    line for line in entry.comments if _is_translators_comment(line) or line.startswith("#,")
                ]
                fields = ["#~ " + line for line in entry.original + entry.translation if line.strip()]
                kept.append(self._ended("".join([self._newline, *notes, *fields])))
        return kept

    def header(self) -> str:
        draft, catalogue, entry = self._draft, self._catalogue, self._header
        fields: dict[str, str] = {}
        for line in LINE.findall(entry.msgstrs[0] if entry else ""):
            fields[line.partition(":")[0].strip().lower()] = line.rstrip("\r\n")
        old = dict(fields)

        def value_of(name: str) -> str:
            return fields.get(name.lower(), "").partition(":")[2].strip()

        values = {name: value for name, value in _USUAL_HEADER.items() if value_of(name) in ("", "ENCODING")}
        charset = draft.charset_label(value_of("Content-Type").partition("charset=")[2])
        values |= {
            "Content-Type": f"text/plain; charset={charset}",
            "Language": region_tag(draft.language_tag(value_of("Language"), "_"), "_"),
            "Plural-Forms": self._plurals.header,
            "POT-Creation-Date": catalogue.header_field("POT-Creation-Date"),
        }
        fields |= {name.lower(): f"{name}: {value}" for name, value in values.items() if value}
        first = next((each for each in catalogue.entries if not each.is_header), None)
        gap = "" if first is None or (first.comments and not first.comments[0].strip()) else self._newline
        if entry and fields == old and "fuzzy" not in entry.flags:
            return self._ended(str(entry)) + gap
        comments = self._flagged(entry, fuzzy=False) if entry else []
        text = "".join(line + "\n" for line in fields.values())
        return "".join([*comments, self._field("msgid", ""), self._field("msgstr", text), gap])
