"""The options of every command that reads text."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import seqal
from seqal.cli.options import Encoding


@dataclass(frozen=True)
class Reader:
    """Reads each of a command's files with the same options."""

    format: Annotated[
        str | None, Option("--format", metavar="NAME", help="The input's format.")
    ] = None
    encoding: Encoding = "utf-8"
    lang: Annotated[
        str | None, Option(metavar="CODE", help="Split raw text with spaCy's tokenizer for this.")
    ] = None
    word_column: Annotated[int | None, Option(metavar="N", help="The words' column, from 1.")] = (
        None
    )
    tag_column: Annotated[int | None, Option(metavar="N", help="The tags' column, from 1.")] = None
    text_column: Annotated[
        str | None, Option(metavar="NAME", help="The column or key that holds raw text.")
    ] = None
    overlaps: Annotated[
        str | None,
        Option(metavar="RULE", help="Of overlapping spans, keep the longest, shortest or first."),
    ] = None
    complete: Annotated[
        bool, Option("--complete", help="A text with no spans was annotated, and has no entities.")
    ] = False
    predictions: Annotated[
        bool, Option("--predictions", help="Read a model's spans in tasks that nobody answered.")
    ] = False

    def __call__(self, path: Path) -> seqal.TaggedCorpus:
        return seqal.read(path, **vars(self))

    def optional(self, path: Path | None) -> seqal.TaggedCorpus | None:
        return self(path) if path else None


def reads(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's first parameter, a `Reader`, into an option for each of its fields."""
    options = inspect.signature(Reader).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(Reader(**{name: given.pop(name) for name in options}), **given)

    _, *own = inspect.signature(command).parameters.values()
    parameters = [*own, *options.values()]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
