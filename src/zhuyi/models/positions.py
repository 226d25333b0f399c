"""`zhuyi.nn.sinusoidal_positions` without torch, for formats that store the table."""

from __future__ import annotations

from zhuyi.config import Architecture
from zhuyi.support.lazy import np


def position_table(config: Architecture, length: int) -> np.typing.NDArray[np.float32]:
    """[length, d_model]"""
    first, exponents = 0, np.arange(0, config.d_model, 2) / config.d_model
    if config.positions == "sinusoidal_fairseq":
        first, exponents = 2, np.linspace(0, 1, config.d_model // 2)
    angles = np.arange(first, first + length)[:, None] / 10000**exponents
    table = np.stack([np.sin(angles), np.cos(angles)], axis=2 if config.positions == "sinusoidal" else 1)
    return table.reshape(length, -1).astype(np.float32)
