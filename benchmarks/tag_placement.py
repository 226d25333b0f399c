"""How often inline tags land round the right words, on model-labelled sentences.

    python benchmarks/tag_placement.py -m google-t5/t5-small --to de
    python benchmarks/tag_placement.py --to zh

A tag counts only if it encloses exactly the labelled words, punctuation apart. It is wrong, too, where the
model left those words out. The peer puts each tag at the same share of the way through the sentence.
"""

import argparse
import csv
from pathlib import Path

import regex

import zhuyi
from zhuyi.text.markup import Close, Open, Segment
from zhuyi.translation.alignment.attention import words

LABELS = Path(__file__).parent / "data" / "tagged.tsv"


def parsed(sentence: str) -> Segment:
    """Each tag's key is its letter's code."""
    parts = filter(None, regex.split(r"(</?\w>)", sentence))
    return tuple(
        (Close if part[1] == "/" else Open)(ord(part[-2])) if part[0] == "<" else part for part in parts
    )


def text_and_ranges(segment: Segment) -> tuple[str, dict[int, slice]]:
    text, ranges = "", {}
    for part in segment:
        if isinstance(part, str):
            text += part
        else:
            ranges[part.key] = slice(ranges[part.key].start if part.key in ranges else len(text), len(text))
    return text, ranges


def in_proportion(source: str, enclosed: slice, translation: str) -> str:
    before, after = words(source), words(translation)
    first, last = (
        round(sum(start < edge for start, _ in before) * len(after) / len(before))
        for edge in (enclosed.start, enclosed.stop)
    )
    chosen = after[first:last]
    return translation[chosen[0][0] : chosen[-1][1]] if chosen else ""


def is_right(label: str, enclosed: str) -> bool:
    return bool(regex.fullmatch(rf"\W*(?:{label})\W*", enclosed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-m", "--model", default="builtin")
    parser.add_argument("--to", required=True)
    parser.add_argument("--labels", type=Path, default=LABELS)
    options = parser.parse_args()
    rows = list(csv.DictReader(options.labels.read_text("utf-8").splitlines(), delimiter="\t"))
    segments = [parsed(row["sentence"]) for row in rows]
    results = zhuyi.load(options.model, source="en", target=options.to).translate_segments(segments)
    tags = right = peer_right = untranslated = 0
    for row, segment, result in zip(rows, segments, results, strict=True):
        (source, given), (text, placed) = text_and_ranges(segment), text_and_ranges(result.content)
        for key, label in zip(given, row[options.to].split(";"), strict=True):
            tags += 1
            right += is_right(label, text[placed[key]])
            peer_right += is_right(label, in_proportion(source, given[key], text))
            untranslated += not regex.search(label, text)
            if not is_right(label, text[placed[key]]):
                print(f"{source[given[key]]} -> [{text[placed[key]]}] in: {text}")
    guessed = sum(any(warning.kind == "placement" for warning in result.warnings) for result in results)
    print(f"\n{right} of {tags} tags are right ({right / tags:.1%}); in proportion, {peer_right / tags:.1%}.")
    print(f"For {untranslated} tags the translation lacks the words.")
    print(f"{guessed} of {len(rows)} sentences needed the last resort, and carry a warning.")


if __name__ == "__main__":
    main()
