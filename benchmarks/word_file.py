"""A Word file of 100 pages, beside its text as plain lines. Each is a whole `zhuyi translate` process.

    python benchmarks/word_file.py

The text is the English of the news test set, some 42,000 words, in paragraphs of four sentences. Every other
paragraph has a few words in bold or italics. The two take turns, and the median counts.
"""

import argparse
import random
import statistics
import tempfile
from pathlib import Path

import docx
from harness.corpora import news_pairs
from harness.processes import ZHUYI, measure


def write_word(paragraphs: list[str], path: Path) -> None:
    document, dice = docx.Document(), random.Random(0)
    for number, text in enumerate(paragraphs):
        if number % 2:
            document.add_paragraph(text)
            continue
        words = text.split(" ")
        start = dice.randrange(len(words) - 3)
        paragraph = document.add_paragraph("".join(f"{word} " for word in words[:start]))
        paragraph.add_run(" ".join(words[start : start + 3]), dice.choice(["Strong", "Emphasis"]))
        paragraph.add_run("".join(f" {word}" for word in words[start + 3 :]))
    document.save(str(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    sentences = [source for source, _ in news_pairs("en", "zh", validation=False)]
    paragraphs = [" ".join(sentences[first : first + 4]) for first in range(0, len(sentences), 4)]
    with tempfile.TemporaryDirectory() as scratch:
        word, text = Path(scratch, "news.docx"), Path(scratch, "news.txt")
        write_word(paragraphs, word)
        text.write_text("\n".join(paragraphs), "utf-8")
        measure([*ZHUYI, "translate", "Warm the cache."])
        costs = {word: [], text: []}
        for turn in range(rounds):
            for file, found in costs.items():
                output = file.with_stem(f"translated-{turn}")
                found.append(measure([*ZHUYI, "translate", "-i", str(file), "-o", str(output), "--to", "zh"]))
    print("| File | Median, s | Peak, MB |\n|---|---|---|")
    for file, found in costs.items():
        seconds, megabytes = zip(*found, strict=True)
        print(f"| {file.name} | {statistics.median(seconds):.1f} | {max(megabytes):.0f} |")


if __name__ == "__main__":
    main()
