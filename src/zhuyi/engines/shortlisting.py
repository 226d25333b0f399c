"""Finding a direction's shortlist, and the tokens that it allows a batch."""

import threading
from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError

from zhuyi.engines.ctranslate2_runner import Runner
from zhuyi.engines.protocol import Request
from zhuyi.models.folder import ModelFolder
from zhuyi.models.settings import Direction
from zhuyi.models.shortlist import FEWEST_PIECES, SHORTLIST_FILE, Shortlist, read_shortlists, shortlist_bytes
from zhuyi.support.caches import built_once, digest, writable_cache
from zhuyi.text.tokenizer import WORD_START

_PROBING_VERSION = 1  # part of the cache's key
_LARGEST_USEFUL_SHARE = 0.7


class Shortlists:
    def __init__(self, model: ModelFolder, runner: Runner) -> None:
        self._model, self._runner = model, runner
        self._found: dict[Direction, Shortlist | None] = {}
        self._lock = threading.Lock()

    def of(self, direction: Direction) -> Shortlist | None:
        """The model's own, or else one that is made once and cached."""
        with self._lock:
            if direction not in self._found:
                self._found[direction] = self._model.shortlists.get(direction.name) or self._probed(direction)
            return self._found[direction]

    def _probed(self, direction: Direction) -> Shortlist | None:
        model, runner = self._model, self._runner
        if direction.written or len(runner.target_ids) < FEWEST_PIECES:  # it has few tokens as it is
            return None

        def build(folder: Path) -> None:
            from zhuyi.engines.probing import probed_shortlist

            probed = probed_shortlist(model, direction, runner.logits)
            (folder / SHORTLIST_FILE).write_bytes(shortlist_bytes({direction.name: probed}))

        def cached(*, rebuild: bool) -> Shortlist:
            name = f"{runner.path.name}-{digest(direction, _PROBING_VERSION)[:16]}"
            folder = built_once(writable_cache("ctranslate2") / name, build, rebuild=rebuild)
            return read_shortlists(folder / SHORTLIST_FILE, len(model.source_tokenizer))[direction.name]

        try:
            shortlist = cached(rebuild=False)
        except (OSError, SafetensorError):  # a damaged copy
            shortlist = cached(rebuild=True)
        return shortlist if len(shortlist.common) <= _LARGEST_USEFUL_SHARE * len(runner.target_ids) else None

    def allowed(
        self, shortlist: Shortlist, batch: Sequence[Request], written: frozenset[int] | None
    ) -> tuple[frozenset[int], float]:
        """The tokens, and how much leaving out the others adds to each log-probability."""
        reader, writer = self._model.source_tokenizer, self._model.target_tokenizer
        source = {token for request in batch for token in request.source}
        tokens = shortlist.for_source(source)
        # A name, a stand-in or a term is copied, and may gain or lose the space before it.
        pieces = [reader.pieces[token].lstrip(WORD_START) for token in source]
        tokens.update(writer.piece_ids([WORD_START, *pieces, *(WORD_START + piece for piece in pieces)]))
        possible = written or self._runner.target_ids
        allowed = possible & tokens
        return allowed, shortlist.inflation(len(allowed) / len(possible))
