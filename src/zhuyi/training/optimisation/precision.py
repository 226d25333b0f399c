"""Matrix products in bfloat16, where the device is made for it. Weights and their updates stay in float32."""

from contextlib import AbstractContextManager

import torch


def uses_bfloat16(device: torch.device, cpu_bfloat16: bool = False) -> bool:
    """A CPU uses it only if asked, and if it has the instructions: emulating them is very slow."""
    if device.type == "cpu":
        can_tell = hasattr(torch.cpu, "get_capabilities")  # an older torch cannot
        return cpu_bfloat16 and can_tell and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def mixed_precision(device: torch.device, enabled: bool) -> AbstractContextManager[object]:
    return torch.autocast("cuda" if enabled and device.type == "cuda" else "cpu", torch.bfloat16, enabled)
