"""What a fine-tuned model keeps of the counts that were made on far more pairs than it is given."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from zhuyi.models.calibration import CALIBRATION_FILE
from zhuyi.models.folder import ModelFolder
from zhuyi.models.lexicon_file import LEXICON_FILE
from zhuyi.models.settings import Direction
from zhuyi.models.shortlist import SHORTLIST_FILE, shortlist_bytes
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.training.data.loading import Data


def inherited_files(
    model: ModelFolder,
    trained: Sequence[Direction],
    data: Data,
    tokenizers: tuple[Tokenizer, Tokenizer],
    smoothing: float,
) -> dict[str, bytes]:
    """The lexicon and the weights for confidence, and shortlists that allow all that the new pairs teach."""
    kept = (model.path / name for name in (LEXICON_FILE, CALIBRATION_FILE))
    files = {path.name: path.read_bytes() for path in kept if path.is_file()}
    ways = {direction.name: way for way, direction in enumerate(trained)}
    shortlists = {}
    for name, old in model.shortlists.items():
        targets = tokenizers[1].encode_many(data.texts(1 - ways[name])) if name in ways else []
        shortlists[name] = replace(
            old,
            common=np.union1d(old.common, np.fromiter(chain.from_iterable(targets), np.int64)),
            counts=np.pad(old.counts, (0, len(tokenizers[0]) - len(old.counts))),  # for the new pieces
            spread=smoothing,
        )
    return files | ({SHORTLIST_FILE: shortlist_bytes(shortlists)} if shortlists else {})
