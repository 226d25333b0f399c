"""The translation memory: whether exact matches are exact, what near matches gain, and its size and speed.

    python benchmarks/memory.py [exact] [near] [large] [-m MODEL] [--to LANG --catalogues FILE.po ...]

exact   Each catalogue is the memory for its own template.
near    Every fourth message is held out, and the rest are the memory. Those with a match of 80% are scored.
large   A memory of a million units is indexed, and then used by a second process. This takes minutes.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polib
from harness.corpora import CATALOGUES, NEWS, TATOEBA
from harness.processes import ZHUYI, measure
from rapidfuzz import fuzz, process

import zhuyi
from zhuyi.documents import translate_bytes
from zhuyi.evaluation.scores import corpus_scores
from zhuyi.support.notices import recording
from zhuyi.text.languages import Language, parse_language

LANGUAGES = {"source": "en", "target": "zh"}


def forms(entry: polib.POEntry) -> list[str]:
    return list(entry.msgstr_plural.values()) or [entry.msgstr]


def catalogue_of(entries: list[polib.POEntry], like: polib.POFile, *, blank: bool = False) -> bytes:
    catalogue = polib.POFile()
    catalogue.metadata = like.metadata
    for entry in entries:
        names = {name: getattr(entry, name) for name in ("msgctxt", "msgid", "msgid_plural", "flags")}
        plurals = {form: "" if blank else text for form, text in entry.msgstr_plural.items()}
        catalogue.append(polib.POEntry(**names, msgstr="" if blank else entry.msgstr, msgstr_plural=plurals))
    return str(catalogue).encode()


def translated(
    translator: zhuyi.Translator, entries: list[polib.POEntry], like: polib.POFile
) -> polib.POFile:
    content, _ = translate_bytes(translator, catalogue_of(entries, like, blank=True), "template.pot")
    return polib.pofile(content.decode())


def exact(translator: zhuyi.Translator, paths: list[Path]) -> None:
    for path in paths:
        catalogue = polib.pofile(str(path))
        entries = catalogue.translated_entries()
        output = translated(translator.with_options(memory=path), entries, catalogue)
        same = sum(forms(old) == forms(new) for old, new in zip(entries, output, strict=True))
        print(f"{path.name}: {same:,} of {len(entries):,} identical, {len(output.fuzzy_entries())} fuzzy")


def near(translator: zhuyi.Translator, paths: list[Path], scratch: Path) -> None:
    """Messages and their copied matches are chosen by rapidfuzz's ratio, not by Zhuyi's own measure."""
    everything: dict[str, list[str]] = {}
    print(f"{'BLEU':20} {'messages':>9} {'model':>7} {'copied':>7} {'memory':>7}")
    for path in paths:
        catalogue = polib.pofile(str(path))
        entries = catalogue.translated_entries()
        stored = [entry for index, entry in enumerate(entries) if index % 4 != 3]
        (scratch / path.name).write_bytes(catalogue_of(stored, catalogue))
        sources = [entry.msgid for entry in stored]
        held, copied = [], []
        for entry in entries[3::4]:
            if found := process.extractOne(entry.msgid, sources, scorer=fuzz.ratio, score_cutoff=80):
                held.append(entry)
                copied.append(stored[found[2]])
        systems = {
            "reference": held,
            "model": translated(translator, held, catalogue),
            "copied": copied,
            "memory": translated(translator.with_options(memory=scratch / path.name), held, catalogue),
        }
        texts = {name: [" ".join(forms(e)[-1].split()) for e in each] for name, each in systems.items()}
        report(path.name, texts, translator.target)
        everything = {name: everything.get(name, []) + each for name, each in texts.items()}
    report("all", everything, translator.target)


def report(name: str, texts: dict[str, list[str]], language: Language) -> None:
    systems = (texts[system] for system in ("model", "copied", "memory"))
    scores = (corpus_scores(each, texts["reference"], language).bleu for each in systems)
    print(f"{name:20} {len(texts['reference']):9,}", *(f"{score:7.1f}" for score in scores))


def write_large_memory(path: Path, units: int, dice: random.Random) -> list[str]:
    """Each unit joins two real sentences, so words are as common as they really are. Returns a sample."""
    tables = [TATOEBA / "train.tsv", NEWS / "valid.tsv"]
    pairs = [line.split("\t")[:2] for table in tables for line in table.read_text("utf-8").splitlines()]
    pairs = [(source.rstrip(".?!"), target.rstrip("。？！")) for source, target in pairs]
    sample = []
    with path.open("w", encoding="utf-8") as file:
        file.write("en\tzh\n")
        for number in range(units):
            first, second = dice.choice(pairs), dice.choice(pairs)
            source = f"{first[0]}, and {second[0]}.".replace('"', "")
            file.write(f"{source}\t{first[1]}，{second[1]}。\n".replace('"', ""))
            sample += [source] * (number % (units // 500) == 0)
    return sample


def large(model: str, units: int, scratch: Path) -> None:
    dice, memory, queries = random.Random(0), scratch / "large.tsv", scratch / "queries.json"
    sample = [source.split() for source in write_large_memory(memory, units, dice)]
    for words in sample:
        words[dice.randrange(len(words))] = dice.choice(dice.choice(sample))
    queries.write_text(json.dumps([" ".join(words) for words in sample]))
    os.environ["ZHUYI_HOME"] = str(scratch / "home")
    command = [*ZHUYI, "translate", "-m", model, "--from", "en", "--to", "zh", " ".join(sample[0])]
    measure(command)  # converts the model
    print(f"{units:,} units, {memory.stat().st_size / 1e6:.0f} MB; the command translates one near match")
    for name, options in (
        ("No memory", []),
        *((run, ["--memory", str(memory)]) for run in ("First run", "Second run")),
    ):
        cost = measure([*command, *options])
        print(f"{name}: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB", flush=True)
    subprocess.run([sys.executable, __file__, "--look-up", str(memory), str(queries)], check=True)


def look_up(memory: Path, queries: Path) -> None:
    from zhuyi.translation.memory.loading import index_of_path
    from zhuyi.translation.memory.lookup import Memory

    source, target = map(parse_language, LANGUAGES.values())
    remembered = Memory([], [index_of_path(memory, source, target)], target)
    times, found = [], 0
    for query in json.loads(queries.read_text()):
        start = time.perf_counter()
        found += remembered.nearest(query) is not None
        times.append(1000 * (time.perf_counter() - start))
    print(
        f"Near match: mean {statistics.fmean(times):.1f} ms, median {statistics.median(times):.1f} ms; "
        f"found for {found} of {len(times)} units that had one word changed"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["exact", "near"], help="by default, exact and near")
    parser.add_argument("-m", "--model", default="builtin")
    parser.add_argument("--to", default="zh", help="the catalogues' language")
    parser.add_argument("--catalogues", nargs="+", type=Path, default=sorted(CATALOGUES.glob("*.po")))
    parser.add_argument("--units", type=int, default=1_000_000)
    parser.add_argument("--look-up", nargs=2, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.look_up:
        look_up(*options.look_up)
        return
    with tempfile.TemporaryDirectory() as scratch, recording(quietly=True):
        if "large" in options.parts:  # first, since a child's peak of memory starts at its parent's
            large(options.model, options.units, Path(scratch))
        translator = zhuyi.load(options.model, source="en", target=options.to)
        if "exact" in options.parts:
            exact(translator, options.catalogues)
        if "near" in options.parts:
            near(translator, options.catalogues, Path(scratch))


if __name__ == "__main__":
    main()
