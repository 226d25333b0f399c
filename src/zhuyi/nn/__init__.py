"""The Transformer of "Attention Is All You Need" (Vaswani et al., 2017), as plain torch modules.

Read paper.py first: it is the whole model in one file. The network that trains and translates is the same,
with a cache and more choices. Its order is positions, embeddings, attention, layers, transformer.
Section numbers are the paper's.

Shapes:  B batch   S source length   T target (or query) length   V vocabulary
         D d_model   H heads   d_k, d_v the width of one head's keys and values
Masks are True where attention is allowed.
"""

from zhuyi.errors import require_extra

require_extra("train", "torch", "zhuyi.nn")

from zhuyi.config import Architecture  # noqa: E402
from zhuyi.nn import paper  # noqa: E402
from zhuyi.nn.attention import MultiHeadAttention, causal_mask, scaled_dot_product_attention  # noqa: E402
from zhuyi.nn.layers import FeedForward  # noqa: E402
from zhuyi.nn.observer import Observer  # noqa: E402
from zhuyi.nn.positions import sinusoidal_positions  # noqa: E402
from zhuyi.nn.transformer import Transformer  # noqa: E402
from zhuyi.nn.variants.attention_only import Attention, AttentionOnly, SelfAttention  # noqa: E402
from zhuyi.nn.variants.recurrent import Recurrent  # noqa: E402
from zhuyi.nn.variants.scores import register_score  # noqa: E402

__all__ = [
    "Architecture",
    "Attention",
    "AttentionOnly",
    "FeedForward",
    "MultiHeadAttention",
    "Observer",
    "Recurrent",
    "SelfAttention",
    "Transformer",
    "causal_mask",
    "paper",
    "register_score",
    "scaled_dot_product_attention",
    "sinusoidal_positions",
]
