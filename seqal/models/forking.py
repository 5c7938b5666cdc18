"""Running a model in a forked process."""

import os

import torch

_FIRST_PROCESS = os.getpid()


def survive_fork() -> None:
    """A fork inherits the record of torch's threads but not the threads, and would wait on them."""
    if os.getpid() != _FIRST_PROCESS:
        torch.set_num_threads(1)
