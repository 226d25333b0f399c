"""What the costliest files of each format take: each must be translated or refused within 2 GB.

Every file is made at several sizes, and read in a process of its own whose address space is capped.
A stand-in takes the model's place. The books must be accepted. For Linux.

    python benchmarks/file_limits.py
    python benchmarks/file_limits.py --only docx --scales 1
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import deque
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

CAP = 2_000_000_000
PAGES = 2000  # of 500 words
SENTENCE = "The committee’s report, which few had read, was put before the house on day {} of the session. "
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
SHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
OFFICE = "urn:oasis:names:tc:opendocument:xmlns"
CUE = "1\n00:00:01,000 --> 00:00:02,000\n"


def zipped(members: dict[str, str]) -> bytes:
    package = BytesIO()
    with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return package.getvalue()


def docx(body: str) -> bytes:
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    types = f'<Types><Override PartName="/word/document.xml" ContentType="{kind}"/></Types>'
    document = f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
    return zipped({"[Content_Types].xml": types, "word/document.xml": document})


def xlsx(rows: str, strings: str = "<si><t>Go on.</t></si>", sheets: int = 1) -> bytes:
    listed = "".join(f'<sheet name="s{n}" sheetId="{n + 1}" r:id="r"/>' for n in range(sheets))
    relation = f'<Relationships xmlns="{PACKAGE}/relationships"><Relationship Id="r" Type="{RELATIONS}/'
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": f'{relation}officeDocument" Target="xl/workbook.xml"/></Relationships>',
            "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": f'{relation}worksheet" Target="worksheets/s.xml"/></Relationships>',
            "xl/sharedStrings.xml": f'<sst xmlns="{SHEET}">{strings}</sst>',
            "xl/worksheets/s.xml": f'<worksheet xmlns="{SHEET}"><sheetData>{rows}</sheetData></worksheet>',
        }
    )


def ods(rows: int, columns: int, text: str = "Go on.") -> bytes:
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="string">'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}<text:p>{text}</text:p>'
    names = " ".join(f'xmlns:{name}="{OFFICE}:{name}:1.0"' for name in ("office", "table", "text"))
    table = f'<table:table table:name="s">{row}</table:table-cell></table:table-row></table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {names}>{table}</office:document-content>",
        }
    )


def xliff(units: str) -> str:
    return f'<xliff version="1.2"><file source-language="en"><body>{units}</body></file></xliff>'


def unit(source: str, target: str = "") -> str:
    return f"<trans-unit><source>{source}</source>{target and f'<target>{target}</target>'}</trans-unit>"


def tmx(text: str, count: int = 1, before: str = "") -> str:
    variants = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code in ("en", "de"))
    return f"<tmx><body>{before}{f'<tu>{variants}</tu>' * count}</body></tmx>"


def run(text: str, look: str = "") -> str:
    return f"<w:r>{look and f'<w:rPr>{look}</w:rPr>'}<w:t>{text}</w:t></w:r>"


def word_book(pages: int) -> bytes:
    """As Word saves a text that was much edited: ten paragraphs a page, of seven runs with fonts."""
    font = '<w:rFonts w:ascii="Georgia" w:hAnsi="Georgia"/><w:sz w:val="22"/><w:lang w:val="en-GB"/>'
    start = '<w:p w:rsidR="00A1B2C3" w:rsidRDefault="00A1B2C3"><w:pPr><w:pStyle w:val="Body"/></w:pPr>'

    def paragraph(number: int) -> str:
        halves = SENTENCE.format(number).partition("was ")[::2] * 3
        return start + "".join(run(half, font) for half in halves) + run("See.", "<w:i/>" + font) + "</w:p>"

    return docx("".join(map(paragraph, range(10 * pages))))


def markdown_book(pages: int) -> str:
    paragraph = f"{SENTENCE}\n" * 3
    page = (
        f"## Part {{0}}\n\n{paragraph}It is *said* so in [the notes](n{{0}}.md), under `x`.\n\n"
        + f"{paragraph}\n" * 8
        + "- The first **point** of {0}\n- Another\n\n| Name | Use |\n|---|---|\n| One | Day {0} |\n\n"
    ).replace("{}", "{0}")
    return "".join(page.format(number).replace(" \n", "\n") for number in range(pages))


# Each is made with n = 1,900,000 times the scale.
FILES: dict[str, Callable[[int], str | bytes]] = {
    "paragraphs.docx": lambda n: docx(f"<w:p>{run('Go')}</w:p>" * n),
    "empty paragraphs.docx": lambda n: docx("<w:p/>" * 4 * n),
    "one paragraph.docx": lambda n: docx(f"<w:p>{(run('Go ') + run('on ', '<w:b/>')) * (n // 2)}</w:p>"),
    "repeated look.docx": lambda n: docx(
        f"<w:p><w:r><w:rPr>{'<w:b/>' * 5000}</w:rPr>{'<w:tab/>' * (n // 10)}</w:r></w:p>"
    ),
    "deep.docx": lambda n: docx(f"<w:p>{'<w:ins>' * 150}{run('Go')}{'</w:ins>' * 150}</w:p>" * (n // 300)),
    "paragraphs.md": lambda n: "Go\n\n" * n,
    "items.md": lambda n: "- Go\n" * n,
    "cells.md": lambda n: ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a|\n" * 250 + "\n") * (n // 10_000),
    "one paragraph.md": lambda n: "*Go* on " * n,
    "blank lines.md": lambda n: "Go" + "\n" * 10 * n,
    "deep.md": lambda n: (">" * 150 + "Go\n\n") * (n // 50),
    "paragraphs.html": lambda n: "<p>Go" * n,
    "attributes.html": lambda n: '<img alt="Go" title="On">' * n,
    "one paragraph.html": lambda n: "<b>Go</b> on " * n,
    "one text.html": lambda n: "Go on. " * 10 * n,
    "one tag.html": lambda n: f"<p {' '.join(f'a{i}' for i in range(5 * n))}>Go",
    "long paragraphs.html": lambda n: "😀" + f"<p>{'Go on. ' * 1000}" * (n // 100),
    "deep.html": lambda n: f"<p>{'<b>' * 150}Go{'</b>' * 150}" * (n // 150),
    "units.xlf": lambda n: xliff(unit("Go") * n),
    "one unit.xlf": lambda n: xliff(unit("Go <x/>" * n)),
    "deep.xlf": lambda n: xliff(unit(f"{'<g>' * 150}Go{'</g>' * 150}") * (n // 150)),
    "messages.po": lambda n: "".join(f'msgid "Go {i}"\nmsgstr ""\n' for i in range(n)),
    "one message.po": lambda n: f'msgid "{"Go %s " * n}"\nmsgstr ""\n',
    "many strings.po": lambda n: "msgid " + '"Go"' * 15 * n + '\nmsgstr ""\n',
    "messages.json": lambda n: "[" + '"Go",' * n + "0]",
    "empty lists.json": lambda n: "[" + "[]," * 10 * n + "0]",
    "one message.json": lambda n: f'["{"Go {a} " * n}"]',
    "deep.json": lambda n: "[" * 190 + '"",' * n + "0" + "]" * 190,
    "cues.srt": lambda n: f"{CUE}Go.\n\n" * n,
    "speakers.srt": lambda n: CUE + "- Go\n" * n,
    "one cue.srt": lambda n: CUE + "Go on\n" * n,
    "deep.vtt": lambda n: "WEBVTT\n\n" + f"{CUE}{'<b>' * 150}Go.{'</b>' * 150}\n\n" * (n // 150),
    "corpus units.xlf": lambda n: xliff(unit("Go", "Geh") * n),
    "corpus messages.po": lambda n: 'msgid "Go"\nmsgstr "Geh"\n' * 2 * n,
    "corpus one unit.tmx": lambda n: tmx("Go<ph/>" * 4 * n),
    "corpus other tags.tmx": lambda n: tmx("Go", before="<a/>" * 10 * n),
    "corpus rows.xlsx": lambda n: xlsx(("<row>" + '<c t="s"><v>0</v></c>' * 2 + "</row>") * n),
    "corpus far cell.xlsx": lambda n: xlsx(f'<row><c><v>1</v></c><c r="AW{n // 2}"><v>1</v></c></row>'),
    "corpus one string.xlsx": lambda n: xlsx(
        ("<row>" + '<c t="s"><v>0</v></c>' * 2 + "</row>") * (n // 20), f"<si><t>{'Go on. ' * 4000}</t></si>"
    ),
    "corpus sheets.xlsx": lambda n: xlsx(
        '<row><c><v>1</v></c><c r="Z100000"><v>1</v></c></row>', sheets=n // 10_000
    ),
    "corpus repeats.ods": lambda n: ods(n // 2, 50),
    "corpus one string.ods": lambda n: ods(n // 20, 2, "Go on. " * 4000),
}
BOOKS = {"book.docx": word_book, "book.md": markdown_book}


def work_on(path: Path) -> None:
    """In the capped process. Prints the outcome, the processor's seconds, the counted cost and the peak."""
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    from zhuyi.corpus.readers.reading import read_pairs
    from zhuyi.documents import translate_file
    from zhuyi.errors import ZhuyiError
    from zhuyi.server.service.same_language import SameLanguage
    from zhuyi.support import limits
    from zhuyi.text.languages import parse_language

    class Shouter(SameLanguage):
        def _converted(self, text: str) -> str:
            return text.upper()

    counted: deque[int] = deque([0], maxlen=1)
    limits.cost_watcher.set(counted.append)
    languages = parse_language("en"), parse_language("de")
    try:
        if path.name.startswith("corpus"):
            outcome = f"accepted: {len(list(read_pairs(path, *languages))):,} pairs"
        else:
            result = translate_file(Shouter(*languages), path, path.with_stem("output"))
            outcome = f"accepted: {result.translated:,} passages"
    except ZhuyiError as error:
        outcome = "refused: " + str(error).replace(str(path), "").strip(" ,")
    # Not ru_maxrss, which starts from the parent's.
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) // 1000
    print(f"{time.process_time():.1f} | {counted[0] // limits.MEGABYTE:,} | {peak:,} | {outcome}")


