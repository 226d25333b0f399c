"""`zhuyi.evaluate`: models and files of translations, scored on one test set."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Unpack

from zhuyi.config import DecodingOptions
from zhuyi.corpus.pairs import Pair, ReadOptions
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.evaluation.scores import Scores, compare
from zhuyi.support.files import PathLike
from zhuyi.support.notices import notify
from zhuyi.text.encoding import read_lines
from zhuyi.text.languages import Language, parse_language
from zhuyi.translation import Translator, load
from zhuyi.translation.resources import Pairs


def evaluate(
    data: PathLike,
    *,
    source: str | Language,
    target: str | Language,
    models: PathLike | Translator | Sequence[PathLike | Translator] = (),
    hypotheses: PathLike | Sequence[PathLike] = (),
    reading: ReadOptions | None = None,
    progress: Callable[[int, int], None] | None = None,
    engine: str = "auto",
    precision: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    prune: bool = True,
    glossary: Pairs | None = None,
    memory: Pairs | None = None,
    split_sentences: bool | None = None,
    protect: bool | None = None,
    **decoding: Unpack[DecodingOptions],
) -> list[Scores]:
    """Score the models, then the files of hypotheses; with neither, the default model for the languages.

    Nothing is filtered from the test set. The first system is the one that the others are tested against.
    The keywords from `engine` on are those of `zhuyi.load`, and apply to every model.
    """
    source, target = parse_language(source), parse_language(target)
    models = [models] if isinstance(models, str | os.PathLike | Translator) else models
    hypotheses = [hypotheses] if isinstance(hypotheses, str | os.PathLike) else hypotheses
    if hypotheses and not models and (glossary or memory or decoding):
        raise ZhuyiError("--glossary, --memory and the search options need a model to apply to. Add -m.")
    # An iterator of pairs would be spent on the first model.
    glossary, memory = (list(table) if isinstance(table, Iterator) else table for table in (glossary, memory))

    def translator_of(model: PathLike | Translator | None) -> Translator:
        if not isinstance(model, Translator):
            model = load(
                model,
                source=source,
                target=target,
                engine=engine,
                precision=precision,
                device=device,
                threads=threads,
                prune=prune,
            )
        elif (engine, precision, device, threads, prune) != ("auto", None, "auto", None, True):
            raise ZhuyiError(
                f"{model.name} is loaded already. Give engine, precision, device, threads and prune "
                "to zhuyi.load, or name the model here."
            )
        return model.with_options(
            source=source,
            target=target,
            glossary=glossary,
            memory=memory,
            split_sentences=split_sentences,
            protect=protect,
            **decoding,
        )

    pairs = list(read_pairs(data, source, target, options=reading or ReadOptions()))
    if not pairs:
        raise ZhuyiError(f"{data} holds no sentence pairs. Give a test set with references.")
    files = [(str(path), read_lines(Path(path))) for path in hypotheses]
    if files and len(files[0][1]) > len(pairs):
        pairs = _with_blank_rows(pairs, Path(data))
    # All are opened first, so that a mistake in the last is not found after the others' work.
    translators = list(map(translator_of, models)) if models or files else [translator_of(None)]
    systems = []
    for translator in translators:
        outputs = []
        for translation in translator.translate_lines(pair.source for pair in pairs):
            outputs.append(translation.text)
            if progress:
                progress(len(outputs), len(pairs))
        systems.append((translator.name, outputs))
        if memory:
            notify(f"Reused from the memory by {translator.name}: {translator.memory_matches:,}.")
    return compare([*systems, *files], [pair.target for pair in pairs], target)


def _with_blank_rows(pairs: list[Pair], table: Path) -> list[Pair]:
    """A table's blank lines are no pairs, but a file of hypotheses that was cut from it has them too."""
    if table.suffix.lower() not in (".tsv", ".csv", ".txt") or not table.is_file():
        return pairs
    taken = {pair.line for pair in pairs}
    lines = enumerate(read_lines(table), 1)
    blank = [Pair("", "", number) for number, line in lines if not line.strip() and number not in taken]
    return sorted([*pairs, *blank], key=lambda pair: pair.line)
