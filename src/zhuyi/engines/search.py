"""Greedy search, sampling and beam search over a network with a key/value cache.

Shapes:  B sentences still being decoded   W hypotheses for each   V vocabulary
"""

import math
import secrets
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zhuyi.config import Decoding
from zhuyi.engines.protocol import Hypothesis, Request, sampling_seed
from zhuyi.models.settings import ModelSettings
from zhuyi.nn.layout import Layout, pad_rows
from zhuyi.nn.network import Network

_BLOCK = 64  # tokens


class Continuations:
    """A batch of growing hypotheses, and the log-probability of each token that may follow them."""

    def __init__(
        self,
        network: Network,
        settings: ModelSettings,
        requests: Sequence[Request],
        options: Decoding,
        unwritten: Tensor | None = None,  # [B, V] True for the tokens that pruning drops
    ) -> None:
        self.device = network.output_weight.device
        self.requests = requests
        self.options = options
        self.sentences = list(range(len(requests)))  # [B] which requests are still being decoded
        self.found: list[list[Hypothesis]] = [[] for _ in requests]  # those that have ended
        self._network = network
        self._end_id = settings.target.end_id
        self._first_free_step = settings.forced_length
        self._suppressed = settings.suppressed_ids
        self._unwritten = unwritten
        self._limits = torch.tensor([request.max_length for request in requests], device=self.device)
        source, is_real = pad_rows([request.source for request in requests], self.device)
        self._state = network.encode(source, is_real, layout=Layout.packed(is_real))
        self._inputs = torch.full((len(requests), 1), settings.start_id, device=self.device)

    def log_probs(self) -> Tensor:
        """[B, W, V], with W = 1 before the first token. Forbidden tokens have -inf."""
        step = self._state.length
        all_logits, self._state = self._network.step(self._inputs[:, -1:], self._state)
        logits = all_logits[:, 0].float()  # [B * W, V]
        logits[:, self._suppressed] = -math.inf
        if self._unwritten is not None:
            by_sentence = logits.view(len(self.sentences), -1, logits.shape[-1])
            by_sentence.masked_fill_(self._unwritten[self.sentences, None], -math.inf)
        if step == self._first_free_step:
            logits[:, self._end_id] = -math.inf  # an empty translation is never the answer
        log_probs = self._without_repeats(logits).log_softmax(-1)
        log_probs = log_probs.view(len(self.sentences), -1, logits.shape[-1])
        for row, sentence in enumerate(self.sentences):
            prefix = self.requests[sentence].prefix
            if step < len(prefix):
                log_probs[row] = -math.inf
                log_probs[row, :, prefix[step]] = 0
            elif 0 < step == len(prefix) and not self.options.sample:
                # As in CTranslate2, a bare prefix is an answer only where ending is the likeliest step.
                would_go_on = log_probs[row].argmax(-1) != self._end_id
                log_probs[row, would_go_on, self._end_id] = -math.inf
        return log_probs

    def _without_repeats(self, logits: Tensor) -> Tensor:
        size, written = self.options.no_repeat_ngram, self._inputs[:, 1:]
        if not 0 < size <= written.shape[1]:
            return logits
        ngrams = written.unfold(1, size, 1)  # [B * W, count, size]
        would_repeat = (ngrams[:, :, :-1] == written[:, None, written.shape[1] - size + 1 :]).all(2)
        return logits.scatter_add(1, ngrams[:, :, -1], torch.where(would_repeat, -math.inf, 0.0))

    def advance(self, parents: Tensor, tokens: Tensor, going_on: list[int]) -> None:
        """Extend the rows `parents` [B, W] by `tokens` [B, W], keeping only the sentences `going_on`."""
        kept = torch.tensor(going_on, device=self.device)
        rows = parents[kept].flatten()
        self._state = self._state.select(rows, kept if len(going_on) < len(self.sentences) else None)
        self._inputs = torch.cat([self._inputs[rows], tokens[kept].view(-1, 1)], 1)
        self.sentences = [self.sentences[row] for row in going_on]

    def would_end(self, tokens: Tensor) -> Tensor:
        """Which of `tokens` [B, W] are end tokens, or the last that their sentence may have."""
        return (tokens == self._end_id) | (self._limits[self.sentences, None] <= self._inputs.shape[1])

    def finish(self, chosen: Tensor, parents: Tensor, tokens: Tensor, totals: Tensor) -> None:
        """Record the `chosen` hypotheses as found: the rows `parents`, and then `tokens`. All are [B, W]."""
        for row, rank in chosen.nonzero().tolist():
            written = [*self._inputs[parents[row, rank], 1:].tolist(), int(tokens[row, rank])]
            # score = log P / length^alpha. Undivided, shorter would always win: each token costs something.
            score = float(totals[row, rank]) / len(written) ** self.options.length_penalty
            finished = written[-1] == self._end_id
            hypothesis = Hypothesis(written[:-1] if finished else written, score, finished)
            self.found[self.sentences[row]].append(hypothesis)


