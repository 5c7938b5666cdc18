"""Where this machine computes fastest, and in what precision."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import torch
from threadpoolctl import ThreadpoolController

from seqal.config import HardwareConfig
from seqal.errors import ConfigError, quote

CPU = torch.device("cpu")


def transformer_device() -> torch.device:
    """Where transformers run. Everything else is small, and quickest on the processor.

    It belongs to the machine and not to a project or a model, so the environment sets it.
    """
    found = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    present = [name for name, is_there in found.items() if is_there]
    wanted = os.environ.get("SEQAL_DEVICE") or present[0]
    if wanted not in present:
        raise ConfigError(f"SEQAL_DEVICE is {quote(wanted)}; this machine has {', '.join(present)}")
    return torch.device(wanted)


def compute_type(hardware: HardwareConfig, device: torch.device = CPU) -> torch.dtype:
    """bfloat16 is several times faster than float32 where the hardware has it, else far slower."""
    if hardware.precision != "auto":
        fast = hardware.precision == "bfloat16"
    elif device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "mps":
        fast = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        has = torch.cpu.get_capabilities()
        fast = bool(has.get("avx512_bf16") or has.get("amx_bf16"))
    return torch.bfloat16 if fast else torch.float32


def uses_int8(hardware: HardwareConfig, device: torch.device) -> bool:
    """Whether a frozen encoder runs in eight bits, which any x86 processor with AVX2 does fast."""
    is_able = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")
    return hardware.precision == "auto" and device == CPU and bool(is_able)


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """A core for each item, which is faster than sharing every small step among the cores."""
    threads = torch.get_num_threads()
    if threads == 1 or len(items) < threads:
        return list(map(work, items))
    with ThreadPoolExecutor(threads, initializer=one_core) as pool:
        return list(pool.map(work, items))


def one_core() -> Any:
    """Keep this thread's torch to one core from now on or, as a context, until that ends."""
    torch.get_num_threads()  # This sets a new thread's count, which would undo the limit later.
    return _thread_pools().limit(limits=1, user_api="openmp")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def mixed_precision(hardware: HardwareConfig, device: torch.device = CPU) -> torch.autocast:
    fast = compute_type(hardware, device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=fast)
