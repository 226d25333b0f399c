"""From settings to the network that they describe."""

from zhuyi.config import Architecture
from zhuyi.nn.network import Network
from zhuyi.nn.transformer import Transformer
from zhuyi.nn.variants.attention_only import AttentionOnly
from zhuyi.nn.variants.recurrent import Recurrent


def build_network(config: Architecture) -> Network:
    if config.kind == "transformer":
        return Transformer(config)
    return Recurrent(config) if config.kind == "rnn" else AttentionOnly(config)
