"""Scoring the network in memory on the validation pairs."""

import math
import statistics

import numpy as np
import torch

from zhuyi.config import Decoding
from zhuyi.corpus.batches import token_batches
from zhuyi.corpus.pairs import Pair
from zhuyi.engines.protocol import request_for
from zhuyi.engines.torch_engine import TorchEngine
from zhuyi.evaluation.scores import corpus_scores
from zhuyi.nn.network import Network
from zhuyi.training.data.examples import ExampleEncoder, oriented
from zhuyi.training.events import Example, Validation
from zhuyi.training.optimisation.objective import batch_loss, target_tokens

_EXAMPLES = 4  # among all the directions


class Validator:
    def __init__(self, pairs: list[Pair], encoder: ExampleEncoder, most_decoded: int) -> None:
        self._encoder = encoder
        ways = range(len(encoder.directions))
        self._texts = [[oriented(pair, way) for pair in pairs] for way in ways]
        self._examples = [
            [encoder.framed(bare, way) for bare in encoder.bare(self._texts[way])] for way in ways
        ]
        every_example = [example for examples in self._examples for example in examples]
        self._batches = token_batches(every_example, 2000, np.random.default_rng(0))
        self._decoded = slice(None, None, -(-len(every_example) // most_decoded))
        self.tokens = target_tokens(every_example) - encoder.settings.forced_length * len(every_example)

    @torch.inference_mode()
    def __call__(self, network: Network, step: int, seconds: float) -> Validation:
        settings, tokenizer = self._encoder.settings, self._encoder.tokenizers[1]
        surprise = sum(float(batch_loss(network, settings, batch, smoothing=0)[1]) for batch in self._batches)
        engine = TorchEngine(network, settings)
        scores, shown = [], []
        for direction, texts, examples in zip(
            self._encoder.directions, self._texts, self._examples, strict=True
        ):
            sources = [example.source for example in examples[self._decoded]]
            requests = [request_for(source, direction) for source in sources]
            outputs = [
                tokenizer.decode(found[0].tokens) for found in engine.decode(requests, Decoding(beam=1))
            ]
            references = [target for _, target in texts[self._decoded]]
            scores.append(corpus_scores(outputs, references, direction.target_language))
            apart = math.ceil(len(outputs) * len(self._texts) / _EXAMPLES)
            spread = list(zip(texts[self._decoded], outputs, strict=True))[::apart]
            shown += [Example(source, reference, output) for (source, reference), output in spread]
        return Validation(
            step=step,
            seconds=seconds,
            loss=surprise / self.tokens,
            bleu=statistics.fmean(score.bleu for score in scores),
            chrf=statistics.fmean(score.chrf for score in scores),
            sample_source=shown[0].source,
            sample_translation=shown[0].translation,
            examples=tuple(shown),
        )
