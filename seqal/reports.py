"""The parts of an HTML report: one file, with no script and nothing loaded from outside."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seqal.errors import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2127; background: #fff;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(24rem, 1fr)); gap: 1rem; }
figure { margin: 0; }
figcaption { font-weight: 600; }
svg { width: 100%; height: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem 1rem; text-align: right; border-bottom: 1px solid #d5d9de; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
"""


def page(title: str, *parts: str) -> str:
    """`parts` come from the other functions here, which escape all text."""
    head = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
    )
    top = [head, text(title, "title"), f"<style>{_STYLE}</style>", text(title, "h1")]
    return printable("\n".join([*top, *parts, "</html>\n"]))


def text(words: str, tag: str = "p") -> str:
    return f"<{tag}>{escape(words)}</{tag}>"


def table(title: str, rows: Sequence[Sequence[str]]) -> str:
    lines = ("".join(text(cell, "td" if n else "th") for cell in row) for n, row in enumerate(rows))
    return f"{text(title, 'h2')}<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def charts(drawings: Mapping[str, Callable[[Axes], object]]) -> str:
    figures = (
        f"<figure>{text(name, 'figcaption')}{_svg(name, draw)}</figure>"
        for name, draw in drawings.items()
    )
    return f'<div class="charts">{"".join(figures)}</div>'


def _svg(name: str, draw: Callable[[Axes], object]) -> str:
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": name, "text.parse_math": False}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser's fonts draw the text.
        figure, drawn = Figure(figsize=(5.2, 3.8), layout="constrained"), io.StringIO()
        axes = figure.subplots()
        draw(axes)
        axes.set_xlim(left=0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        figure.savefig(
            drawn, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return drawn.getvalue()[drawn.getvalue().index("<svg") :]
