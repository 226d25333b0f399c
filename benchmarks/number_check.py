"""How often a number changes with no warning, and how often a person's translation gets one.

    python benchmarks/number_check.py [--model MODEL] [--references FILE.tsv ...] [--show]

The labelled sentences go through the model both ways, and harness/spellings.py judges what comes out.
The references are pairs of English and Chinese that people translated.
"""

import argparse
from pathlib import Path

from harness.corpora import DATA
from harness.spellings import is_unchanged, table

import zhuyi
from zhuyi.text.languages import parse_language
from zhuyi.translation.checks.findings import Side, numbers


def share(part: list, whole: list) -> str:
    return f"{len(part)} of {len(whole)} ({len(part) / len(whole):.1%})"


def labelled(model: str, source: str, target: str, show: bool) -> None:
    rows = table("numbers.tsv")
    refused = [row[target] for row in rows if not is_unchanged(row[target], row["quantities"], target)]
    assert not refused, f"The labels do not fit their own sentences: {refused}"

    translator = zhuyi.load(model, source=source, target=target)
    sources = [row[source] for row in rows]
    print(f"{source} to {target}")
    for name, protect in (("Unaided", False), ("With retries", True)):
        results = translator.with_options(protect=protect).translate_detailed(sources)
        changed, intact = [], []
        for result, row in zip(results, rows, strict=True):
            (intact if is_unchanged(result.text, row["quantities"], target) else changed).append(result)
        kinds = {result.source: {warning.kind for warning in result.warnings} for result in results}
        # A doubt about the whole sentence does not count, for a weak model earns one nearly everywhere.
        silent = [each for each in changed if not kinds[each.source] & {"number", "placement", "symbol"}]
        alarms = [each for each in intact if "number" in kinds[each.source]]
        print(f"  {name}: {share(changed, rows)} changed, {share(silent, rows)} with no warning of it;")
        print(f"    {share(alarms, intact)} unchanged ones got a number warning")
        for verdict, found in (("silent", silent), ("alarm", alarms)) if show else ():
            for result in found:
                print(f"    {verdict}: {result.source} -> {result.text}")


def references(path: Path, show: bool) -> None:
    pairs = [line.split("\t")[:2] for line in path.read_text("utf-8").splitlines()]
    languages = parse_language("en"), parse_language("zh")
    sides = [list(map(Side, pair, languages)) for pair in pairs]
    forward = [found for english, chinese in sides for found in numbers(english, chinese)]
    backward = [found for english, chinese in sides for found in numbers(chinese, english)]
    print(
        f"{path.name}: {share(forward, pairs)} warned of from English, {share(backward, pairs)} from Chinese"
    )
    for warning in forward if show else ():
        print(f"    {warning.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="builtin")
    news = [DATA / "news" / name for name in ("test-en-zh.tsv", "test-zh-en.tsv")]
    parser.add_argument("--references", nargs="*", type=Path, default=news)
    parser.add_argument("--show", action="store_true", help="print each miss and each false alarm")
    options = parser.parse_args()
    for source, target in (("en", "zh"), ("zh", "en")):
        labelled(options.model, source, target, options.show)
    for path in options.references:
        references(path, options.show)


if __name__ == "__main__":
    main()
