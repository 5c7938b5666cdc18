"""Progress on long work. It is silent unless a caller, such as the command line, shows it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar[Progress | None] = ContextVar("display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw progress bars on standard error, if it is a terminal or a notebook."""
    from rich.console import Console
    from rich.progress import Progress

    # The command line escapes control codes on standard error, and bars are drawn with them.
    console = Console(stderr=True, file=getattr(sys.stderr, "unescaped", None))
    hidden = not (console.is_terminal or console.is_jupyter)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=hidden) as bars:
        token = _display.set(bars)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the amount of work just done."""
    bars = _display.get()
    if bars is None:
        yield lambda _: None
        return
    bar = bars.add_task(description, total=total)
    try:
        yield lambda amount: bars.advance(bar, amount)
    finally:
        bars.remove_task(bar)
