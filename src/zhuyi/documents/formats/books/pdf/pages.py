"""The lines on each page. This is the only module that uses PDFium."""

import ctypes
import math
import re
import threading
import unicodedata
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from zhuyi.documents.formats.books.pdf.model import LABEL, Line, Page, Span, Style, is_unspaced, joined
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.tidy import tidy

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe in threads, even on different files
_LETTERS = limits.Item("letters", 12)
_PAGES = limits.Item("pages", 20_000)  # stands for time too

_BOLD = re.compile(
    r"bold|black|heavy|demi|-medi(?!um)|(?:cm|sf)(?:ss)?bx|cmb\d|[a-z]TB$|simhei", re.IGNORECASE
)
_CODE = re.compile(
    r"mono(?!type)|nimbusmon|courier|consol|menlo|monaco|typewriter|(?:cm|sf|tx)(?:sl|i)?tt|(?<!uni)code",
    re.I,
)
_FORMULA = re.compile(r"cm(?:mi|sy|ex|bsy)|ms[ab]m|math|mt(?:mi|sy|ex)|[tp]x(?:mi|sy|ex)", re.IGNORECASE)
# TeX draws an accent as a letter of its own, and its bitmap fonts give a ligature only a number.
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        strict=True,
    )
)
_TEX_CODES = {
    **dict(zip((11, 12, 13, 14, 15, 27, 28, 29, 30, 31), ("ff", "fi", "fl", "ffi", "ffl") * 2, strict=True)),
    **dict(zip((16, 17, 21, 22, 136), "“”–—•", strict=True)),
}
_PACKED_STREAM = re.compile(rb"stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")

Box = tuple[float, float, float, float]


class _Font(NamedTuple):
    size: float
    angle: int
    style: Style
    bold: bool
    is_named: bool


class _Glyph(NamedTuple):
    text: str
    font: _Font
    box: Box
    origin: tuple[float, float]
    space: str  # before it: "drawn", "guessed" by PDFium, or none


def read_pages(data: bytes, name: str) -> list[Page]:
    limits.spend(limits.BYTES, len(data))
    _check_expansion(data, name)
    try:
        with _ONE_AT_A_TIME:
            document = pypdfium2.PdfDocument(data)
            count = len(document)
        try:
            limits.spend(_PAGES, count)
            return [_read_page(document, number) for number in range(1, count + 1)]
        finally:
            with _ONE_AT_A_TIME:
                document.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            lock = "a password" if error.err_code == pdfium.FPDF_ERR_PASSWORD else "DRM or a certificate"
            raise ZhuyiError(
                f"{name} is locked with {lock}. Open it, and save a copy without the lock."
            ) from error
        raise ZhuyiError(
            f"{name} could not be read as a PDF. It may be damaged or cut short: get a fresh copy."
        ) from error


def _check_expansion(data: bytes, name: str) -> None:
    """PDFium unpacks a page's instructions whole, however many they are. It leaves pictures packed."""
    unpacked = position = 0
    while found := _PACKED_STREAM.search(data, position):
        position, stream = found.end(), zlib.decompressobj()
        if (
            b"/Image"
            in data[max(found.start() - 600, 0) : found.start()]
            .rpartition(b" obj")[2]
            .partition(b"/Resources")[0]
        ):
            continue
        with suppress(zlib.error):
            while not stream.eof and position < len(data):
                unpacked += len(stream.decompress(data[position : position + 4096]))
                position = min(position + 4096, len(data)) - len(stream.unused_data)
                limits.check_expansion(len(data), unpacked, name)