def largest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`values.topk(count)`, which is slow over a whole vocabulary, where a plain maximum is quick.

    The largest values all lie in the `count` blocks with the highest maxima, or after the last block.
    """
    size, device = values.shape[-1], values.device
    blocks = size // _BLOCK
    columns = torch.arange(size, device=device).expand_as(values)
    if blocks > count:
        maxima = values[..., : blocks * _BLOCK].view(*values.shape[:-1], blocks, _BLOCK).amax(-1)
        best = _BLOCK * maxima.topk(count).indices[..., None] + torch.arange(_BLOCK, device=device)
        columns = torch.cat([best.flatten(-2), columns[..., blocks * _BLOCK :]], -1)
    found, places = values.gather(-1, columns).topk(min(count, size))
    return found, columns.gather(-1, places)


def beam_search(batch: Continuations) -> None:
    """Keep the W likeliest beginnings of each sentence, until W of them have ended."""
    width = batch.options.width
    totals = torch.zeros(len(batch.requests), 1, device=batch.device)  # [B, W] log P of each hypothesis
    while True:
        # At most W candidates are end tokens, so among 2W there are always W that go on.
        log_probs, likeliest = largest(batch.log_probs(), 2 * width)  # [B, W, 2W]
        count, alive, each = log_probs.shape
        candidates = (totals[:, :, None] + log_probs).flatten(1)
        totals, choices = candidates.topk(min(2 * width, candidates.shape[1]))
        tokens = likeliest.flatten(1).gather(1, choices)
        parents = choices // each + alive * torch.arange(count, device=batch.device)[:, None]
        ends = batch.would_end(tokens)
        batch.finish((ends & totals.isfinite())[:, :width], parents, tokens, totals)
        totals, ranks = totals.masked_fill(ends, -math.inf).topk(min(width, totals.shape[1]))
        can_go_on = totals[:, 0].isfinite().tolist()
        going_on = [
            row for row in range(count) if can_go_on[row] and len(batch.found[batch.sentences[row]]) < width
        ]
        if not going_on:
            break
        batch.advance(parents.gather(1, ranks), tokens.gather(1, ranks), going_on)
        totals = totals[going_on]


def draw(batch: Continuations) -> None:
    """Write W independent translations, taking at each step the likeliest token or else a random one."""
    requests, options = batch.requests, batch.options
    width, limit = options.width, max(request.max_length for request in requests)
    dice = _roll_dice(requests, options, limit).to(batch.device) if options.sample else None
    totals = torch.zeros(len(requests), width, device=batch.device)
    ended = torch.zeros_like(totals, dtype=torch.bool)
    for step in range(limit):
        log_probs = batch.log_probs()
        count, alive, _ = log_probs.shape
        parents = torch.arange(count * alive, device=batch.device).view(count, alive).expand(count, width)
        log_probs = log_probs.expand(count, width, -1)
        if dice is None:
            tokens = log_probs.max(-1).indices
        else:
            tokens = _sample(log_probs, dice[batch.sentences, :, step], options)
        totals = totals + log_probs.gather(2, tokens[:, :, None]).squeeze(2)
        ends = batch.would_end(tokens) & ~ended
        batch.finish(ends, parents, tokens, totals)
        ended = ended | ends
        going_on = (~ended.all(1)).nonzero().flatten().tolist()
        if not going_on:
            break
        batch.advance(parents, tokens, going_on)
        totals, ended = totals[going_on], ended[going_on]


def _roll_dice(requests: Sequence[Request], options: Decoding, limit: int) -> Tensor:
    """[B, W, limit] uniform numbers, from a seed of its own for each sentence."""
    seed = secrets.randbits(63) if options.seed is None else options.seed
    dice = np.zeros((len(requests), options.width, limit), np.float32)
    for rolls, request in zip(dice, requests, strict=True):
        generator = np.random.default_rng(sampling_seed(seed, request))
        rolls[:, : request.max_length] = generator.random((options.width, request.max_length), np.float32)
    return torch.from_numpy(dice)


def _sample(log_probs: Tensor, dice: Tensor, options: Decoding) -> Tensor:
    """For uniform `dice` [B, W], tokens drawn from softmax(log P / temperature) cut to top-k and top-p."""
    ranked, tokens = log_probs.topk(min(options.top_k or log_probs.shape[-1], log_probs.shape[-1]))
    probabilities = ((ranked - ranked[:, :, :1]) / options.temperature).softmax(-1)
    mass_before = probabilities.cumsum(-1) - probabilities
    cumulative = probabilities.masked_fill(mass_before >= options.top_p, 0).cumsum(-1)
    ranks = (cumulative < dice[:, :, None] * cumulative[:, :, -1:]).sum(-1, keepdim=True)
    return tokens.gather(2, ranks).squeeze(2)
