"""What protecting text and enforcing a glossary do to t5-small's BLEU on the WMT sample.

    python benchmarks/protection_and_glossary.py

The peer is the same model unaided: no stand-ins, no retries, no glossary.
"""

import argparse
import csv
from pathlib import Path

import regex
import sacrebleu
from harness.corpora import WMT_SAMPLE

import zhuyi
from zhuyi.text.spans import find_spans
from zhuyi.translation.terms.glossary import Glossary

LABELS = Path(__file__).parent / "data"
SPANS = [
    "{name}",
    "%s",
    "https://example.org/a-b",
    "`run -x`",
    "ann@example.org",
    "{{user.id}}",
    "4400077701",
]


def table(path: Path) -> list[list[str]]:
    return list(csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t"))[1:]


def last_resorts(results: list[zhuyi.Translation]) -> int:
    return sum(warning.kind == "placement" for result in results for warning in result.warnings)


def report_spans(name: str, results: list[zhuyi.Translation]) -> None:
    spans = [(result, result.source[a:b]) for result in results for a, b, _ in find_spans(result.source)]
    kept = sum(result.text.count(span) == result.source.count(span) for result, span in spans)
    print(f"{name}: {kept} of {len(spans)} spans kept, {last_resorts(results)} by the last resort")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "prefix",
        nargs="?",
        default=WMT_SAMPLE,
        help="PREFIX.en and PREFIX.de are the sentences and their references",
    )
    parser.add_argument("--terms", type=Path, default=LABELS / "news-terms.tsv")
    options = parser.parse_args()
    sources, references = (
        Path(f"{options.prefix}.{code}").read_text("utf-8").splitlines() for code in ("en", "de")
    )
    translator = zhuyi.load("google-t5/t5-small", source="en", target="de")

    def bleu(results: list[zhuyi.Translation]) -> str:
        return f"BLEU {sacrebleu.corpus_bleu([result.text for result in results], [references]).score:.2f}"

    unaided = translator.with_options(protect=False).translate_detailed(sources)
    protected = translator.translate_detailed(sources)
    report_spans(f"Unaided, {bleu(unaided)}", unaided)
    report_spans(f"Protected, {bleu(protected)}", protected)

    # News has few spans, so these everyday sentences get one in the place of each tagged phrase.
    made_up = [
        regex.sub("<b>.*</b>", SPANS[index % len(SPANS)], regex.sub("<i>.*</i>", "{other}", row[0]))
        for index, row in enumerate(table(LABELS / "tagged.tsv"))
    ]
    report_spans("Made-up, unaided", translator.with_options(protect=False).translate_detailed(made_up))
    report_spans("Made-up, protected", translator.translate_detailed(made_up))

    pairs = [(source, target) for source, target in table(options.terms)]
    glossary = Glossary(pairs)
    found = [glossary.find(source, unaided[0].source_language) for source in sources]
    missed = {
        term.translation
        for terms, result, reference in zip(found, unaided, references, strict=True)
        for term in terms
        if term.translation in reference and term.translation not in result.text
    }
    enforced = translator.with_options(glossary=pairs).translate_detailed(sources)
    print(f"Glossary: {len(pairs)} terms, {len(missed)} of them in a reference and missed unaided")
    for name, results in (("Unaided", unaided), ("With the glossary", enforced)):
        appear = [
            term.translation in result.text
            for terms, result in zip(found, results, strict=True)
            for term in terms
        ]
        print(
            f"{name}, {bleu(results)}: the term appears in {sum(appear)} of {len(appear)} places, "
            f"{last_resorts(results)} by the last resort"
        )


if __name__ == "__main__":
    main()
