"""Time and memory for a file and for one ten times as long, in each format. All its sentences are distinct.

    python benchmarks/scaling.py --formats txt md docx
    python benchmarks/scaling.py --stand-in

Each is a whole `zhuyi translate` process with the built-in model. The time of a one-sentence file is taken
off both, since starting up would flatter the ratio. The peer is a bare CTranslate2 script on the plain text.

With --stand-in, which is for Linux, capital letters take the place of a translation, so that the format's own
cost shows. Then the time is the processor's, and the memory is the peak above that of a one-sentence file.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness.corpora import TATOEBA
from harness.documents import KINDS, write_document
from harness.processes import ZHUYI, Cost, bare_command, measure

from zhuyi.documents import translate_file
from zhuyi.documents.formats.table import FORMATS, format_of
from zhuyi.server.service.same_language import SameLanguage
from zhuyi.support.hardware import thread_count
from zhuyi.support.notices import recording
from zhuyi.text.languages import parse_language

# It makes all that is loaded only when needed, such as the detector of encodings, count as starting up.
FIRST_SENTENCE = "Then she said, “It’s 5 o’clock!” So we left (at last)."


class Shouter(SameLanguage):
    def _converted(self, text: str) -> str:
        return text.upper()


def fresh_output(file: Path) -> Path:
    """In a folder of its own, where there is no earlier run to go on from."""
    return Path(tempfile.mkdtemp(dir=file.parent), format_of(file).output_name(file))


def translate(file: Path) -> Cost:
    output = fresh_output(file)
    return measure([*ZHUYI, "translate", "--from", "en", "--to", "zh", "-i", str(file), "-o", str(output)])


def three_sizes(scratch: Path, kind: str, sentences: list[str]) -> list[Path]:
    sizes = [FIRST_SENTENCE], sentences[::10], sentences
    return [write_document(scratch / f"{len(some)}.{kind}", some) for some in sizes]


def with_model(run: Callable[[Path], Cost], files: list[Path]) -> tuple[Cost, Cost]:
    one, short, long = files
    # The short runs are the noisy ones; they go before and after the long one.
    starts, shorts = [run(one) for _ in range(3)], [run(short)]
    much = run(long)
    shorts += [run(short), run(short)]
    start = statistics.median(cost.seconds for cost in starts)
    little = statistics.median(cost.seconds for cost in shorts)
    return Cost(little - start, shorts[0].megabytes), Cost(much.seconds - start, much.megabytes)


def with_stand_in(files: list[Path]) -> tuple[Cost, Cost]:
    """For a new process. A peak never falls, so the files go from the smallest to the largest."""
    translator = Shouter(parse_language("en"), parse_language("zh"))
    costs, passages = [], []
    for file in files:
        start = time.process_time()
        with recording(quietly=True):
            passages.append(translate_file(translator, file, fresh_output(file)).translated)
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000
        costs.append(Cost(time.process_time() - start, peak))
    if not 9 < passages[-1] / max(passages[1], 1) < 11:
        raise ValueError(f"{files[-1].name} gave {passages[-1]} passages, and a tenth of it {passages[1]}.")
    little, much = (cost._replace(megabytes=cost.megabytes - costs[0].megabytes) for cost in costs[1:])
    return little, much


def report(name: str, count: int, little: Cost, much: Cost) -> None:
    print(
        f"| {name} | {count:,} | {little.seconds:.2f} | {much.seconds:.2f} "
        f"| {much.seconds / little.seconds:.1f} | {little.megabytes:.1f} | {much.megabytes:.1f} |",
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
    parser.add_argument("--formats", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--stand-in", action="store_true", help="measure the formats without a model")
    options = parser.parse_args()
    if lacking := [row.extensions[0] for row in FORMATS if row.extensions[0][1:] not in KINDS]:
        print(f"Not measured, for harness/documents.py can't write them: {', '.join(lacking)}.\n")
    english = dict.fromkeys(line.split("\t")[0] for line in options.pairs.read_text("utf-8").splitlines())
    sentences = [sentence for sentence in english if sentence.count(" ") >= 2]
    print("| Format | Sentences | A tenth, s | All, s | Ratio | A tenth, MB | All, MB |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for kind in options.formats:
            some = sentences[: options.lines if kind == "txt" else options.segments]
            files = three_sizes(scratch, kind, some)
            if options.stand_in:
                with multiprocessing.get_context("spawn").Pool(1) as process:
                    report(kind, len(some), *process.apply(with_stand_in, [files]))
                continue
            if kind == "txt":
                bare = partial(measure, bare_command(scratch, thread_count()))
                report("txt, bare CTranslate2", len(some), *with_model(bare, files))
            report(kind, len(some), *with_model(translate, files))


if __name__ == "__main__":
    main()
