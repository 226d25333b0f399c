"""Embeddings that know something before the first step, from counting in the training pairs.

Tokens start close together if they have the same neighbours, or if they translate each other. Gradient
descent would take much of a short run to find that out; counting takes seconds.
"""

import warnings
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from zhuyi.corpus.batches import Example
from zhuyi.corpus.lexicon import Lexicon


def _shares(values: Tensor, groups: Tensor) -> Tensor:
    """Each value over the sum of its group."""
    return values / groups.bincount(values).index_select(0, groups)


def _sparse(rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    matrix = torch.sparse_coo_tensor(torch.stack([rows, columns]), values, shape, check_invariants=False)
    return matrix.to_sparse_csr()


def _translations(lexicon: Lexicon, size: int) -> Tensor:
    """[size, size], sparse: each row shares 1 among the token's translations, most of it to the best."""
    sources, targets, counts = map(torch.from_numpy, lexicon.entries())
    rows, columns = torch.cat([sources, targets]), torch.cat([targets, sources])
    weights = _shares(counts.square().repeat(2), rows).float()
    matters = weights > 1e-3
    return _sparse(rows[matters], columns[matters], weights[matters], (size, size))


def _contexts(codes: Tensor, together: Tensor, size: int, width: int) -> Tensor:
    """[size, width]: what comes after each token and what before it, by a truncated SVD of

    PMI(token, neighbour) = log(p(neighbour | token) / p(neighbour)), where that is positive. Raising the
    neighbours' counts to 0.75 keeps rare ones from counting too much (Levy et al., 2015).
    `together` says how often each of `codes` occurs, a code being one token times `size` plus the next.
    """
    first, second = codes // size, codes % size
    counts = first.bincount(together, size)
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


def _shortest(examples: Sequence[Example], links_per_token: float) -> list[Example]:
    """A pair has a link between each source token and each target token. Short pairs tell most for theirs."""
    lengths = torch.tensor([list(map(len, example)) for example in examples])
    links = lengths.prod(1).sort(stable=True)
    count = max(1, int((links.values.cumsum(0) <= links_per_token * lengths.sum()).sum()))
    return [examples[index] for index in sorted(links.indices[:count].tolist())]


def counted_vectors(
    blocks: Iterable[Sequence[Example]],
    size: int,
    width: int,
    boundary_ids: Sequence[int],
    links_per_token: float,
) -> Tensor:
    """[size, width]: a vector of length 1 for each token in the examples, and zeros for the others.

    The examples hold text alone. `boundary_ids` are the tokens that end a sentence and begin the next.
    The columns are principal components, so the first few are the best vectors of a smaller width.
    """
    lexicon, codes, together = Lexicon([], size), torch.zeros(0, dtype=torch.long), torch.zeros(0)
    for block in blocks:
        lexicon.learn(_shortest(block, links_per_token))
        text = torch.tensor(
            [token for example in block for side in example for token in (*side, *boundary_ids)]
        )
        codes, places = torch.unique(torch.cat([codes, text * size + text.roll(-1)]), return_inverse=True)
        together = places.bincount(torch.cat([together, torch.ones(len(text))]))
    is_seen = (codes // size).bincount(minlength=size) > 0
    with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
        contexts = _contexts(codes, together, size, 3 * width)
        contexts = (contexts + _translations(lexicon, size) @ contexts)[is_seen]
    contexts -= contexts.mean(0)
    spectrum = torch.linalg.eigh((contexts.T @ contexts).double())  # float32 may fail on a tiny corpus
    variances, directions = (part.flip(-1)[..., :width].float() for part in spectrum)
    vectors = torch.zeros(size, width)
    # U sqrt(S), with variances = S^2: the largest components must not drown the others.
    evened = contexts @ directions / variances.clamp(min=1e-4) ** 0.25
    vectors[is_seen, : len(variances)] = functional.normalize(evened)
    return vectors
