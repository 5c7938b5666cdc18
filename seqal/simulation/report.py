"""report.html: one file, with no script and nothing loaded from outside."""

import io
from collections.abc import Sequence
from html import escape
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from seqal.simulation.summary import curves, measure_name, score_table

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>seqal simulation</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1c2127; background: #fff;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }}
.charts {{ display: flex; flex-wrap: wrap; gap: 1rem; }}
figure {{ flex: 1 1 24rem; margin: 0; }}
figcaption {{ font-weight: 600; }}
svg {{ width: 100%; height: auto; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
th, td {{ padding: .25rem 1rem; text-align: right; border-bottom: 1px solid #d5d9de; }}
th:first-child, td:first-child {{ text-align: left; padding-left: 0; }}
</style>
<h1>seqal simulation</h1>
<p>With all {words:,} words labelled, which takes {hours:.1f} modelled hours, the model reaches
<strong>{full:.1f}</strong>. Lines are means over {seeds},
and bands run from the lowest to the highest.</p>
<div class="charts">{charts}</div>
<h2>{measure}</h2>
{scores}
<h2>What the last budget took</h2>
{totals}
<p>Time is modelled: {effort[question_s]:g} s a question, {effort[word_s]:g} s a word read and
{effort[entity_s]:g} s an entity. Word counts flatter short regions, so time is the fairer measure.
Waiting is real time in training and choosing, with the pool encoded. Model: {model}.</p>
</html>
"""

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "osD^vP"


def render_report(results: dict[str, Any]) -> str:
    named = curves(results)
    seeds = len(next(iter(named.values())).f1)
    totals = [
        [
            name,
            f"{curve.words_labelled[:, -1].mean():,.0f}",
            f"{curve.effort_s[:, -1].mean() / 60:,.0f} min",
            f"{curve.wait_s[:, -1].mean():,.1f} s",
        ]
        for name, curve in named.items()
    ]
    return _PAGE.format(
        words=results["full"]["words_labelled"],
        hours=results["full"]["effort_s"] / 3600,
        full=100 * results["full"]["f1"],
        seeds=f"{seeds} seeds" if seeds > 1 else "one seed",
        charts=_chart(results, "words_labelled", 1, "Words labelled")
        + _chart(results, "effort_s", 60, "Modelled time (minutes)"),
        measure=measure_name(results),
        scores=_table(score_table(results)),
        totals=_table([["strategy", "words labelled", "modelled time", "waiting"], *totals]),
        effort=results["config"]["effort"],
        model=escape(results["model"]),
    )


def _chart(results: dict[str, Any], field: str, per_unit: float, title: str) -> str:
    figure = Figure(figsize=(5.2, 3.8), layout="constrained")
    axes = figure.subplots()
    for number, (name, curve) in enumerate(curves(results).items()):
        spent, f1 = getattr(curve, field).mean(0) / per_unit, 100 * curve.f1
        colour = "#6b7280" if name == "random" else _COLOURS[number % len(_COLOURS)]
        marker = _MARKERS[number % len(_MARKERS)]
        axes.plot(spent, f1.mean(0), color=colour, marker=marker, markersize=4, label=name)
        axes.fill_between(spent, f1.min(0), f1.max(0), color=colour, alpha=0.15, linewidth=0)
    axes.axhline(100 * results["full"]["f1"], color="black", ls="--", lw=1, label="all labels")
    axes.set(xlabel=title, ylabel=measure_name(results))
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    drawn = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": field}):
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(drawn, format="svg", metadata=blank)
    svg = drawn.getvalue()
    return f"<figure><figcaption>By {title.lower()}</figcaption>{svg[svg.index('<svg') :]}</figure>"


def _table(rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line(rows[0], 'th')}{''.join(line(row, 'td') for row in rows[1:])}</table>"
