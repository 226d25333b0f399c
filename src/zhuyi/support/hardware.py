"""What this machine offers: cores within its quota, and a torch device."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

from zhuyi.errors import ZhuyiError

if TYPE_CHECKING:
    import torch

_CGROUP = Path("/sys/fs/cgroup")
_MOST_THREADS = 1024  # far more, and OpenMP aborts the process


def thread_count(requested: int | None = None) -> int:
    """The number asked for, else OMP_NUM_THREADS, else the cores that this process may really use."""
    if requested is not None:
        if not 1 <= requested <= _MOST_THREADS:
            raise ZhuyiError(f"threads must be from 1 to {_MOST_THREADS}, not {requested}.")
        return requested
    preset = os.environ.get("OMP_NUM_THREADS", "")
    if preset.isdecimal() and int(preset) > 0:
        return int(preset)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, container_quota() or cores)


def container_quota(cgroup: Path = _CGROUP) -> int | None:
    """A container sees all of its host's cores, but is throttled to quota / period of them."""
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((cgroup / name).read_text("ascii") for name in files).split())
        except (OSError, ValueError):  # no such file, or "max"
            continue
        if quota > 0:
            return math.ceil(quota / period)
    return None


def torch_device(name: str = "auto") -> torch.device:
    """The named device, checked to exist; for `auto`, CUDA, else MPS, else the CPU."""
    import torch

    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    kind, _, index = name.partition(":")
    if (index and not index.isdecimal()) or int(index or 0) >= counts.get(kind, 0):
        available = ", ".join(kind for kind, count in counts.items() if count)
        raise ZhuyiError(f"There is no device {name!r} here. Choose from: auto, {available}.")
    return torch.device(name)
