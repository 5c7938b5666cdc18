"""The real loop on the sample corpus."""

from typing import Any

from seqal.files import StrPath, shipped
from seqal.formats import read
from seqal.simulation.experiment import simulate


def demo(out: StrPath) -> dict[str, Any]:
    train, test = (read(shipped("data") / f"{name}.conll") for name in ("train", "test"))
    return simulate(train, test, out, budgets=("10min", "20min", "40min", "60min"), seeds=3)