def measure(name: str, content: str | bytes) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        size = path.write_bytes(content.encode() if isinstance(content, str) else content)
        command = [sys.executable, __file__, "--work-on", str(path)]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
    row = process.stdout.strip() or f"| | | FAILED: {process.stderr.strip()[-200:]!r}"
    print(f"| {name} | {size / 1e6:.1f} | {row} |", flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="words of the files' names")
    parser.add_argument("--scales", nargs="+", type=float, default=[1, 0.5, 0.25, 0.12])
    parser.add_argument("--pages", type=int, default=PAGES)
    parser.add_argument("--work-on", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work_on:
        work_on(arguments.work_on)
        return
    print("| File | MB | CPU seconds | Counted MB | Peak MB | Outcome |\n|---|---|---|---|---|---|")
    failures = 0
    for name in (name for name in (*BOOKS, *FILES) if any(word in name for word in arguments.only)):
        if name in BOOKS:
            failures += "accepted" not in measure(name, BOOKS[name](arguments.pages))
            continue
        for scale in arguments.scales:  # down to the first size that is accepted
            row = measure(name, FILES[name](int(1_900_000 * scale)))
            failures += "FAILED" in row
            if "accepted" in row:
                break
    sys.exit(f"{failures} failed." if failures else 0)


if __name__ == "__main__":
    main()
