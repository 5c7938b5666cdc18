"""A project's progress, drawn as a page."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from seqal import reports
from seqal.files import StrPath, write_text
from seqal.project import Project
from seqal.status import Status


def write_report(project: Project, path: StrPath) -> None:
    """Score the model for the latest answers, and write its curve, the advice and the counts."""
    now = project.status(update=True)
    parts = [reports.text(now.advice.text, "strong")]
    parts += [reports.text(f"{name}: {line}") for name, line in now.summary().items()]
    if now.curve:
        minutes = [point.effort_s / 60 for point in now.curve]
        words = [point.words_labelled for point in now.curve]
        drawings = {
            "By modelled time": partial(_draw, now, minutes, "Minutes"),
            "By words labelled": partial(_draw, now, words, "Words"),
        }
        parts += [reports.charts(drawings), reports.text("Bands are 90% intervals.")]
    counts = ([label, f"{count:,}"] for label, count in now.labels.items())
    parts.append(reports.table("Labels", [["label", "answered"], *counts]))
    write_text(Path(path), reports.page(f"seqal: {project.path.resolve().name}", *parts))


def _draw(now: Status, spent: Sequence[float], unit: str, axes: Axes) -> None:
    f1, low, high = 100 * np.array([(point.f1, *point.interval) for point in now.curve]).T
    axes.fill_between(spent, low, high, color=reports.COLOURS[0], alpha=0.15, linewidth=0)
    axes.errorbar(
        spent, f1, [f1 - low, high - f1], color=reports.COLOURS[0], marker="o", elinewidth=0.5
    )
    axes.set(xlabel=unit, ylabel=now.measure)
