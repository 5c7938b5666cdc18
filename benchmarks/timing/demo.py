"""The commands that are no part of a project's rounds, on the sample corpus."""

from seqal.files import shipped
from timing.bench import Bench, duration
from timing.processes import run_seqal


def run(bench: Bench) -> None:
    pool, test = (shipped("data") / f"{split}.conll" for split in ("train", "test"))
    here, short = bench.scratch, ("--budget", "10min", "--seeds", 1)
    commands = {
        "`demo`": ("demo", "--out", here / "demo"),
        "`policy`, one run of 10 minutes": ("policy", pool, *short, "--out", here / "policy.json"),
        "`adapt`, 2,000 words": ("adapt", pool, "--words", 2000, "--out", here / "encoder"),
        "`train`, from a file": ("train", pool, "--out", here / "model"),
        "`shift`": ("shift", here / "model", test, "--held-out", test),
    }
    bench.table("Whole processes, on the sample corpus.", "Command", "Time", "Peak memory")
    for name, arguments in commands.items():
        with bench.attempt(name):
            finished = run_seqal(*arguments)
            bench.row(name, duration(finished.seconds), finished.peak)
