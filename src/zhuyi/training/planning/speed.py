"""How fast this machine trains."""

import ctypes
import math
import platform
import time
from collections.abc import Callable
from functools import cache

import torch

from zhuyi.config import Architecture
from zhuyi.models.shapes import parameter_count
from zhuyi.nn.transformer import Transformer
from zhuyi.training.optimisation.precision import mixed_precision, uses_bfloat16

# The share of a bare matrix product's speed that training reaches. These are guesses.
_GPU_EFFICIENCY = {"mps": 0.2, "cuda": 0.02}
# The share of a bare forward and backward pass's speed that is left after the optimiser and the batching.
_CPU_EFFICIENCY = 0.75
_PROBE = Architecture(
    source_vocab_size=500,
    target_vocab_size=500,
    encoder_layers=1,
    decoder_layers=1,
    d_model=192,
    d_ff=512,
    heads=4,
)
_PROBE_BATCH = 64, 16
_LEAST_BFLOAT16_GAIN = 1.1

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, and each step then pays to have them zeroed again.

    This holds for the whole process, so only the command does it.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def training_flops(device: torch.device, cpu_bfloat16: bool = False) -> float:
    """Operations per second that training can expect, at six for each parameter and token."""
    if device.type != "cpu":
        return _on_gpu(device)
    return _on_cpu(torch.get_num_threads(), uses_bfloat16(device, cpu_bfloat16))


def is_bfloat16_faster(device: torch.device) -> bool:
    """On a CPU. Having the instructions is not enough: some run them no faster than those of float32."""
    if device.type != "cpu" or not uses_bfloat16(device, cpu_bfloat16=True):
        return False
    return training_flops(device, cpu_bfloat16=True) > _LEAST_BFLOAT16_GAIN * training_flops(device)


@cache
def _on_cpu(threads: int, bfloat16: bool) -> float:
    """From a real network: a bare product speeds up with the cores far more than a small network does."""
    with torch.random.fork_rng(devices=[]):
        network, ids = Transformer(_PROBE), torch.ones(_PROBE_BATCH, dtype=torch.long)

        def step() -> None:
            with mixed_precision(ids.device, bfloat16):
                logits = network(ids, ids)
            logits.sum().backward()

        seconds = _least_seconds(step, tries=5)
    return 6 * parameter_count(_PROBE) * ids.numel() / seconds * _CPU_EFFICIENCY


@cache
def _on_gpu(device: torch.device, size: int = 4096) -> float:
    matrix = torch.ones(size, size, device=device, dtype=torch.bfloat16 if uses_bfloat16(device) else None)
    seconds = _least_seconds(lambda: float((matrix @ matrix)[0, 0]), tries=20)  # reading waits for the GPU
    return 2 * size**3 / seconds * _GPU_EFFICIENCY[device.type]


def _least_seconds(work: Callable[[], object], tries: int) -> float:
    least = math.inf
    for _ in range(tries):
        started = time.perf_counter()
        work()
        least = min(least, time.perf_counter() - started)
    return least
