"""From settings to the network that they describe."""

from zhuyi.config import Architecture
from zhuyi.nn.attention_only import AttentionOnly
from zhuyi.nn.network import Network
from zhuyi.nn.recurrent import Recurrent
from zhuyi.nn.transformer import Transformer


def build_network(config: Architecture) -> Network:
    if config.kind == "transformer":
        return Transformer(config)
    return Recurrent(config) if config.kind == "rnn" else AttentionOnly(config)
