"""What an engine does: token ids in, hypotheses out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from zhuyi.config import Decoding
from zhuyi.models.exporters.ctranslate2_format import MAX_POSITIONS
from zhuyi.models.settings import Direction
from zhuyi.support.lazy import np

if TYPE_CHECKING:
    from zhuyi.nn.network import Network


@dataclass(frozen=True)
class Request:
    source: Sequence[int]  # all that the encoder reads, language tag and end token included
    max_length: int  # of a hypothesis, prefix and end token included
    prefix: Sequence[int] = ()  # tokens that every hypothesis must begin with; they count as certain
    shortlist_of: Direction | None = None  # an engine may then skip the tokens that the source makes unlikely


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # the prefix included, the end token not
    score: float  # sum of log-probabilities / length^length_penalty, the end token counting in both
    finished: bool  # False where it ran into max_length
    attention: np.typing.NDArray[np.float32] | None = None  # [tokens, source], of the alignment heads


class Engine(Protocol):
    """Callers ask what an engine can do, never which one it is."""

    name: str  # for people, and for telling whose results were saved
    precision: str
    workers: int  # how many batches of one caller it runs side by side
    overlaps_calls: bool  # whether calls from several threads share the workers, and so end sooner

    @property
    def network(self) -> Network | None:
        """The torch network that it runs, if it runs one. Others may read it, but not alter it."""

    def decode(
        self, requests: Sequence[Request], options: Decoding, *, attention: bool = False
    ) -> list[list[Hypothesis]]:
        """For each request, up to `options.n_best` hypotheses, the best first."""

    def score(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> list[list[float]]:
        """For each pair, the log-probability of every target token and then of the end token."""


def length_limit(source_tokens: int, direction: Direction) -> int:
    """Twice the expected length and some more, rounded up so that sentences of like length share a batch."""
    return min(MAX_POSITIONS, 32 * math.ceil((2 * direction.length_ratio * source_tokens + 8) / 32))


def request_for(
    source: Sequence[int], direction: Direction, given: Sequence[int] = (), *, shortlisted: bool = False
) -> Request:
    """Its hypotheses begin with the direction's forced tokens, and go on with those `given`."""
    prefix = [*direction.target_prefix_ids, *given][: MAX_POSITIONS - 1]
    max_length = max(length_limit(len(source), direction), len(prefix) + 1)
    return Request(source, max_length, prefix, direction if shortlisted and not given else None)


def length_sorted_batches(
    lengths: Sequence[int], limits: Sequence[int], max_tokens: int, max_size: int
) -> Iterator[list[int]]:
    """Indices in batches of like length, longest first, so that little is padding and workers end together.

    Those whose `limits` differ are kept apart.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda i: (limits[i], lengths[i]), reverse=True):
        if batch:
            is_full = len(batch) >= max_size or (len(batch) + 1) * lengths[batch[0]] > max_tokens
            if is_full or limits[index] != limits[batch[0]]:
                yield batch
                batch = []
        batch.append(index)
    if batch:
        yield batch


def sampling_seed(seed: int, request: Request) -> int:
    """A seed for this sentence alone, so its sample depends neither on its batch nor on the threads."""
    return int(np.random.SeedSequence([seed, *request.source]).generate_state(1)[0]) >> 1
