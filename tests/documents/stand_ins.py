"""Translators whose output is known, so that a test can say what the file should hold."""

import random
import re
from types import SimpleNamespace

import polib

from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.documents import translate_bytes
from zhuyi.text.languages import parse_language
from zhuyi.text.markup import Atom, Close, Open, plain_text

HOSTILE = [
    "<script>alert(1)</script>",
    "# a *b* _c_ `d` | e ~~f~~",
    "1. a --> b ]]> & &amp; c",
    "- [a](b) ![c](d) [^e] \\",
    "> \"a\" 'b' <!-- c",
    "=== {{a}} $b$ {\\an8} %s #",
    "a: http://b.example/c_d_ !",
]


class Rewriter:
    """Applies `change` to each string, and records what it was given."""

    def __init__(self, change=str, source="en", target="de", warn_of=None):
        self.change, self.warn_of = change, warn_of
        self.source, self.target = (tag and parse_language(tag) for tag in (source, target))
        self.seen = []

    @property
    def texts(self):
        return [plain_text(segment) for segment in self.seen]

    def rewrite(self, segment):
        return tuple(self.change(part) if isinstance(part, str) else part for part in segment)

    def _warnings(self, text):
        return (SimpleNamespace(kind="odd", message="odd"),) if self.warn_of and self.warn_of in text else ()

    def translate_segments(self, segments):
        self.seen += segments
        return [
            SimpleNamespace(content=self.rewrite(segment), warnings=self._warnings(plain_text(segment)))
            for segment in segments
        ]

    def translate_lines(self, lines):
        for line in lines:
            text = line.rstrip("\r\n")
            translation = self.change(text) if text.strip() else text
            yield SimpleNamespace(text=translation + line[len(text) :], warnings=self._warnings(text))


class Shuffler(Rewriter):
    """Reorders everything as far as the contract on segments allows: marks stay inside their pairs."""

    def __init__(self, change=str.upper, seed=None, **languages):
        super().__init__(change, **languages)
        self.reorder = list.reverse if seed is None else random.Random(seed).shuffle

    def rewrite(self, segment):
        levels = [[]]
        for part in super().rewrite(segment):
            if isinstance(part, Open):
                levels.append([])
            elif isinstance(part, Close):
                inner = levels.pop()
                self.reorder(inner)
                levels[-1].append([Open(part.key), *(each for group in inner for each in group), part])
            else:
                levels[-1].append([part])
        (groups,) = levels
        self.reorder(groups)
        return tuple(part for group in groups for part in group)


def upper(**options):
    return Rewriter(str.upper, **options)


def writing(text, **options):
    """A translator that answers every stretch of words with `text`."""
    return Rewriter(lambda words: text if words.strip() else words, **options)


def translate(translator, text, name):
    return translate_bytes(translator, text.encode(), name)[0].decode()


def pairs_in(path, content=None, languages=("en", "de")):
    """What a corpus reader finds in a file, which is first given `content`."""
    if content is not None:
        path.write_bytes(content)
    return [pair[:2] for pair in read_pairs(path, *map(parse_language, languages))]


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def warnings_of(translator, text, name):
    return [
        (warning.kind, warning.line)
        for warning in translate_bytes(translator, text.encode(), name)[1].warnings
    ]


def marked(segment):
    """A segment as text, with its pairs in ‹› and its atoms in ⟦⟧."""
    signs = {Open: "‹", Close: "›"}
    return "".join(
        part if isinstance(part, str) else f"⟦{part.text}⟧" if isinstance(part, Atom) else signs[type(part)]
        for part in segment
    )


def segments_of(text, name):
    """What the translator is given. One that changes nothing must give the file back."""
    translator = Rewriter()
    output = translate(translator, text, name)
    if name.endswith((".po", ".pot")):
        _check_catalogue_of_copies(text, output)
    elif name.endswith(".xlf"):
        _check_xliff_of_copies(text, output)
    else:
        assert output == text
    return list(map(marked, translator.seen))


def _check_catalogue_of_copies(template, output):
    """Each message has gained a fuzzy copy of itself, and below the header nothing else has changed."""
    for entry in polib.pofile(output):
        forms = list(entry.msgstr_plural.values()) or [entry.msgstr]
        assert forms == [entry.msgid, entry.msgid_plural][: 2 if entry.msgid_plural else 1]
        assert entry.fuzzy

    def without_translations(text):
        text = re.sub(r'(?m)^msgstr.*\n(?:".*\n)*', "", text)
        return re.sub(r"(?m)^#, fuzzy\n|(?<=^#), fuzzy", "", text).split('msgid ""\n\n', 1)[-1]

    assert without_translations(output) == without_translations(template)


def _check_xliff_of_copies(source, output):
    """Each source has gained a copy of itself as its target. The rest is the same, but for the labels."""
    copies = r"(?s)(<source>(.*?)</source>)\s*<target[^<>]*>\2</target>"
    rest, count = re.subn(copies, r"\1", output)
    assert count == source.count("<source>")
    assert re.sub(r' (?:target-language|trgLang|state|subState)="[^"]*"', "", rest) == source
