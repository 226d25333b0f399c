"""One loaded CTranslate2 model, spoken to in token ids."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import ctranslate2
import msgspec

from zhuyi.engines.protocol import Request
from zhuyi.models.exporters.ctranslate2_cache import converted
from zhuyi.models.exporters.ctranslate2_format import allowing_key, leading_ids
from zhuyi.models.folder import ModelFolder
from zhuyi.support.forks import after_fork
from zhuyi.support.lazy import np

_MOST_CPU_WORKERS = 8
_LOGITS_IN_A_BATCH = 1 << 20  # for each step


def names(ids: Sequence[int]) -> list[str]:
    """The converted copy calls each token by its id, so no text can be mistaken for a control token."""
    return list(map(str, ids))


class Runner:
    """One converted copy of a model, pruned or whole, and the workers that run it."""

    def __init__(
        self, model: ModelFolder, precision: str, device: tuple[str, int], threads: int, pruned: bool
    ) -> None:
        # Batches side by side, a thread each, beat one batch spread over all the threads.
        self.workers = min(threads, _MOST_CPU_WORKERS) if device[0] == "cpu" else 1
        quantization = "int8" if precision.startswith("int8") else "float32"
        convert = partial(converted, model, quantization, pruned=pruned)
        load = partial(
            ctranslate2.Translator,
            device=device[0],
            device_index=device[1],
            compute_type=precision,
            inter_threads=self.workers,
            intra_threads=threads // self.workers,
            max_queued_batches=self.workers,  # what is queued must finish before Ctrl-C can end the process
        )
        self.path = convert()
        try:
            self.translator = load(str(self.path))
        except (RuntimeError, ValueError, MemoryError):  # a damaged copy
            self.path = convert(rebuild=True)
            self.translator = load(str(self.path))
        self._target_size = model.settings.architecture.target_vocab_size
        self._leading, self._suppressed = leading_ids(model.settings), model.settings.suppressed_ids
        after_fork(self._abandon)

    def _abandon(self) -> None:
        """Its workers stayed in the parent process. Destroying it, even at exit, would wait for them."""
        import ctypes

        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.translator))

    @cached_property
    def rows(self) -> list[int]:
        """The token of each row of its output layer."""
        file = self.path / "target_vocabulary.json"
        file = file if file.exists() else self.path / "shared_vocabulary.json"
        return msgspec.json.decode(file.read_bytes(), type=list[int], strict=False)

    @cached_property
    def target_ids(self) -> frozenset[int]:
        """The tokens that this copy can write."""
        return frozenset(self.rows)

    def submit(self, batch: Sequence[Request], allowed: frozenset[int] | None, **options: Any) -> list[Any]:
        """Start a search among the `allowed` tokens, or all. The results are futures.

        CTranslate2 allows what the vocabulary map gives for the words of the sources. So the keys of the
        allowed tokens are added to the longest source, and are cut off again before the model reads it.
        A prefix may then hold only `leading_ids`.
        """
        sources = [names(request.source) for request in batch]
        prefixes = [names(request.prefix) or None for request in batch]
        longest = max(sources, key=len)
        cut = 0 if allowed is None else len(longest)  # by default it cuts long sources without a word
        if allowed is not None:
            if options.get("return_attention") and len(batch) > 1:
                # Attention comes back with a column for each key: millions of floats. A spare copy gets them.
                sources, prefixes = [*sources, longest := longest.copy()], [*prefixes, None]
            longest += map(allowing_key, allowed.difference(self._suppressed) | self._leading)
        pending: list[Any] = self.translator.translate_batch(
            sources,
            prefixes if any(prefixes) else None,
            asynchronous=True,
            suppress_sequences=[[str(token)] for token in self._suppressed],
            use_vmap=allowed is not None,
            max_input_length=cut,
            max_decoding_length=max(request.max_length for request in batch),
            **options,
        )
        return pending[: len(batch)]

    def logits(self, requests: Sequence[Request]) -> Iterator[np.typing.NDArray[np.float32]]:
        """For each greedy search, [steps after its prefix, target vocabulary]."""
        rows, size = self.rows, max(1, _LOGITS_IN_A_BATCH // self._target_size)
        for first in range(0, len(requests), size):
            batch = requests[first : first + size]
            pending = self.submit(batch, None, beam_size=1, return_logits_vocab=True)
            for request, result in zip(batch, pending, strict=True):
                steps = result.result().logits[0][len(request.prefix) :]
                logits = np.full((len(steps), self._target_size), -np.inf, np.float32)
                logits[:, rows] = np.array([np.array(step) for step in steps]).reshape(-1, len(rows))
                yield logits
