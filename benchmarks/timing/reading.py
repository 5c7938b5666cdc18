"""`seqal.read` on one corpus, written in every format."""

import csv
from functools import partial
from pathlib import Path

from peers.job import quickest, serve, timed

import seqal
from seqal.formats import FORMATS
from seqal.formats.spans import documents_of
from timing.bench import Bench, duration, opening

SMALL_SECONDS = 0.1


def time_reading(small: str, large: str) -> dict[str, float]:
    """The small file goes first, and pays for any import."""
    return {
        "small": quickest(partial(seqal.read, small), SMALL_SECONDS),
        "large": timed(partial(seqal.read, large)),
    }


def write_formats(tagged: seqal.TaggedCorpus, folder: Path) -> dict[str, Path]:
    folder.mkdir()
    paths = {}
    for name, known in FORMATS.items():
        if known.render or known.files:
            paths[name] = folder / (
                name + ("" if known.files else next(iter(known.extensions), ""))
            )
            seqal.write(tagged, paths[name], format=name)
    with (folder / "texts.csv").open("w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows([["text"], *([one.text] for one in documents_of(tagged))])
    return paths | {"csv of raw texts": folder / "texts.csv"}


def run(bench: Bench) -> None:
    few, words = opening(bench.train), len(bench.train.tags)
    small = write_formats(few, bench.scratch / "small")
    large = write_formats(bench.train, bench.scratch / "large")
    bench.table(
        "Reading a file. The rate and the memory are for the larger.",
        *(
            "Format",
            f"{len(few.tags):,} words",
            f"{words:,} words",
            "Words a second",
            "Peak memory",
        ),
    )
    for name in small:
        with bench.attempt(name):
            finished = bench.apart(time_reading, small=small[name], large=large[name])
            rate = f"{round(words / finished.result['large'], -3):,.0f}"
            bench.row(name, *map(duration, finished.result.values()), rate, finished.peak)


if __name__ == "__main__":
    serve(time_reading)
