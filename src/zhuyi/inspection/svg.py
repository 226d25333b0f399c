"""An attention heatmap as SVG, for a paper. static/heatmap.js draws the same figure in the page."""

import re
import unicodedata
from collections.abc import Sequence
from html import escape

import numpy as np
from numpy.typing import NDArray

from zhuyi.text.tokenizer import WORD_START

_CELL = 20
_FONT_SIZE = 12
_GAP = 6
_SCALE_HEIGHT = 30
_CAPTION_HEIGHT = 18
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def heatmap(
    weights: NDArray[np.float32], queries: Sequence[str], keys: Sequence[str], title: str, *, causal: bool
) -> str:
    """`weights` [queries, keys] as the opacity of one colour, from 0 to 1. Masked cells are grey."""
    rows, columns = list(map(_label, queries)), list(map(_label, keys))
    left, top = (max(map(_width, labels)) + 2 * _GAP for labels in (rows, columns))
    width = max(left + max(len(columns), 6) * _CELL + _GAP, _width(title) + 2 * _GAP)
    height = top + len(rows) * _CELL + _SCALE_HEIGHT + _CAPTION_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="{_FONT_SIZE}">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<text x="{_GAP}" y="{height - _GAP}">{escape(title)}</text>',
        f'<g transform="translate({left} {top})">',
    ]
    for index, label in enumerate(rows):
        parts.append(f'<text x="{-_GAP}" y="{index * _CELL + 14}" text-anchor="end">{escape(label)}</text>')
    for index, label in enumerate(columns):
        parts.append(_column_label(label, index * _CELL))
    parts.append('<g class="cells" shape-rendering="crispEdges">')
    for (row, column), weight in np.ndenumerate(weights):
        paint = 'fill="#d9d9d9"' if causal and column > row else _ink(float(weight))
        parts.append(_box(column * _CELL, row * _CELL, _CELL, _CELL, paint))
    parts.append("</g>")
    parts.append(_box(0, 0, len(columns) * _CELL, len(rows) * _CELL, 'fill="none" stroke="#999"'))
    parts.append(f'<g transform="translate(0 {len(rows) * _CELL + 10})"><text y="9">0</text>')
    parts += [_box(12 + 8 * step, 0, 8, 10, _ink(step / 10)) for step in range(11)]
    parts.append('<text x="105" y="9">1</text></g></g></svg>\n')
    return "\n".join(parts)


def _column_label(label: str, x: int) -> str:
    """Chinese stays upright and runs downwards; anything else is turned on its side."""
    if not all(map(_is_wide, label)):
        return f'<text transform="translate({x + 14} {-_GAP}) rotate(-90)">{escape(label)}</text>'
    letters = (
        f'<tspan x="{x + _CELL // 2}" y="{(index + 1 - len(label)) * _FONT_SIZE - _GAP}">{letter}</tspan>'
        for index, letter in enumerate(label)
    )
    return f'<text text-anchor="middle">{"".join(letters)}</text>'


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in ("W", "F")


def _ink(weight: float) -> str:
    return f'fill="#1d4ed8" fill-opacity="{weight:.3f}"'


def _box(x: int, y: int, width: int, height: int, paint: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" {paint}/>'


def _label(token: str) -> str:
    return _NOT_XML.sub("\ufffd", token.removeprefix(WORD_START) or "␣")


def _width(label: str) -> int:
    """Generous, because the viewer chooses the font."""
    wide = sum(_is_wide(letter) or letter in "mwMW<>" for letter in label)
    return round(_FONT_SIZE * (wide + 0.66 * (len(label) - wide)))
