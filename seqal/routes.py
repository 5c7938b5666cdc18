"""The ways by which a change reaches a project, which its log records."""

from contextvars import ContextVar
from typing import Literal

type Route = Literal["command", "python", "page", "label-studio", "batch", "labelled"]

# The command line and Python make the same calls, so the command line says here which it is.
CALLER = ContextVar[Route]("caller", default="python")
