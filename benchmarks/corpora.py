"""What the benchmarks share: their arguments, and reading a folder of corpora."""

import argparse
from pathlib import Path

import seqal
from seqal.config import parse_setting


def parser(description: str | None) -> argparse.ArgumentParser:
    """DATA has a folder for each corpus, with files named train.*, dev.* and test.*."""
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--split", default="test", choices=("dev", "test"))
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument(
        "--set", type=parse_setting, action="append", default=[], dest="settings"
    )
    arguments.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    return arguments


def read_split(folder: Path, split: str) -> seqal.TaggedCorpus:
    return seqal.read(max(folder.glob(f"{split}.*")))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
