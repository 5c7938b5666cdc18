"""The stopping rules, and the advice that follows from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seqal.config import StoppingConfig
from seqal.errors import listed
from seqal.evidence.curve import Curve
from seqal.selection.budget import Budget, Unit

RULES = ("budget", "target", "stable", "gain")

# Before this, a flat curve more likely means that the model has not begun to learn.
_EARLIEST_S = 3600


@dataclass(frozen=True)
class Advice:
    """`rules` are those that say to stop. `next_hour` is the F1 that it is expected to add."""

    stop: bool
    rules: list[str]
    text: str
    next_hour: float | None
    agreement: float | None


def advise(
    curve: Curve,
    spent: Mapping[Unit, float],
    pool_words: int,
    settings: StoppingConfig,
    speed: float = 1,
    unseen: Sequence[str] = (),
) -> Advice:
    agreements, gain = curve.agreements(settings.kappa_rounds), curve.next_hour(speed)
    budget = Budget.parse(settings.budget, pool_words) if settings.budget else None
    latest = curve.latest
    is_early, reasons = spent["seconds"] < _EARLIEST_S, {}
    if budget and spent[budget.unit] >= budget.amount * (speed if budget.unit == "seconds" else 1):
        reasons["budget"] = f"the budget of {settings.budget} is spent"
    if latest and 0 < settings.target_f1 <= (latest.f1 + latest.interval[0]) / 2:
        reasons["target"] = f"F1 has reached the target of {100 * settings.target_f1:g}"
    if len(agreements) == settings.kappa_rounds and 0 < settings.kappa < min(agreements):
        reasons["stable"] = f"the model's tags have barely changed in {len(agreements)} rounds"
    if gain and not is_early and max(gain) < settings.gain_per_hour:
        reasons["gain"] = f"another hour should add under {100 * settings.gain_per_hour:g} points"

    if unseen:
        reasons = {rule: reason for rule, reason in reasons.items() if rule == "budget"}

    if unseen and not reasons:
        text = f"Go on: {listed(unseen)} has no examples yet."
    elif spent["words"] >= pool_words:
        text = "All that can be trained on is labelled. Add more text to go on."
    elif reasons:
        text = f"You can stop: {', and '.join(reasons.values())}."
    elif gain and gain[0] >= max(settings.gain_per_hour, 0.001):
        text = f"Another hour is likely to help: about {100 * gain[0]:.1f} points, on this trend."
    elif is_early:
        text = "Another hour is likely to help: the first hours add the most."
    elif gain:
        text = (
            f"Another hour may help a little: {100 * gain[0]:.1f} to {100 * max(gain):.1f} points."
        )
    else:
        text = "There are too few scores to tell whether another hour would help."
    stop = bool(reasons) or (spent["words"] >= pool_words and not unseen)
    return Advice(
        stop, list(reasons), text, gain and gain[0], agreements[-1] if agreements else None
    )
