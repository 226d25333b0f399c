"""From two files or folders to the units of a memory."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from zhuyi.documents.aligning.aligner import Bitext, align_sentences
from zhuyi.documents.aligning.pairing_files import pair_files
from zhuyi.documents.aligning.reading import read_blocks
from zhuyi.documents.aligning.results import Alignment, Unpaired
from zhuyi.documents.aligning.search import Bead
from zhuyi.documents.aligning.sentences import Block, sentences_of, whole
from zhuyi.documents.aligning.units import unit_of
from zhuyi.documents.segments.draft import NoDocument
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import PathLike
from zhuyi.support.notices import notify
from zhuyi.text.detection import script_share
from zhuyi.text.languages import Language, parse_language
from zhuyi.text.markup import plain_text

_Languages = tuple[Language, Language]
_Blocks = tuple[list[Block], list[Block]]

_ENOUGH_TO_JUDGE = 10  # sentences
_WEAK_EVIDENCE = 2.0  # for the median pair; lengths alone give less
_SAMPLE_BLOCKS = 200


class _Stretch(NamedTuple):
    """Two documents, or two messages that have one key."""

    files: tuple[Path, Path]
    sentences: Bitext
    is_paired: bool = False  # one to one, as they stand


def align(
    source_path: PathLike,
    target_path: PathLike,
    *,
    source: str | Language,
    target: str | Language,
    encoding: str | None = None,
) -> Alignment:
    """Pair the sentences or messages of a document and its translation, or of two folders of them."""
    paths = Path(source_path), Path(target_path)
    languages = parse_language(source), parse_language(target)
    if languages[0] == languages[1]:
        raise ZhuyiError(f"--from and --to are both {languages[0].name}. Give each file's own language.")
    result = Alignment()
    documents = dict(_documents(paths, languages, encoding, result))
    _check_direction(list(documents.values()), paths, languages)
    stretches = [each for files, blocks in documents.items() for each in _stretches(files, blocks, languages)]
    found = iter(align_sentences([each.sentences for each in stretches if not each.is_paired], *languages))
    for stretch in stretches:
        if stretch.is_paired:
            beads = [Bead(range(at, at + 1), range(at, at + 1)) for at in range(len(stretch.sentences[0]))]
        else:
            beads = next(found)
            result.warnings += _doubts(stretch, beads)
        _collect(stretch, beads, result)
    return result


def _documents(
    paths: tuple[Path, Path], languages: _Languages, encoding: str | None, result: Alignment
) -> Iterator[tuple[tuple[Path, Path], _Blocks]]:
    def read(files: tuple[Path, Path], in_folder: bool) -> _Blocks:
        # Whether the two are settings is for the source to show: the signs of that are English ones.
        return (
            read_blocks(files[0], languages[0], languages[1], encoding, in_folder=in_folder),
            read_blocks(files[1], languages[1], languages[1], encoding, in_folder=False),
        )

    for path in paths:
        if not path.exists():
            raise ZhuyiError(f"{path} does not exist. Check the name.")
    if paths[0].is_dir() != paths[1].is_dir():
        raise ZhuyiError(f"Only one of {paths[0]} and {paths[1]} is a folder. Give two files or two folders.")
    if not paths[0].is_dir():
        yield paths, read(paths, in_folder=False)
        return
    pairs, result.unpaired_files = pair_files(paths, languages)
    if not pairs:
        raise ZhuyiError(
            f"No document in {paths[0]} has a namesake in {paths[1]}. Give a translation its source's name, "
            f"with or without its language, as in guide.{languages[1]}.md."
        )
    for files in pairs:
        try:
            yield files, read(files, in_folder=True)
        except NoDocument:
            notify(f"Skipped {files[0]}, which seems to hold settings or code.")
        except ZhuyiError as error:
            result.failures.append(str(error))


def _check_direction(documents: Sequence[_Blocks], paths: tuple[Path, Path], languages: _Languages) -> None:
    """A memory that is the wrong way round would be of no use, and nothing would show why."""
    if languages[0].usual_script == languages[1].usual_script:
        return
    for side in (0, 1):
        blocks = [block for document in documents for block in document[side]]
        texts = [plain_text(block.segment) for block in blocks[:: len(blocks) // _SAMPLE_BLOCKS + 1]]
        if script_share(texts, languages[side]) >= script_share(texts, languages[1 - side]):
            return
    raise ZhuyiError(
        f"{paths[0]} seems to be in {languages[1].name}, and {paths[1]} in {languages[0].name}. "
        "Swap the two, or --from and --to."
    )


def _stretches(files: tuple[Path, Path], blocks: _Blocks, languages: _Languages) -> Iterator[_Stretch]:
    def cut(sides: _Blocks) -> _Stretch:
        ours, theirs = (
            [sentence for block in side for sentence in sentences_of(block, language)]
            for side, language in zip(sides, languages, strict=True)
        )
        return _Stretch(files, (ours, theirs))

    by_key: defaultdict[tuple[str, ...], _Blocks] = defaultdict(lambda: ([], []))
    for side in (0, 1):
        for block in blocks[side]:
            by_key[block.key][side].append(block)
    if not any(key and all(sides) for key, sides in by_key.items()):
        yield cut(blocks)
        return
    for key, (ours, theirs) in by_key.items():
        if key and len(ours) == len(theirs):
            yield _Stretch(files, (list(map(whole, ours)), list(map(whole, theirs))), is_paired=True)
        else:
            yield cut((ours, theirs))


def _doubts(stretch: _Stretch, beads: Sequence[Bead]) -> Iterator[str]:
    evidence = [bead.evidence for bead in beads if bead.is_pair]
    names = f"{stretch.files[0]} and {stretch.files[1]}"
    if min(map(len, stretch.sentences)) < _ENOUGH_TO_JUDGE:
        return
    if 2 * len(evidence) < min(map(len, stretch.sentences)):
        yield f"Little of {names} could be paired. Check that one is a translation of the other."
    elif statistics.median(evidence) < _WEAK_EVIDENCE:
        yield f"Few words of {names} were found to agree, so the pairs rest on lengths. Check some of them."


def _collect(stretch: _Stretch, beads: Sequence[Bead], result: Alignment) -> None:
    for bead in beads:
        ours = [stretch.sentences[0][at] for at in bead.source]
        theirs = [stretch.sentences[1][at] for at in bead.target]
        if not bead.is_pair:
            file = stretch.files[bool(theirs)]
            result.unpaired += (Unpaired(file, s.block.line, s.block.part, s.text) for s in ours + theirs)
            continue
        unit = unit_of(ours, theirs)
        if unit.pair.source == unit.pair.target:
            result.identical += 1
        else:
            result.units.append(unit)
