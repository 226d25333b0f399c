"""How many sentences `zhuyi data align` pairs rightly, in documents whose true pairs are known.

    python benchmarks/alignment.py
    python benchmarks/alignment.py corpus/val --to de --pairs 1000

Two documents are made from a corpus, by default the news validation set. A tenth of its pairs are spoilt on
one side: dropped, merged with the next, or split in two. A sentence is right if the memory pairs all of it
with all of its translation and nothing else, or leaves it out when its translation was dropped.
"""

import argparse
import random
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from harness.corpora import NEWS

from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.documents.aligning import align
from zhuyi.text.languages import parse_language

# The chance that a paragraph ends after a pair.
LAYOUTS = {"a sentence to a line": 1, "paragraphs": 0.25, "breaks only at headlines": 0}


class Group(NamedTuple):
    """A true pair, as each side's sentences."""

    sides: tuple[list[str], list[str]]
    originals: int = 1  # how many of the corpus's pairs it holds


def is_chinese(text: str) -> bool:
    return bool(re.search("[\u4e00-\u9fff]", text))


def merged(first: str, second: str) -> str:
    first = re.sub(r"""[.!?。！？]+(?=["”]?\Z)""", "", first)
    return f"{first}，{second}" if is_chinese(first) else f"{first}, {second}"


def split(sentence: str) -> list[str]:
    """At the comma nearest the middle, or else between two words."""
    cuts = list(re.finditer("，|, ", sentence)) or list(
        re.finditer(r" |(?<=[\u4e00-\u9fff])(?=\w)", sentence)
    )
    if not cuts:
        return [sentence]
    cut = min(cuts, key=lambda found: abs(2 * found.start() - len(sentence)))
    first, second = sentence[: cut.start()], sentence[cut.end() :]
    return [first + ("。" if is_chinese(sentence) else "."), second[:1].upper() + second[1:]]


def spoilt(pairs: Iterable[Sequence[str]], share: float, chance: random.Random) -> Iterator[Group]:
    rest = iter(pairs)
    for pair in rest:
        sides, side, originals = ([pair[0]], [pair[1]]), chance.randrange(2), 1
        fault = chance.choice(["drop", "merge", "split"]) if chance.random() < share else ""
        if fault == "drop":
            sides[side].clear()
        elif fault == "split":
            sides[side][:] = split(pair[side])
        elif fault == "merge" and (following := next(rest, None)):
            sides[side][:], originals = [merged(pair[side], following[side])], 2
            sides[1 - side].append(following[1 - side])
        yield Group(sides, originals)


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()


def judged(groups: Sequence[Group], found: Sequence[Sequence[str]]) -> tuple[float, float]:
    """The share of the sentences that are right, and of the memory's pairs that are within a true pair."""
    touched: list[set[int]] = [set() for _ in found]
    for side in (0, 1):
        texts = [letters("".join(group.sides[side])) for group in groups]
        owners, whole, position = [at for at, text in enumerate(texts) for _ in text], "".join(texts), 0
        for pair, own in zip(found, touched, strict=True):
            start = whole.index(letters(pair[side]), position)
            position = start + len(letters(pair[side]))
            own.update(owners[start:position])
    given = [["", ""] for _ in groups]
    for pair, own in zip(found, touched, strict=True):
        for at in own:
            given[at] = [so_far + letters(text) for so_far, text in zip(given[at], pair, strict=False)]
    right = sum(
        group.originals
        for group, texts in zip(groups, given, strict=True)
        if texts == [letters("".join(side)) if all(group.sides) else "" for side in group.sides]
    )
    within = sum(len(own) == 1 for own in touched)
    return right / sum(group.originals for group in groups), within / max(len(found), 1)


def documents(groups: Sequence[Group], ends: float, chance: random.Random) -> list[str]:
    """A headline, which has no full stop, always ends its line. Run on, it would be no sentence at all."""
    texts = ["", ""]
    for group in groups:
        is_end = chance.random() < ends
        for side, sentences in enumerate(group.sides):
            for sentence in sentences:
                is_whole = re.search(r"""[.!?。！？…]["'”’）)]*\Z""", sentence)
                texts[side] += sentence + (" " if is_whole and ends < 1 else "\n")
            texts[side] += "\n" * is_end
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, nargs="?", default=NEWS / "valid.tsv")
    parser.add_argument("--from", dest="source", default="en")
    parser.add_argument("--to", dest="target", default="zh")
    parser.add_argument("--pairs", type=int, help="use only the first so many")
    parser.add_argument(
        "--spoilt", type=float, default=0.1, help="the share that is dropped, merged or split"
    )
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    parser.add_argument(
        "--no-lexicon", action="store_true", help="as for languages that Zhuyi knows nothing of"
    )
    options = parser.parse_args()
    languages = parse_language(options.source), parse_language(options.target)
    pairs = [pair[:2] for pair in islice(read_pairs(options.corpus, *languages), options.pairs)]
    source = "qaa" if options.no_lexicon else options.source
    print(f"{len(pairs):,} pairs, {options.seeds} seeds.\n")
    print("| Layout | Sentences right | Worst seed | Pairs right | CPU seconds |\n" + "|---" * 5 + "|")
    for layout in options.layouts:
        scores, seconds = [], 0.0
        for seed in range(options.seeds):
            groups = list(spoilt(pairs, options.spoilt, chance := random.Random(seed)))
            with tempfile.TemporaryDirectory() as folder:
                files = Path(folder, "source.txt"), Path(folder, "target.txt")
                for file, text in zip(files, documents(groups, LAYOUTS[layout], chance), strict=True):
                    file.write_text(text, "utf-8")
                start = time.process_time()
                result = align(*files, source=source, target=options.target)
                seconds += (time.process_time() - start) / options.seeds
            scores.append(judged(groups, [unit.pair[:2] for unit in result.units]))
        right, within = zip(*scores, strict=True)
        mean, pairs_right = sum(right) / len(right), sum(within) / len(within)
        print(f"| {layout} | {mean:.1%} | {min(right):.1%} | {pairs_right:.1%} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
