"""Embeddings that know something before the first step, from counting in the training pairs.

Tokens start close together if they have the same neighbours, or if they translate each other. Gradient
descent would take much of a short run to find that out; counting takes seconds.
"""

import warnings
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from zhuyi.corpus.batches import Example

_ALIGNMENT_ROUNDS = 4


def _shares(values: Tensor, groups: Tensor) -> Tensor:
    """Each value over the sum of its group."""
    return values / groups.bincount(values).index_select(0, groups)


def _sparse(rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    matrix = torch.sparse_coo_tensor(torch.stack([rows, columns]), values, shape, check_invariants=False)
    return matrix.to_sparse_csr()


def alignment_counts(examples: Sequence[Example], size: int) -> tuple[Tensor, Tensor, Tensor]:
    """Source tokens, target tokens, and how often each such two translate each other.

    IBM model 1 (Brown et al., 1993), both ways at once. In a pair, the belief in a link from s to t is
    p(t | s) / sum over the pair's s' of p(t | s'). Its geometric mean with the other way's is counted.
    """
    sources, targets = (torch.tensor([t for example in examples for t in example[side]]) for side in (0, 1))
    source_lengths, target_lengths = torch.tensor([list(map(len, example)) for example in examples]).T
    # For every link that a pair could have, where its two ends lie in `sources` and `targets`.
    fan = target_lengths.repeat_interleave(source_lengths)
    source_at = torch.repeat_interleave(fan)
    last_target = target_lengths.cumsum(0).repeat_interleave(source_lengths)
    target_at = torch.arange(len(source_at)) + (last_target - fan.cumsum(0))[source_at]
    kinds, kind_of = torch.unique(sources[source_at] * size + targets[target_at], return_inverse=True)
    source_ids, target_ids = kinds // size, kinds % size
    counts = forwards = backwards = torch.ones(len(kinds))
    for _ in range(_ALIGNMENT_ROUNDS):
        there = _shares(forwards.index_select(0, kind_of), target_at)
        back = _shares(backwards.index_select(0, kind_of), source_at)
        counts = kind_of.bincount(there.mul_(back).sqrt_()) + 1e-6
        forwards, backwards = _shares(counts, source_ids), _shares(counts, target_ids)
    return source_ids, target_ids, counts


def _translations(examples: Sequence[Example], size: int) -> Tensor:
    """[size, size], sparse: each row shares 1 among the token's translations, most of it to the best."""
    sources, targets, counts = alignment_counts(examples, size)
    rows, columns = torch.cat([sources, targets]), torch.cat([targets, sources])
    weights = _shares(counts.square().repeat(2), rows)
    matters = weights > 1e-3
    return _sparse(rows[matters], columns[matters], weights[matters], (size, size))


def _contexts(text: Tensor, size: int, width: int) -> Tensor:
    """[size, width]: what comes after each token and what before it, by a truncated SVD of

    PMI(token, neighbour) = log(p(neighbour | token) / p(neighbour)), where that is positive. Raising the
    neighbours' counts to 0.75 keeps rare ones from counting too much (Levy et al., 2015).
    """
    codes, together = torch.unique(text[:-1] * size + text[1:], return_counts=True)
    first, second = codes // size, codes % size
    counts = text.bincount(minlength=size).float()
    chance = counts**0.75 / (counts**0.75).sum()
    rows, neighbours = torch.cat([first, second]), torch.cat([second, first])
    information = (together.repeat(2) / counts[rows] / chance[neighbours]).log().clamp(min=1e-6)
    values, columns = _shares(information.square(), rows).sqrt(), torch.cat([second, first + size])
    matrix = _sparse(rows, columns, values, (size, 2 * size))
    transposed = _sparse(columns, rows, values, (2 * size, size))
    basis = torch.randn(2 * size, min(width, int(counts.count_nonzero())))
    for _ in range(2):  # it turns towards the largest singular vectors (Halko et al., 2011)
        basis = torch.linalg.qr(transposed @ (matrix @ basis)).Q
    return functional.normalize(matrix @ basis)


def _shortest(examples: Sequence[Example], most_links: float) -> list[Example]:
    """A pair has a link between each source token and each target token. Short pairs tell most for theirs."""
    links = torch.tensor([len(source) * len(target) for source, target in examples]).sort(stable=True)
    count = max(1, int((links.values.cumsum(0) <= most_links).sum()))
    return [examples[index] for index in links.indices[:count].tolist()]


def counted_vectors(
    examples: Sequence[Example], size: int, width: int, boundary_ids: Sequence[int], most_links: float
) -> Tensor:
    """[size, width]: a vector of length 1 for each token in the examples, and zeros for the others.

    The examples hold text alone. `boundary_ids` are the tokens that end a sentence and begin the next.
    The columns are principal components, so the first few are the best vectors of a smaller width.
    """
    text = torch.tensor(
        [token for example in examples for side in example for token in (*side, *boundary_ids)]
    )
    is_seen = text.bincount(minlength=size) > 0
    with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
        contexts = _contexts(text, size, 3 * width)
        contexts = (contexts + _translations(_shortest(examples, most_links), size) @ contexts)[is_seen]
    contexts -= contexts.mean(0)
    spectrum = torch.linalg.eigh((contexts.T @ contexts).double())  # float32 may fail on a tiny corpus
    variances, directions = (part.flip(-1)[..., :width].float() for part in spectrum)
    vectors = torch.zeros(size, width)
    # U sqrt(S), with variances = S^2: the largest components must not drown the others.
    evened = contexts @ directions / variances.clamp(min=1e-4) ** 0.25
    vectors[is_seen, : len(variances)] = functional.normalize(evened)
    return vectors
