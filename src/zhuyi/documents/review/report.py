"""What needs a look, worst first, as a page, a spreadsheet or JSON."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

import regex

from zhuyi.documents.results import FileFailure, FileResult, FileWarning, PassageResult
from zhuyi.errors import ZhuyiError
from zhuyi.support.workbooks import add_text_sheet
from zhuyi.text.encoding import open_binary
from zhuyi.text.markup import plain_text
from zhuyi.translation.results import ESTIMATES

Row = dict[str, Any]

_VERSION = 1
# As translators count: each character of Chinese or Japanese is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|(?=\w)[[\w'’.,\-]--[{_UNSPACED}]]+", regex.V1)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
_HEADINGS = ("File", "Place", "Source", "Translation", "Confidence", "Match", "Warnings")
_COUNTS = {"exact": "Exact matches", "near": "Near matches", "new": "New"}
_COLUMN_WIDTHS = 20, 14, 55, 55, 12, 30, 50
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { margin: 2rem auto; padding: 0 1rem; max-width: 90rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .4rem .6rem; text-align: start; vertical-align: top; border-bottom: 1px solid #8886 }
th { position: sticky; top: 0; background: Canvas }
td { white-space: pre-wrap; overflow-wrap: break-word; max-width: 30rem }
.warned { background: #f5a62322 }
"""


def review_report(
    results: FileResult | Iterable[FileResult | FileFailure], extension: str = ".html"
) -> bytes:
    """The report on one file or several. `extension` is `.html`, `.xlsx` or `.json`."""
    write = report_writer(extension)
    rows = [
        row for each in ([results] if isinstance(results, FileResult) else results) for row in rows_of(each)
    ]
    words = dict.fromkeys(_COUNTS, 0)
    for row in rows:
        words[row["origin"]] += row["words"]
    return write(sorted(rows, key=_urgency), words)


def report_writer(extension: str) -> Callable[[list[Row], dict[str, int]], bytes]:
    writers = {".html": _page, ".htm": _page, ".xlsx": _workbook, ".json": _json}
    if extension.lower() not in writers:
        raise ZhuyiError("A report is a .html, .xlsx or .json file. Give its name one of those extensions.")
    return writers[extension.lower()]


def is_a_report(path: Path) -> bool:
    """Such a page or JSON file is simply replaced. A spreadsheet may hold a reviewer's notes by now."""
    with open_binary(path) as file:
        opening = file.read(200)
    return b'"zhuyi_report"' in opening


def rows_of(result: FileResult | FileFailure) -> Iterator[Row]:
    """One for each passage, and then one for each warning that is about none of them."""
    passages: tuple[PassageResult, ...]
    if isinstance(result, FileFailure):
        passages, others = (), [FileWarning("failed", result.message)]
    else:
        passages = result.passages
        told = {
            FileWarning(w.kind, w.message, each.line, each.part) for each in passages for w in each.warnings
        }
        others = [warning for warning in result.warnings if warning not in told]
    for passage in passages:
        yield _row(result, passage, passage.warnings)
    for warning in others:
        yield _row(result, PassageResult((), (), warning.line, warning.part), [warning])


def _row(result: FileResult | FileFailure, passage: PassageResult, warnings: Iterable[Any]) -> Row:
    source, match = plain_text(passage.source), passage.match
    is_exact = passage.corrected or (match and match.percent == 100)
    return {
        "file": result.source.as_posix() if result.source.name else "",
        "location": passage.location,
        "source": source,
        "text": plain_text(passage.translation),
        "confidence": None if passage.confidence is None else round(passage.confidence, 3),
        "match": match and asdict(match),
        "warnings": [{"kind": each.kind, "message": each.message} for each in warnings],
        "origin": "exact" if is_exact else "near" if match else "new",
        "corrected": passage.corrected,
        "words": len(_WORD.findall(source)),
    }


def _urgency(row: Row) -> tuple[int, int, bool, float]:
    """Failed checks, then doubts, then the rest by confidence. What a person wrote comes last."""
    failed = sum(warning["kind"] not in ESTIMATES for warning in row["warnings"])
    return -failed, -bool(row["warnings"]), row["origin"] == "exact", row["confidence"] or 0


def _cells(row: Row) -> list[str]:
    match = "corrected" if row["corrected"] else f"{row['match']['percent']}%" if row["match"] else ""
    if row["origin"] == "near":
        match += f"\n{row['match']['source']}\n{row['match']['text']}"
    confidence = "" if row["confidence"] is None else f"{row['confidence']:.0%}"
    warnings = "\n".join(f"{each['kind']}: {each['message']}" for each in row["warnings"])
    cells = row["file"], row["location"], row["source"], row["text"], confidence, match, warnings
    return [_UNPRINTABLE.sub("\ufffd", cell) for cell in cells]


def _json(rows: list[Row], words: dict[str, int]) -> bytes:
    report = {"zhuyi_report": _VERSION, "words": words, "segments": rows}
    return json.dumps(report, ensure_ascii=False, indent=1).encode(errors="backslashreplace") + b"\n"


def _page(rows: list[Row], words: dict[str, int]) -> bytes:
    body = "".join(
        ('<tr class="warned">' if row["warnings"] else "<tr>")
        + "".join(f'<td dir="auto">{escape(cell)}</td>' for cell in _cells(row))
        + "</tr>\n"
        for row in rows
    )
    warned = sum(bool(row["warnings"]) for row in rows)
    counts = "".join(f"<li>{label}: {words[name]:,} words</li>" for name, label in _COUNTS.items())
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="zhuyi_report">
<title>Translation report</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>{_STYLE}</style></head><body><h1>Translation report</h1>
<ul>{counts}</ul>
<p>Rows with warnings: {warned:,} of {len(rows):,}. The worst come first.</p>
<table><thead><tr>{"".join(f"<th>{heading}</th>" for heading in _HEADINGS)}</tr></thead>
<tbody translate="no">
{body}</tbody></table></body></html>
""".encode()


def _workbook(rows: list[Row], words: dict[str, int]) -> bytes:
    from xlsxwriter import Workbook

    table = [list(_HEADINGS), *map(_cells, rows)]
    with Workbook(content := BytesIO(), {"in_memory": True}) as workbook:
        sheet = add_text_sheet(workbook, "Review", table, _COLUMN_WIDTHS, "Write it as .html or .json.")
        percentage = workbook.add_format({"num_format": "0%", "valign": "top"})
        for number, row in enumerate(rows, 1):
            if row["confidence"] is not None:
                sheet.write_number(number, _HEADINGS.index("Confidence"), row["confidence"], percentage)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(_HEADINGS) - 1)
        counts = workbook.add_worksheet("Words")
        counts.set_column(0, 0, 20)
        for number, (name, label) in enumerate(_COUNTS.items()):
            counts.write_row(number, 0, (label, words[name]))
    return content.getvalue()
