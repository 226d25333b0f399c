"""The fast engine. It never imports torch."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import ctranslate2

from zhuyi.config import Decoding
from zhuyi.engines.ctranslate2_runner import Runner, names
from zhuyi.engines.protocol import Hypothesis, Request, length_sorted_batches, sampling_seed
from zhuyi.engines.shortlisting import Shortlists
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.models.pruning import Recorded, can_prune
from zhuyi.models.shortlist import Shortlist
from zhuyi.support.lazy import np
from zhuyi.support.notices import notify

_BATCH_TOKENS = {"cpu": 1536, "cuda": 8192}
_BATCH_SIZE = {"cpu": 16, "cuda": 256}  # fewer sentences share a shorter shortlist
_MOST_CUDA_CANDIDATES = 8192  # that its top-p kernel can sort

# CTranslate2 is built for cuBLAS 12 and comes without it. torch brings another version.
_CUBLAS_PACKAGE = "nvidia-cublas-cu12"
_CUBLAS_FILES = ("libcublasLt.so.12", "libcublas.so.12", "cublasLt64_12.dll", "cublas64_12.dll")

_notify_once = cache(notify)

_SEED_LOCK = threading.Lock()
_NO_SEED = 2**32 - 1  # CTranslate2's default: each worker takes a seed of its own from the system


@contextmanager
def _drawing(seed: int) -> Iterator[None]:
    """Every worker's generator starts afresh from `seed`. A process has one seed, so samplers take turns."""
    with _SEED_LOCK:
        ctranslate2.set_random_seed(seed)
        try:
            yield
        finally:
            ctranslate2.set_random_seed(_NO_SEED)


def _find_device(name: str) -> tuple[str, int]:
    gpus = 0 if name == "cpu" else ctranslate2.get_cuda_device_count()
    if name == "auto":
        name = "cuda" if gpus else "cpu"
    choices = {"cpu": ("cpu", 0)} | {f"cuda:{index}": ("cuda", index) for index in range(gpus)}
    found = choices.get("cuda:0" if name == "cuda" else name)
    if found is None:
        raise ZhuyiError(f"CTranslate2 has no device {name!r} here. Choose from: auto, {', '.join(choices)}.")
    return found


def _load_cublas() -> None:
    """pip puts it where the system does not look. Once it is loaded, CTranslate2 finds it by name."""
    import ctypes
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError, OSError):
        files = {file.name: file for file in metadata.files(_CUBLAS_PACKAGE) or ()}
        for name in filter(files.__contains__, _CUBLAS_FILES):
            ctypes.CDLL(str(files[name].locate()))


def _gpu_advice(error: Exception) -> str:
    cause = f"CTranslate2 cannot use the GPU: {str(error).rstrip('.')}."
    if "cublas" in cause.lower() and "not found" in cause:
        return f"{cause} To use it, run `pip install {_CUBLAS_PACKAGE}`, or give --engine torch."
    return f"{cause} Another --precision, or --engine torch, may work there."


class _Scope(NamedTuple):
    """Which tokens a search chooses among. Searches can share a batch if they share this."""

    runner: Runner
    written: frozenset[int] | None = None
    shortlist: Shortlist | None = None


class _Result(NamedTuple):
    found: Any
    inflation: float  # of each token's log-probability, by a shortlist


