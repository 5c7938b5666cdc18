"""Pools of millions of words, which benchmarks/scale.py measures."""

import sys

from timing import processes
from timing.bench import Bench


def run(bench: Bench) -> None:
    script = processes.BENCHMARKS / "scale.py"
    bench.say(f"\n{processes.run(sys.executable, script, bench.file('train')).output.rstrip()}")
