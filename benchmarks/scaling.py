"""Time and memory for a file and for one ten times as long, all of whose sentences are distinct.

    python benchmarks/scaling.py

Each is a whole `zhuyi translate` process with the built-in model. The time of a one-sentence file is taken
off both, since starting up would flatter the ratio. The peer is a bare CTranslate2 script on the plain text.
"""

import argparse
import html
import json
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import docx
import polib
from harness.corpora import TATOEBA
from harness.processes import ZHUYI, Cost, bare_command, measure

from zhuyi.support.hardware import thread_count


def emphasised(sentence: str, before: str, after: str) -> str:
    first, second, *rest = sentence.split(" ")
    return " ".join([first, f"{before}{second}{after}", *rest])


def cue(index: int, sentence: str) -> str:
    start = f"{index // 3600:02}:{index // 60 % 60:02}:{index % 60:02}"
    return f"{index + 1}\n{start},000 --> {start},900\n{sentence}\n\n"


def xliff(sentences: list[str]) -> str:
    units = (
        f'<trans-unit id="{n}"><source>{html.escape(s)}</source></trans-unit>'
        for n, s in enumerate(sentences)
    )
    opening = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en">'
    return f"{opening}<body>{''.join(units)}</body></file></xliff>"


TEXT_FORMATS: dict[str, Callable[[list[str]], str]] = {
    "txt": "\n".join,
    "md": lambda sentences: "\n\n".join(emphasised(s, "**", "**") for s in sentences),
    "html": lambda sentences: "\n".join(
        f"<p>{emphasised(html.escape(s), '<b>', '</b>')}</p>" for s in sentences
    ),
    "srt": lambda sentences: "".join(map(cue, range(len(sentences)), sentences)),
    "po": lambda sentences: "\n".join(str(polib.POEntry(msgid=s)) for s in sentences),
    "xlf": xliff,
    "json": lambda sentences: json.dumps({f"key{n}": s for n, s in enumerate(sentences)}, indent=1),
}


def write(path: Path, sentences: list[str]) -> Path:
    if path.suffix == ".docx":
        document = docx.Document()
        for sentence in sentences:
            document.add_paragraph(sentence)
        document.save(str(path))
    else:
        path.write_text(TEXT_FORMATS[path.suffix[1:]](sentences), "utf-8")
    return path


def translate(file: Path) -> Cost:
    output = file.with_stem("translated")
    output.unlink(missing_ok=True)
    return measure([*ZHUYI, "translate", "--from", "en", "--to", "zh", "-i", str(file), "-o", str(output)])


def report(name: str, run: Callable[[Path], Cost], scratch: Path, kind: str, sentences: list[str]) -> None:
    sizes = sentences[:1], sentences[::10], sentences
    one, short, long = (write(scratch / f"{len(some)}.{kind}", some) for some in sizes)
    # The short runs are the noisy ones; they go before and after the long one.
    starts, shorts = [run(one) for _ in range(3)], [run(short)]
    long_cost = run(long)
    shorts += [run(short), run(short)]
    start = statistics.median(cost.seconds for cost in starts)
    little, much = statistics.median(cost.seconds for cost in shorts) - start, long_cost.seconds - start
    print(
        f"| {name} | {len(sentences):,} | {little:.2f} | {much:.2f} | {much / little:.1f} "
        f"| {shorts[0].megabytes:.0f} | {long_cost.megabytes:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "pairs",
        type=Path,
        nargs="?",
        default=TATOEBA / "train.tsv",
        help="a TSV file whose first column is English",
    )
    parser.add_argument("--lines", type=int, default=20_000, help="of the longer plain text")
    parser.add_argument("--segments", type=int, default=4000, help="of the longer documents")
    parser.add_argument("--formats", nargs="+", default=[*TEXT_FORMATS, "docx"])
    options = parser.parse_args()
    english = dict.fromkeys(line.split("\t")[0] for line in options.pairs.read_text("utf-8").splitlines())
    sentences = [sentence for sentence in english if sentence.count(" ") >= 2]
    print("| Format | Sentences | A tenth, s | All, s | Ratio | A tenth, MB | All, MB |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        bare, lines = bare_command(scratch, thread_count()), sentences[: options.lines]
        if "txt" in options.formats:
            report("txt, bare CTranslate2", lambda file: measure(bare, file), scratch, "txt", lines)
        for kind in options.formats:
            report(kind, translate, scratch, kind, lines if kind == "txt" else sentences[: options.segments])


if __name__ == "__main__":
    main()
