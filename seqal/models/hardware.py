"""What this machine computes fastest in."""

import torch

from seqal.config import HardwareConfig


def compute_type(hardware: HardwareConfig) -> torch.dtype:
    """bfloat16 is several times faster than float32 where the processor has it, else far slower."""
    if hardware.precision == "auto":
        has = torch.cpu.get_capabilities()
        return torch.bfloat16 if has.get("avx512_bf16") or has.get("amx_bf16") else torch.float32
    return torch.bfloat16 if hardware.precision == "bfloat16" else torch.float32
