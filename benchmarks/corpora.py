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


def split_file(folder: Path, split: str) -> Path:
    return max(folder.glob(f"{split}.*"))


def read_split(folder: Path, split: str) -> seqal.TaggedCorpus:
    return seqal.read(split_file(folder, split))


def table_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def print_row(*cells: object) -> None:
    print(table_row(*cells), flush=True)
