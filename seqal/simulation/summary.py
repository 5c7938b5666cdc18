"""A simulation's runs, compared over seeds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from seqal.selection.budget import Budget

type Numbers = NDArray[np.float64]
type Table = list[list[str]]

SHARES_OF_FULL = (0.95, 0.99)


@dataclass(frozen=True)
class Curve:
    """One strategy's runs under one preset. `baseline` names the curve of random beside it."""

    runs: list[dict[str, Any]]
    full: dict[str, Any]
    baseline: str

    @property
    def budgets(self) -> list[str]:
        return [point["budget"] for point in self.runs[0]["points"]]

    def of(self, field: str, label: str | None = None) -> Numbers:
        """(seeds, budgets)"""
        rows = ([point[field] for point in run["points"]] for run in self.runs)
        return np.array([[one[label] if label else one for one in row] for row in rows], float)

    def score(self, point: int) -> str:
        """The mean F1 out of 100 and, with several seeds, its standard deviation."""
        scores = 100 * self.of("f1")[:, point]
        spread = f" ± {scores.std(ddof=1):.1f}" if len(scores) > 1 else ""
        return f"{scores.mean():.1f}{spread}"

    def areas(self) -> Numbers:
        """Each seed's area under F1, from the first budget to the last, over that width."""
        spent = [Budget.parse(one, self.full["words_labelled"]).amount for one in self.budgets]
        if spent[-1] == spent[0]:
            return np.asarray(self.of("f1").mean(1))
        return np.asarray(np.trapezoid(self.of("f1"), spent) / (spent[-1] - spent[0]))

    def effort_to(self, share: float) -> dict[str, Any] | None:
        """Where the mean curve first reaches a share of full F1, on a line between two points."""
        f1, wanted = self.of("f1").mean(0), share * self.full["f1"]
        reached = np.flatnonzero(f1 >= wanted)
        if not len(reached):
            return None
        pair = slice(max(reached[0] - 1, 0), reached[0] + 1)
        spent = {
            field: round(float(np.interp(wanted, f1[pair], self.of(field).mean(0)[pair])))
            for field in ("words_labelled", "effort_s")
        }
        return spent | {"at_first_budget": not reached[0]}

    def stopping(self) -> dict[str, dict[str, float]]:
        """For each rule, and for the first of them, means against going on to the last budget."""
        found: dict[str, list[tuple[float, ...]]] = {}
        for run in self.runs:
            last, stops = run["points"][-1], dict(run["stops"])
            if stops:
                stops["any"] = min(stops.values(), key=lambda stop: stop["effort_s"])
            for rule, stop in stops.items():
                at = stop["effort_s"], stop["f1"]
                found.setdefault(rule, []).append(
                    (*at, last["effort_s"] - at[0], last["f1"] - at[1])
                )
        names = ("effort_s", "f1", "effort_saved_s", "f1_given_up")
        return {
            rule: {"runs": len(rows), **dict(zip(names, np.mean(rows, 0).tolist(), strict=True))}
            for rule, rows in found.items()
        }


def curves(results: dict[str, Any]) -> dict[str, Curve]:
    named: dict[str, Curve] = {}
    for run in results["runs"]:
        preset = run.get("preset")
        prefix, full = (
            (f"{preset}/", results["presets"][preset]["full"]) if preset else ("", results["full"])
        )
        named.setdefault(prefix + run["strategy"], Curve([], full, f"{prefix}random")).runs.append(
            run
        )
    return named


def summarise(results: dict[str, Any]) -> dict[str, Any]:
    named, summary = curves(results), {}
    for name, curve in named.items():
        summary[name] = {
            "area": float(curve.areas().mean()),
            "effort_to": {f"{share:.0%}": curve.effort_to(share) for share in SHARES_OF_FULL},
            "stopping": curve.stopping(),
        }
        if name != curve.baseline and (random := named.get(curve.baseline)):
            gaps = dict(zip(curve.budgets, (curve.of("f1") - random.of("f1")).T, strict=True))
            gaps["area"] = curve.areas() - random.areas()
            summary[name]["against_random"] = {at: paired(one) for at, one in gaps.items()}
    return summary


def paired(gaps: Numbers) -> dict[str, Any]:
    """The mean of differences by seed and, with several, its 90% t interval."""
    mean, count = float(gaps.mean()), len(gaps)
    if count < 2:
        return {"mean": mean, "interval": None}
    half = float(stdtrit(count - 1, 0.95) * gaps.std(ddof=1) / count**0.5)
    return {"mean": mean, "interval": [mean - half, mean + half]}


def measure_name(results: dict[str, Any]) -> str:
    return "Test F1" if results["scheme"] == "spans" else "Test accuracy"


def score_table(results: dict[str, Any]) -> Table:
    """A header, then a row for each strategy with a column for each budget."""
    named = curves(results)
    budgets = next(iter(named.values())).budgets
    rows = [[name, *map(curve.score, range(len(budgets)))] for name, curve in named.items()]
    return [["strategy", *budgets], *rows]


def stopping_table(results: dict[str, Any]) -> Table:
    rows = [
        [
            name,
            rule,
            str(one["runs"]),
            f"{one['effort_s'] / 60:,.0f} min",
            f"{one['effort_saved_s'] / 60:,.0f} min",
            f"{100 * one['f1_given_up']:.1f}",
        ]
        for name, summary in results["summary"].items()
        for rule, one in summary["stopping"].items()
    ]
    return [["strategy", "rule", "runs", "fired at", "time saved", "points given up"], *rows]
