"""The command line. Each command parses, makes one call, and prints.

Results go to standard output; notes, progress and errors go to standard error.
"""

import atexit
import errno
import gc
import logging
import sys
from typing import NoReturn

import typer

from seqal.cli import (
    adapting,
    annotating,
    crowd,
    exchange,
    experiments,
    history,
    labels,
    machines,
    measuring,
    models,
    projects,
    rounds,
    serving,
)
from seqal.cli.terminal import escaped_output
from seqal.errors import SeqalError
from seqal.routes import CALLER

_OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(
    help="Active learning for sequence labeling: a good tagger from a small share of the labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    # With no `color`, `echo` would silently drop some control codes that `escaped_output` shows.
    context_settings={"help_option_names": ["-h", "--help"], "color": True},
)
for command in (
    experiments.demo,
    projects.init,
    projects.add,
    projects.encode,
    annotating.annotate,
    serving.serve,
    rounds.query,
    rounds.answer,
    rounds.review,
    rounds.find,
    rounds.stream,
    machines.label,
    machines.synthesize,
    machines.forget,
    history.disputes,
    history.undo,
    history.redo,
    history.log,
    rounds.release,
    measuring.status,
    measuring.report,
    measuring.holdout,
    models.train,
    models.tag,
    adapting.adapt,
    adapting.shift,
    measuring.evaluate,
    exchange.export,
    exchange.convert,
    crowd.aggregate,
    experiments.simulate,
    experiments.policy,
):
    app.command()(command)
app.command("set")(projects.configure)
app.command("list")(experiments.catalogue)
app.add_typer(labels.app, name="labels")


@escaped_output()
def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # Imports make many objects and little garbage. Searching them slows the start and the exit.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(_skip_last_collection)
    notes = logging.StreamHandler(sys.stderr)
    logging.getLogger("seqal").addHandler(notes)
    try:
        with CALLER.set("command"):
            app(arguments, prog_name="seqal")
    except SeqalError as error:
        _fail(str(error))
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
        remedy = "free some disk space and try again" if full else "check the path and try again"
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}; {remedy}")
    finally:
        logging.getLogger("seqal").removeHandler(notes)


def _skip_last_collection() -> None:
    """Unless a library built with nanobind is loaded, which reports what is left as leaks."""
    if not any(kind.__module__ == "nanobind" for kind in type.__subclasses__(type)):
        gc.freeze()


def _fail(message: str) -> NoReturn:
    typer.echo(message, err=True, color=True)
    sys.exit(1)
