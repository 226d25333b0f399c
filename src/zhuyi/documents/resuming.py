"""A long text file's translation, kept line by line in OUTPUT.partial until the output itself is whole."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from zhuyi.errors import ZhuyiError
from zhuyi.support.caches import content_digest, digest
from zhuyi.support.files import CannotWrite, is_device, short_name
from zhuyi.support.journal import Journal
from zhuyi.support.notices import notify
from zhuyi.translation import Translator

Line = TypeVar("Line")


@contextmanager
def resumable(
    translator: object,
    source: Path,
    output: Path,
    form: object,
    kind: type[Line],
    *,
    resume: bool,
    overwrite: bool,
) -> Iterator[Journal[Line] | None]:
    """The journal, which is tied to the input, the model, the options and the `form` of the output.

    None where there can be none, as for a pipe. The caller keeps other runs away from the output.
    """
    if not (isinstance(translator, Translator) and source.is_file()) or is_device(output):
        if resume:
            raise ZhuyiError("--resume needs a regular file for both -i and -o. Leave it out, or give those.")
        yield None
        return
    path = output.with_name(f"{short_name(output)}.partial")
    journal = Journal(path, digest(content_digest([source]), translator.signature(), form), kind)
    _check(journal, source, resume, overwrite)
    try:
        yield journal
    except BaseException as error:
        # A fault in the input has to be mended, and then it is another input.
        is_useless = isinstance(error, ZhuyiError) and not isinstance(error, CannotWrite)
        if is_useless or not journal.count():
            path.unlink(missing_ok=True)
        else:
            notify(f"The finished lines are in {path}. Add --resume to go on.")
        raise
    with suppress(OSError):  # the output is whole, so this is no failure
        path.unlink()


def _check(journal: Journal[Line], source: Path, resume: bool, overwrite: bool) -> None:
    path, done = journal.path, journal.count()
    if path.exists() and (path.samefile(source) or not journal.is_a_journal()):
        raise ZhuyiError(f"{path} is in the way, and is not Zhuyi's. Move it, or name another output.")
    if resume and done:
        notify(f"Going on after line {done:,}, from {path}.")
    elif path.exists() and not journal.is_of_this_work() and (resume or not overwrite):
        raise ZhuyiError(
            f"{path} is an unfinished translation of another input, or with another model or other options. "
            "Resume it with those, or start again with --overwrite in place of --resume."
        )
    elif done and not overwrite:
        raise ZhuyiError(f"{path} holds {done:,} finished lines. Add --resume to go on, or --overwrite.")
    else:
        path.unlink(missing_ok=True)
