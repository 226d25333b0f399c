"""`zhuyi.evaluate`: models and files of translations, scored on one test set."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from zhuyi.corpus.pairs import Pair, ReadOptions
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.evaluation.scores import Scores, compare
from zhuyi.support.files import PathLike
from zhuyi.text.encoding import read_lines
from zhuyi.text.languages import Language, parse_language
from zhuyi.translation import Translator, load


def evaluate(
    data: PathLike,
    *,
    source: str | Language,
    target: str | Language,
    models: PathLike | Translator | Sequence[PathLike | Translator] = (),
    hypotheses: PathLike | Sequence[PathLike] = (),
    reading: ReadOptions | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Scores]:
    """Score the models, then the files of hypotheses; with neither, the default model for the languages.

    Nothing is filtered from the test set. The first system is the one that the others are tested against.
    """
    source, target = parse_language(source), parse_language(target)
    models = [models] if isinstance(models, str | os.PathLike | Translator) else models
    hypotheses = [hypotheses] if isinstance(hypotheses, str | os.PathLike) else hypotheses
    pairs = list(read_pairs(data, source, target, options=reading or ReadOptions()))
    if not pairs:
        raise ZhuyiError(f"{data} holds no sentence pairs. Give a test set with references.")
    files = [(str(path), read_lines(Path(path))) for path in hypotheses]
    if files and len(files[0][1]) > len(pairs):
        pairs = _with_blank_rows(pairs, Path(data))
    systems = []
    for model in models or ([] if files else [load(source=source, target=target)]):
        translator = model if isinstance(model, Translator) else load(model, source=source, target=target)
        translator = translator.with_options(source=source, target=target)
        outputs = []
        for translation in translator.translate_lines(pair.source for pair in pairs):
            outputs.append(translation.text)
            if progress:
                progress(len(outputs), len(pairs))
        systems.append((translator.name, outputs))
    return compare([*systems, *files], [pair.target for pair in pairs], target)


def _with_blank_rows(pairs: list[Pair], table: Path) -> list[Pair]:
    """A table's blank lines are no pairs, but a file of hypotheses that was cut from it has them too."""
    if table.suffix.lower() not in (".tsv", ".csv", ".txt") or not table.is_file():
        return pairs
    taken = {pair.line for pair in pairs}
    lines = enumerate(read_lines(table), 1)
    blank = [Pair("", "", number) for number, line in lines if not line.strip() and number not in taken]
    return sorted([*pairs, *blank], key=lambda pair: pair.line)
