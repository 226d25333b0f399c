"""The built-in model's scores on the test sets: news, everyday sentences, and a program's messages.

    python benchmarks/builtin_quality.py

These are test sets. Score only a model that you mean to keep, and choose between models on validation pairs.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polib
from harness.corpora import CATALOGUES, NEWS, TATOEBA

import zhuyi
from zhuyi.documents import translate_file
from zhuyi.evaluation.scores import Scores, corpus_scores


def scores_of_catalogue(model: str, reviewed: Path) -> Scores:
    """Its template is translated as a file, with no memory, and compared with the reviewed messages."""
    catalogue = polib.pofile(str(reviewed))
    references = {entry.msgid_with_context: entry.msgstr for entry in catalogue.translated_entries()}
    for entry in catalogue:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    translator = zhuyi.load(model, source="en", target="zh")
    with tempfile.TemporaryDirectory() as scratch:
        catalogue.save(template := f"{scratch}/template.pot")
        translate_file(translator, template, output := f"{scratch}/translated.po")
        entries = [entry for entry in polib.pofile(output) if references.get(entry.msgid_with_context)]
    wanted = [references[entry.msgid_with_context] for entry in entries]
    return corpus_scores([entry.msgstr for entry in entries], wanted, translator.target)


def all_scores(model: str) -> Iterator[tuple[str, Scores]]:
    for source, target, columns in (("en", "zh", "1,2"), ("zh", "en", "2,1")):
        for name, pairs in (
            ("News", NEWS / f"test-{source}-{target}.tsv"),
            ("Tatoeba", TATOEBA / "test.tsv"),
        ):
            reading = zhuyi.ReadOptions(columns=columns)
            (scores,) = zhuyi.evaluate(pairs, source=source, target=target, models=model, reading=reading)
            yield f"{name}, {source} to {target}", scores
    yield "wget's messages, en to zh", scores_of_catalogue(model, CATALOGUES / "wget.zh_CN.po")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-m", "--model", default="builtin")
    print("| Text | BLEU | chrF |\n|---|---|---|")
    for name, scores in all_scores(parser.parse_args().model):
        print(f"| {name} | {scores.bleu:.1f} | {scores.chrf:.1f} |", flush=True)


if __name__ == "__main__":
    main()
