"""Time each feature through each interface, beside its peer in the same run. Linux and macOS.

    python benchmarks/speed.py DATA [SECTION ...]

DATA holds conll2003, with its part-of-speech column, and crowd/answers.txt. Run it on an idle
machine. Each section's tables are printed and kept under --out, as are the encoded pool and the
models that are slow to train; delete those to make them again.
"""

import argparse
import logging
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

from timing.bench import Bench

# `commands` comes first, as it times the encoding of the pool that the others then share.
SECTIONS = (
    "commands",
    "round",
    "tag",
    "fast",
    "crf",
    "reading",
    "page",
    "answers",
    "scale",
    "demo",
)


def run_section(name: str, given: argparse.Namespace) -> bool:
    """Whether all of it was measured."""
    out, began = given.out.resolve(), time.perf_counter()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, (out / f"{name}.md").open("w") as record:
        peers = (given.peers or out / "peers").resolve()
        bench = Bench(
            given.data.resolve(),
            out,
            Path(scratch),
            peers,
            record,
            given.baseline and given.baseline.resolve(),
        )
        bench.say(f"\n## {name}")
        try:
            import_module(f"timing.{name}").run(bench)
        except Exception:
            traceback.print_exc()
            bench.failures.append(name)
        failed = f" These failed: {', '.join(bench.failures)}." if bench.failures else ""
        bench.say(f"\nThis section took {time.perf_counter() - began:.0f} s.{failed}")
    return not bench.failures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default, all")
    parser.add_argument("--out", type=Path, default=Path("build/speed"))
    parser.add_argument("--peers", type=Path, help="the peers' environment; by default, in --out")
    parser.add_argument("--baseline", type=Path, help="an older checkout, for `answers`")
    given = parser.parse_intermixed_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)!r}; choose from {', '.join(SECTIONS)}")
    logging.getLogger("seqal").setLevel(logging.ERROR)
    finished = [run_section(name, given) for name in given.sections or SECTIONS]
    sys.exit(not all(finished))


if __name__ == "__main__":
    main()
