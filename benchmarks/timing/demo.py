"""The commands that run whole experiments, on the sample corpus."""

from seqal.files import shipped
from timing.bench import Bench, duration
from timing.processes import run_seqal


def run(bench: Bench) -> None:
    pool, short = shipped("data") / "train.conll", ("--budget", "10min", "--seeds", 1)
    commands = {
        "`demo`": ("demo", "--out", bench.scratch / "demo"),
        "`policy`, one run of 10 minutes": (
            "policy",
            pool,
            *short,
            "--out",
            bench.scratch / "p.json",
        ),
    }
    bench.table("Whole processes, on the sample corpus.", "Command", "Time", "Peak memory")
    for name, arguments in commands.items():
        with bench.attempt(name):
            finished = run_seqal(*arguments)
            bench.row(name, duration(finished.seconds), finished.peak)