def _read_page(document: Any, number: int) -> Page:
    """Spending may wait for another thread's file, so nothing is spent while PDFium is held."""
    page = Page(number)
    with _ONE_AT_A_TIME, closing(document[number - 1]) as source, closing(source.get_textpage()) as text:
        count, frame = text.count_chars(), source.get_bbox()
        glyphs = list(_glyphs(text.raw, count)) if count <= limits.MAX_PASSAGE_CHARACTERS else []
        dots = _survey_drawings(source, page, frame)
    limits.check_passage(count, 0, 1, f"page {number}")
    limits.spend(_LETTERS, count)
    glyphs = [glyph for glyph in glyphs if _overlap(glyph.box, frame)]
    page.is_garbled = sum(glyph.text == "\ufffd" for glyph in glyphs) > len(glyphs) / 2
    # The parts of a tall bracket have no letters, and would cut their line in pieces.
    readable = [glyph for glyph in glyphs if (glyph.text, glyph.font.style) != ("\ufffd", "formula")]
    page.has_formulas, glyphs = len(readable) < len(glyphs), readable
    if not glyphs or page.is_garbled:
        return page
    angle = Counter(glyph.font.angle for glyph in glyphs).most_common(1)[0][0]
    upright = [glyph for glyph in glyphs if abs((glyph.font.angle - angle + 180) % 360 - 180) < 5]
    if _runs_downwards(glyphs):
        angle, upright = -90, [glyph._replace(origin=(glyph.box[0], glyph.box[3])) for glyph in glyphs]
    page.has_turned_text = len(upright) < len(glyphs)
    _, page.top, _, page.bottom = _turned(frame, angle)
    page.lines = _with_labels_attached(_lines(upright, angle))
    displayed = (line for line in page.lines if line.is_verbatim and len(line.text) > 3)
    page.has_formulas |= any(line.spans[0].style == "formula" for line in displayed)
    _add_drawn_bullets(page.lines, [_turned(dot, angle) for dot in dots])
    limits.spend(limits.TOKENS, sum(2 + len(line.spans) for line in page.lines))
    return page


