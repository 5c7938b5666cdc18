"""A simulation's report.html."""

from functools import partial
from typing import Any

from matplotlib.axes import Axes

from seqal import reports
from seqal.simulation.summary import Table, curves, measure_name, score_table, stopping_table

_MARKERS = "osD^vP*"
_MOST_LABEL_CHARTS = 24
_FEW_CURVES = 6


def render_report(results: dict[str, Any]) -> str:
    full, effort = results["full"], results["config"]["effort"]
    seeds, labels = (
        results["config"]["simulation"]["seeds"],
        results["runs"][0]["points"][0]["labels"],
    )
    models = (one["model"] for one in results.get("presets", {"": results}).values())
    parts = [
        reports.text(
            f"With all {full['words_labelled']:,} words labelled, which takes "
            f"{full['effort_s'] / 3600:.1f} modelled hours, "
            f"the model reaches {100 * full['f1']:.1f}. "
            + (
                f"Lines are means over {seeds} seeds, and bands run from the lowest to the highest."
                if seeds > 1
                else "There is one seed."
            )
        ),
        reports.charts(
            {
                "By words labelled": partial(_draw, results, "words_labelled", None),
                "By modelled time": partial(_draw, results, "effort_s", None),
            }
        ),
        reports.table(measure_name(results), score_table(results)),
    ]
    if results["not_scored"]:
        parts.append(reports.text(f"Not scored: {results['not_scored']}."))
    if len(gaps := _gap_table(results)) > 1:
        parts.append(reports.table("Against random, paired by seed, with 90% intervals", gaps))
    parts.append(reports.table("Effort", _effort_table(results)))
    parts.append(
        reports.text(
            "The area is the mean score from the first budget to the last. Time is modelled: "
            f"{effort['question_s']:g} s a question, {effort['word_s']:g} s a word read and "
            f"{effort['entity_s']:g} s an entity. Word counts flatter short regions, so time is "
            "the fairer measure. Waiting is real time in training and choosing, with the pool "
            f"encoded. Model: {'; '.join(models)}."
        )
    )
    if results["config"]["simulation"]["stopping"]:
        parts.append(
            reports.table(
                "Stopping rules that fired, against the last budget", stopping_table(results)
            )
        )
    shown = list(labels)[:_MOST_LABEL_CHARTS]
    parts.append(reports.text("By label", "h2"))
    parts.append(reports.charts({one: partial(_draw, results, "effort_s", one) for one in shown}))
    if len(shown) < len(labels):
        parts.append(reports.text("The other labels are in results.json."))
    return reports.page("seqal simulation", *parts)


def _draw(results: dict[str, Any], field: str, label: str | None, axes: Axes) -> None:
    named = curves(results)
    for number, (name, curve) in enumerate(named.items()):
        spent = curve.of(field).mean(0) / (60 if field == "effort_s" else 1)
        f1 = 100 * (curve.of("labels", label) if label else curve.of("f1"))
        colour = "#6b7280" if name == "random" else reports.COLOURS[number % len(reports.COLOURS)]
        marker = _MARKERS[number % len(_MARKERS)]
        axes.plot(spent, f1.mean(0), color=colour, marker=marker, markersize=4, label=name)
        axes.fill_between(spent, f1.min(0), f1.max(0), color=colour, alpha=0.15, linewidth=0)
    best = results["full"]["labels"].get(label, 0) if label else results["full"]["f1"]
    axes.axhline(100 * best, color="black", ls="--", lw=1, label="all labels")
    unit = "Modelled time (minutes)" if field == "effort_s" else "Words labelled"
    axes.set(xlabel=unit, ylabel=measure_name(results))
    crowded = len(named) > _FEW_CURVES
    axes.legend(
        frameon=False, loc="lower right", ncols=1 + crowded, fontsize=6 if crowded else None
    )


def _gap_table(results: dict[str, Any]) -> Table:
    def shown(gap: dict[str, Any]) -> str:
        ends = " to ".join(f"{100 * end:+.1f}" for end in gap["interval"] or ())
        return f"{100 * gap['mean']:+.1f}" + (f" ({ends})" if ends else "")

    compared = ((name, one.get("against_random")) for name, one in results["summary"].items())
    rows = [[name, *map(shown, gaps.values())] for name, gaps in compared if gaps]
    return [[*score_table(results)[0], "area"], *rows]


def _effort_table(results: dict[str, Any]) -> Table:
    def shown(spent: dict[str, Any] | None) -> str:
        if spent is None:
            return "not reached"
        bound = "at most " if spent["at_first_budget"] else ""
        return f"{bound}{spent['effort_s'] / 60:,.0f} min, {spent['words_labelled']:,} words"

    rows = [["strategy", "area", "to 95% of all labels", "to 99%", "words in all", "waiting"]]
    for name, curve in curves(results).items():
        summary = results["summary"][name]
        words, wait = (curve.of(field)[:, -1].mean() for field in ("words_labelled", "wait_s"))
        efforts = map(shown, summary["effort_to"].values())
        rows.append(
            [name, f"{100 * summary['area']:.1f}", *efforts, f"{words:,.0f}", f"{wait:,.1f} s"]
        )
    return rows
