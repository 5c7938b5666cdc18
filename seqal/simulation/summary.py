"""A simulation's runs, averaged over seeds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Curve:
    """One strategy's points. Each array is (seeds, budgets)."""

    budgets: list[str]
    f1: NDArray[np.float64]
    words_labelled: NDArray[np.float64]
    effort_s: NDArray[np.float64]
    wait_s: NDArray[np.float64]

    def score(self, point: int) -> str:
        """The mean F1 out of 100 and, with several seeds, its standard deviation."""
        scores = 100 * self.f1[:, point]
        spread = f" ± {scores.std(ddof=1):.1f}" if len(scores) > 1 else ""
        return f"{scores.mean():.1f}{spread}"


def curves(results: dict[str, Any]) -> dict[str, Curve]:
    by_strategy: dict[str, list[list[dict[str, Any]]]] = {}
    for run in results["runs"]:
        by_strategy.setdefault(run["strategy"], []).append(run["points"])
    return {
        strategy: Curve(
            [point["budget"] for point in runs[0]],
            *(
                np.array([[point[name] for point in points] for points in runs], float)
                for name in ("f1", "words_labelled", "effort_s", "wait_s")
            ),
        )
        for strategy, runs in by_strategy.items()
    }


def measure_name(results: dict[str, Any]) -> str:
    return "Test F1" if results["scheme"] == "spans" else "Test accuracy"


def score_table(results: dict[str, Any]) -> list[list[str]]:
    """A header, then a row for each budget with a column for each strategy."""
    named = curves(results)
    budgets = next(iter(named.values())).budgets
    rows = [[name, *(curve.score(i) for curve in named.values())] for i, name in enumerate(budgets)]
    return [["budget", *named], *rows]