def _overlap(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def _survey_drawings(source: Any, page: Page, frame: Box) -> list[Box]:
    """Note the pictures, and return the shapes small enough to be bullets."""
    area, dots, shapes = max((frame[2] - frame[0]) * (frame[3] - frame[1]), 1), [], 0
    for drawing in source.get_objects(filter=(pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH)):
        left, bottom, right, top = box = _bounds_on_page(drawing)
        width, height = right - left, top - bottom
        if drawing.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            page.pictures += width * height / area if width * height > area / 100 else 0
        elif 2 < width < 8 and abs(width - height) < 0.5:
            dots.append(box)
        shapes += 1
    page.is_blank = not page.pictures and shapes < 20
    return dots


def _bounds_on_page(drawing: Any) -> Box:
    box: Box = drawing.get_bounds()
    while drawing := drawing.container:
        box = drawing.get_matrix().on_rect(*box)
    return box


def _glyphs(text: Any, count: int) -> Iterator[_Glyph]:
    fonts: dict[bytes, _Font] = {}
    box, x, y, space = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double(), ""
    for index in range(count):
        code = pdfium.FPDFText_GetUnicode(text, index)
        if code in (9, 10, 13, 32, 0xA0, 0x3000):
            space = "guessed" if pdfium.FPDFText_IsGenerated(text, index) else "drawn"
            continue
        pdfium.FPDFText_GetLooseCharBox(text, index, box)
        pdfium.FPDFText_GetCharOrigin(text, index, x, y)
        owner = bytes(pdfium.FPDFText_GetTextObject(text, index))
        font = fonts.get(owner) or fonts.setdefault(owner, _font(text, index, box.top - box.bottom))
        if letter := _letter(text, index, code, font):
            yield _Glyph(letter, font, (box.left, box.bottom, box.right, box.top), (x.value, y.value), space)
            space = ""


def _letter(text: Any, index: int, code: int, font: _Font) -> str:
    if code == 2 and pdfium.FPDFText_IsHyphen(text, index):  # PDFium's mark for one that ends a line
        return "-"
    if not font.is_named and code in _TEX_CODES:
        return _TEX_CODES[code]
    if 0xD800 <= code < 0xDC00:
        low = pdfium.FPDFText_GetUnicode(text, index + 1)
        return chr(0x10000 + (code - 0xD800 << 10) + low - 0xDC00) if 0xDC00 <= low < 0xE000 else "\ufffd"
    if 0xDC00 <= code < 0xE000 or code in (0x200B, 0xFEFF):
        return ""
    is_unknown = font.is_named and pdfium.FPDFText_HasUnicodeMapError(text, index)
    if is_unknown or code < 32 or 0x7F <= code < 0xA0 or code in (0xFFFE, 0xFFFF) or code > 0x10FFFF:
        return "\ufffd"
    return chr(code)


def _font(text: Any, index: int, height: float) -> _Font:
    buffer, matrix = ctypes.create_string_buffer(200), pdfium.FS_MATRIX()
    pdfium.FPDFText_GetFontInfo(text, index, buffer, len(buffer), None)
    pdfium.FPDFText_GetMatrix(text, index, matrix)
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    size = abs(pdfium.FPDFText_GetFontSize(text, index)) * scale
    if not 2 < size < 2000:  # a bitmap font may count in pixels
        size = min(max(1, height), 2000)
    style: Style = "code" if _CODE.search(name) else "formula" if _FORMULA.search(name) else ""
    angle = round(math.degrees(math.atan2(matrix.b, matrix.a))) if 0 < scale < math.inf else 0
    return _Font(round(size, 1), angle, style, bool(_BOLD.search(name)), bool(name))


def _runs_downwards(glyphs: list[_Glyph]) -> bool:
    """Chinese may be set in columns, from right to left. Turned a quarter, those read as lines."""
    steps = (
        abs(one.box[0] - next_one.box[0]) < 1 and next_one.box[1] < one.box[1] and is_unspaced(one.text)
        for one, next_one in pairwise(glyphs)
    )
    return sum(steps) > max(len(glyphs) / 2, 5)


def _turned(box: Box, angle: int) -> Box:
    """Left, top, right and bottom, for one who reads text that runs at `angle`."""
    if not angle:
        return box[0], -box[3], box[2], -box[1]
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    xs, ys = zip(*((x * cos + y * sin, x * sin - y * cos) for x, y in (box[:2], box[2:])), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _lines(glyphs: list[_Glyph], angle: int) -> Iterator[Line]:
    letters: list[Span] = []
    start = end = previous = 0.0
    order = 0
    for index, glyph in enumerate(glyphs):
        left, _, right, _ = _turned(glyph.box, angle)
        font, text = glyph.font, glyph.text
        style = "" if is_unspaced(text) else font.style
        letter = Span(text, style, font.size, round(_turned(glyph.origin * 2, angle)[1], 1), font.bold)
        if letters:
            if len(letters) == 1 and _is_drop_capital(letters[0], letter) and abs(left - end) < font.size:
                letters[0] = letter._replace(text=letters[0].text)
                end = left
            last = letters[-1]
            size = max(last.size, font.size)
            if (
                abs(letter.baseline - last.baseline) > 0.6 * size
                or max(left - end, start - right) > 0.9 * size
            ):
                yield _line(letters, start, end, order)
                letters = []
            elif last.text in _ACCENTS and text.isalpha() and left < (previous + end) / 2:
                accented = text.replace("ı", "i") + _ACCENTS[letters.pop().text]
                letter = letter._replace(text=unicodedata.normalize("NFC", accented))
            elif _has_space(last, glyph, (left - end) / size):
                letters.append(last._replace(text=" "))
        start, end, order = (min(start, left), max(end, right), order) if letters else (left, right, index)
        previous = left
        letters.append(letter)
    if letters:
        yield _line(letters, start, end, order)


def _is_drop_capital(first: Span, second: Span) -> bool:
    return (
        first.text.isalpha()
        and 0.5 * second.size < first.baseline - second.baseline < first.size > 2 * second.size
    )


def _has_space(last: Span, glyph: _Glyph, gap: float) -> bool:
    if is_unspaced(last.text) and is_unspaced(glyph.text):  # a justified line spreads its characters
        return glyph.space == "drawn" or gap > 0.55
    return glyph.space == "drawn" or gap > (0.08 if glyph.space else 0.25)


def _line(letters: list[Span], left: float, right: float, order: int) -> Line:
    if "\ue000" <= letters[0].text <= "\uf8ff" and (len(letters) == 1 or letters[1].text == " "):
        letters[0] = letters[0]._replace(text="•", style="")  # from Symbol or Wingdings
    groups = groupby(letters, lambda letter: letter[1:])
    spans = [Span(tidy("".join(letter.text for letter in group)), *look) for look, group in groups]
    return Line(spans, left, right, order)


def _with_labels_attached(pieces: Iterator[Line]) -> list[Line]:
    """The gap after a bullet is no gutter."""
    lines: list[Line] = []
    for piece in pieces:
        last = lines[-1] if lines else piece
        is_next = (
            abs(piece.baseline - last.baseline) < piece.size / 2
            and 0 < piece.left - last.right < 3 * piece.size
        )
        if is_next and last.text not in "-–" and LABEL.fullmatch(last.text):
            piece = joined([lines.pop(), piece])
        lines.append(piece)
    return lines


def _add_drawn_bullets(lines: list[Line], dots: list[Box]) -> None:
    """A browser draws a list's bullets as shapes."""
    dots.sort(key=lambda dot: dot[3])
    for index, line in enumerate(lines):
        first = bisect_left(dots, line.baseline - 0.45 * line.size, key=lambda dot: dot[3])
        for left, _, right, bottom in dots[first : first + 10]:
            if bottom < line.baseline + 0.1 * line.size and 0.2 < (line.left - right) / line.size < 1.5:
                bullet = Span("• ", "", line.size, line.baseline, line.bold)
                lines[index] = Line([bullet, *line.spans], left, line.right, line.order)
                break
