"""Words a second of processor time for each reader, on one tagged corpus written in every format.

python benchmarks/reading.py FILE [FILE ...]

The first file is written in each format and read back. Every file is also timed as it is.
"""

import argparse
import csv
import logging
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import print_row

import seqal
from seqal.formats import FORMATS
from seqal.formats.spans import documents_of


def report(name: str, path: Path, repeats: int) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        words = len(seqal.read(path).tags)
        seconds.append(time.process_time() - start)
    print_row(name, f"{words:,}", f"{round(words / min(seconds), -3):,.0f}")


def write_sheet_of_texts(tagged: seqal.TaggedCorpus, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows([["text"], *([one.text] for one in documents_of(tagged))])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    logging.getLogger("seqal").setLevel(logging.ERROR)

    print_row("Input", "Words", "Words a second")
    print_row("---", "---", "---")
    for file in arguments.files:
        report(f"{file.parent.name}/{file.name}", file, arguments.repeats)
    tagged = seqal.read(arguments.files[0])
    with TemporaryDirectory() as folder:
        for name, known in FORMATS.items():
            if known.render or known.files:
                suffix = "" if known.files else next(iter(known.extensions), "")
                path = Path(folder, name + suffix)
                seqal.write(tagged, path, format=name)
                report(name, path, arguments.repeats)
        write_sheet_of_texts(tagged, path := Path(folder, "texts.csv"))
        report("csv of raw texts", path, arguments.repeats)


if __name__ == "__main__":
    main()