class CTranslate2Engine:
    name = "ctranslate2"
    overlaps_calls = True
    network = None

    def __init__(
        self, model: ModelFolder, precision: str, device: str, threads: int, prune: bool = True
    ) -> None:
        self.precision = precision
        self._settings = model.settings
        self._end = str(model.settings.target.end_id)
        self._pruned = prune and can_prune(model.settings)
        kind, index = _find_device(device)
        try:
            self._start(model, kind, index, threads)
        except (RuntimeError, ValueError) as error:
            if kind == "cpu":
                raise
            if device != "auto":
                raise ZhuyiError(f"{_gpu_advice(error)} Or give --device cpu.") from error
            _notify_once(f"Translating on the CPU. {_gpu_advice(error)} --device cpu skips this check.")
            self._start(model, "cpu", 0, threads)
        self.workers = self._usual.workers
        self._recorded = Recorded(model.settings) if prune and model.settings.records_written else None
        # On a GPU the output layer costs little.
        self._shortlists = Shortlists(model, self._usual) if prune and self._device == "cpu" else None

    def _start(self, model: ModelFolder, device: str, index: int, threads: int) -> None:
        precisions = ctranslate2.get_supported_compute_types(device, index)
        if self.precision not in precisions:
            choices = ", ".join(sorted(precisions))
            if device == "cuda":
                raise ValueError(f"it computes in {choices}, but not in {self.precision}")
            raise ZhuyiError(
                f"CTranslate2 cannot compute in {self.precision!r} on this cpu. Choose from: {choices}."
            )
        if device == "cuda":
            _load_cublas()
        self._device = device
        self._open = partial(Runner, model, self.precision, (device, index), threads)
        self._usual = self._open(pruned=self._pruned)
        if device == "cuda":  # the driver alone counts GPUs; what computing needs is opened at first use
            source = names([model.settings.source.unknown_id] * 3)
            self._usual.translator.translate_batch([source], beam_size=1, max_decoding_length=1)

    @cached_property
    def _whole(self) -> Runner:
        """For given tokens, which need not be among those that pruning keeps. Loaded only if needed."""
        return self._open(pruned=False) if self._pruned else self._usual

    def decode(
        self, requests: Sequence[Request], options: Decoding, *, attention: bool = False
    ) -> list[list[Hypothesis]]:
        shares: dict[_Scope, list[int]] = defaultdict(list)
        for index, request in enumerate(requests):
            shares[self._scope(request, options)].append(index)
        results: dict[int, _Result] = {}
        for scope, share in shares.items():
            searched = self._search(scope, [requests[index] for index in share], options, attention)
            results.update(zip(share, searched, strict=True))
        found = [
            self._hypotheses(results[index], request, options, attention)
            for index, request in enumerate(requests)
        ]
        is_batched_beam = options.width > 1 and not options.sample and len(requests) > 1
        if attention and is_batched_beam and not self._settings.forced_length:  # nobody reads a tag's row
            self._mend_first_attention(requests, found)
        return found

    def _scope(self, request: Request, options: Decoding) -> _Scope:
        if self._pruned and request.prefix and not self._usual.target_ids.issuperset(request.prefix):
            return _Scope(self._whole)
        written = self._recorded.enough_for(request.source, request.prefix) if self._recorded else None
        if self._shortlists and request.shortlist_of and not options.sample:
            return _Scope(self._usual, written, self._shortlists.of(request.shortlist_of))
        return _Scope(self._usual, written)

    def _mend_first_attention(self, requests: Sequence[Request], found: list[list[Hypothesis]]) -> None:
        """In a batch, CTranslate2's beam search reports another sentence's attention for the first token.

        That row depends on the source alone, so one step of greedy search gives it.
        """
        steps = self.decode(
            [Request(request.source, 1) for request in requests], Decoding(beam=1), attention=True
        )
        for (step,), hypotheses in zip(steps, found, strict=True):
            for hypothesis in hypotheses:
                if hypothesis.attention is not None and step.attention is not None and hypothesis.tokens:
                    hypothesis.attention[0] = step.attention[0]

    def _search(
        self, scope: _Scope, requests: list[Request], options: Decoding, attention: bool
    ) -> list[_Result]:
        if not options.sample:
            return self._search_in_batches(scope, requests, options, attention, mix_limits=True)
        tokens = len(scope.written or scope.runner.target_ids)
        options = options.updated({"top_k": self._top_k(options, tokens)})
        if options.seed is None:
            with _drawing(_NO_SEED):
                return self._search_in_batches(scope, requests, options, attention, mix_limits=False)
        results = []
        for request in requests:  # one by one, since a batch would share one stream of random numbers
            with _drawing(sampling_seed(options.seed, request)):
                results += self._search_in_batches(scope, [request], options, attention, mix_limits=False)
        return results

    def _top_k(self, options: Decoding, tokens: int) -> int:
        """The nearest that CTranslate2 accepts, where there are so many `tokens` to draw from. 0 is all."""
        top_k = min(options.top_k or tokens, tokens)
        if self._device == "cpu" or options.top_p == 1:
            return top_k if top_k < tokens else 0
        if top_k > _MOST_CUDA_CANDIDATES:
            _notify_once(
                f"On a GPU, --top-p chooses among the {_MOST_CUDA_CANDIDATES:,} likeliest tokens. "
                "--engine torch has no such limit."
            )
        return min(top_k, _MOST_CUDA_CANDIDATES)

    def _search_in_batches(
        self, scope: _Scope, requests: list[Request], options: Decoding, attention: bool, mix_limits: bool
    ) -> list[_Result]:
        """A batch has one length limit, but keeping limits apart makes small batches, which are slow.

        So a batch runs to its longest limit. The few searches that outlast their own are then repeated under
        it, and no result depends on its neighbours' limits.
        """
        granted: dict[int, int] = {}
        inflations: dict[int, float] = {}

        def submit(indices: list[int]) -> list[Any]:
            batch = [requests[index] for index in indices]
            allowed, inflation = scope.written, 0.0
            if self._shortlists and scope.shortlist:
                allowed, inflation = self._shortlists.allowed(scope.shortlist, batch, scope.written)
            granted.update(dict.fromkeys(indices, max(request.max_length for request in batch)))
            inflations.update(dict.fromkeys(indices, inflation))
            return scope.runner.submit(batch, allowed, **self._search_options(options, attention))

        limits = [0 if mix_limits else request.max_length for request in requests]
        found = self._in_batches([len(request.source) for request in requests], limits, submit)
        results = [_Result(each, inflations[index]) for index, each in enumerate(found)]
        overran = [
            index
            for index, (request, each) in enumerate(zip(requests, found, strict=True))
            if granted[index] > request.max_length <= max(map(len, each.hypotheses))
        ]
        if overran:
            again = [requests[index] for index in overran]
            repeated = self._search_in_batches(scope, again, options, attention, mix_limits=False)
            for index, result in zip(overran, repeated, strict=True):
                results[index] = result
        return results

    def score(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> list[list[float]]:
        results = self._in_batches(
            [len(source) + len(target) for source, target in zip(sources, targets, strict=True)],
            [0] * len(sources),
            lambda batch: self._whole.translator.score_batch(
                [names(sources[index]) for index in batch],
                [names(targets[index]) for index in batch],
                max_input_length=0,
                asynchronous=True,
            ),
        )
        return [result.log_probs for result in results]

    def _in_batches(
        self, lengths: list[int], limits: list[int], submit: Callable[[list[int]], list[Any]]
    ) -> list[Any]:
        """Hand the batches to the workers, then collect the results in the order of `lengths`."""
        # Each worker gets as many batches, all of about one size, so that they end together.
        share = math.ceil(len(lengths) / self.workers)
        size = math.ceil(share / max(1, math.ceil(share / _BATCH_SIZE[self._device])))
        pending: dict[int, Any] = {}
        for batch in length_sorted_batches(lengths, limits, _BATCH_TOKENS[self._device], size):
            pending.update(zip(batch, submit(batch), strict=True))
        return [pending[index].result() for index in range(len(lengths))]

    def _search_options(self, options: Decoding, attention: bool) -> dict[str, Any]:
        return {
            "beam_size": 1 if options.sample else options.width,
            "sampling_topk": options.top_k if options.sample else 1,  # 1: the likeliest, in any case
            "sampling_topp": options.top_p,
            "sampling_temperature": options.temperature,
            "num_hypotheses": options.width,  # all of them show how long the search went on
            "length_penalty": options.length_penalty,
            "no_repeat_ngram_size": options.no_repeat_ngram,
            "min_decoding_length": 1 + self._settings.forced_length,  # a language tag alone is no translation
            "return_end_token": True,
            "return_scores": True,
            "return_attention": attention,
        }

    def _hypotheses(
        self, result: _Result, request: Request, options: Decoding, attention: bool
    ) -> list[Hypothesis]:
        found, hypotheses = result.found, []
        rows = found.attention if attention else []  # each reading of this property copies it all
        contenders = found.hypotheses[: None if result.inflation else options.n_best]
        for rank, (written, score) in enumerate(zip(contenders, found.scores, strict=False)):
            finished = not written or written[-1] == self._end
            tokens = list(map(int, written[:-1] if finished else written))
            columns = len(request.source)  # any others are for the keys of the allowed tokens
            weights = (
                np.array([row[:columns] for row in rows[rank][: len(tokens)]], np.float32) if rows else None
            )
            free = len(written) - len(request.prefix)
            score -= result.inflation * free / max(1, len(written)) ** options.length_penalty
            hypotheses.append(Hypothesis(tokens, score, finished, weights))
        if result.inflation:
            hypotheses.sort(key=lambda hypothesis: -hypothesis.score)
        return hypotheses[: options.n_best]
