"""Distillation: a teacher's translations become the pairs that a student learns from (Kim and Rush, 2016).

They are more literal and more regular than a person's, so a far smaller network can learn them.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from zhuyi.corpus.pairs import ReadOptions, counted
from zhuyi.corpus.readers.locating import holds_pairs
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import decompressed
from zhuyi.support.caches import digest, locked, mark_used, remove_unused, writable_cache
from zhuyi.support.files import PathLike, atomic_file
from zhuyi.support.journal import Journal
from zhuyi.support.notices import notify
from zhuyi.text.encoding import can_rewind, iter_lines, open_binary
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.training.budget import format_duration
from zhuyi.training.options import DataOptions
from zhuyi.training.ranks import Ranks
from zhuyi.translation import Translator, load

_SECONDS_BETWEEN_NOTES = 30
# Warnings of a line that is unfit to learn from.
_SPOILED = {"loop", "length_limit", "short", "long", "untranslated", "fragment"}


def distilled(files: DataOptions, teacher: PathLike, ranks: Ranks) -> DataOptions:
    """With the teacher's translations for the training pairs."""
    source, target = languages = files.source, files.target
    translator = load(
        teacher, source=source, target=target, device=ranks.engine_device, threads=ranks.threads
    )
    taught = [_teach(translator, text, languages, files.reading) for text in files.training]
    ranks.highest(0)  # waits for the slowest host
    return replace(files, training=taught, is_taught=True)


def _teach(
    teacher: Translator, text: PathLike, languages: tuple[Language, Language], options: ReadOptions
) -> Path:
    """Have `teacher` translate `text`, or go on doing so. Returns the prefix of the two aligned files."""
    path = Path(text).expanduser()
    if holds_pairs(path):
        notify(f"{text} holds pairs. Only their sources are used: the teacher gives the translations.")

    def sources() -> Iterator[str]:
        return filter(None, map(normalise, _read_sources(path, languages, options)))

    cache = writable_cache("teacher")
    total, name = _count_and_digest(sources())
    if not total:
        raise ZhuyiError(f"{text} holds no text. Give the teacher a file with a sentence on each line.")
    folder = cache / digest(name, teacher.signature())
    sides = folder / "pairs.src", folder / "pairs.tgt"
    with locked(folder):
        remove_unused(cache)
        folder.mkdir(exist_ok=True)
        mark_used(folder)
        if all(map(Path.is_file, sides)):
            notify(f"Reusing {teacher.name}'s translations of {text}.")
        else:
            journal = Journal(folder / "journal", folder.name, str)
            translations = journal.results(sources(), lambda rest: _translate(teacher, rest))
            reported = _with_progress(translations, journal.count(), total, teacher.name)
            if spoiled := total - _write_pairs(zip(sources(), reported, strict=True), sides):
                notify(f"Left out {counted(spoiled, 'line')} that the teacher translated badly.")
            journal.path.unlink()
    return folder / "pairs"


def _read_sources(path: Path, languages: tuple[Language, Language], options: ReadOptions) -> Iterator[str]:
    if holds_pairs(path):
        yield from (pair.source for pair in read_pairs(path, *languages, options=options))
        return
    with open_binary(path) as stream:
        if not can_rewind(stream):
            raise ZhuyiError(f"{path} is a pipe, but a teacher's work must be resumable. Save it as a file.")
        yield from iter_lines(decompressed(stream, name=str(path)), name=str(path), encoding=options.encoding)


def _count_and_digest(lines: Iterator[str]) -> tuple[int, str]:
    count, content = 0, hashlib.sha256()
    for line in lines:
        count += 1
        content.update(f"{line}\n".encode())
    return count, content.hexdigest()


def _translate(teacher: Translator, lines: Iterator[str]) -> Iterator[str]:
    """Empty, for a line that is unfit to learn from."""
    for translation in teacher.translate_lines(lines):
        is_spoiled = any(warning.kind in _SPOILED for warning in translation.warnings)
        yield "" if is_spoiled else normalise(translation.text)


def _with_progress(translations: Iterator[str], had: int, total: int, name: str) -> Iterator[str]:
    resumed = f", going on after the first {had:,}" if had else ""
    notify(f"{name} is translating {counted(total, 'line')}{resumed}. This does not count against --time.")
    started = said_at = time.monotonic()
    for done, translation in enumerate(translations, 1):
        yield translation
        if done > had and (now := time.monotonic()) - said_at > _SECONDS_BETWEEN_NOTES:
            left = (now - started) / (done - had) * (total - done)
            notify(f"teacher  {done:,} of {total:,} lines  {format_duration(left)} left")
            said_at = now
    notify(f"The teacher took {format_duration(time.monotonic() - started)}.")


def _write_pairs(pairs: Iterator[tuple[str, str]], sides: tuple[Path, Path]) -> int:
    written = 0
    with ExitStack() as stack:
        files = [stack.enter_context(atomic_file(side)) for side in sides]
        for pair in pairs:
            if all(pair):
                written += 1
                for file, text in zip(files, pair, strict=True):
                    file.write(f"{text}\n".encode())
    return written
