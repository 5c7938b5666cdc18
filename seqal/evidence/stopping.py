"""The stopping rules, and the advice that follows from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

from seqal.config import StoppingConfig
from seqal.errors import counted, listed
from seqal.evidence.curve import Curve, Outlook
from seqal.selection.budget import Budget, Unit

RULES = ("budget", "target", "stable", "gain")

# Before this, a flat curve more likely means that the model has not begun to learn.
_EARLIEST_S = 3600
_HOUR_S = 3600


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
    left_s: float = inf,
) -> Advice:
    """`left_s` is the modelled seconds of text still to label, and `speed` those in a real one."""
    agreements = curve.agreements(settings.kappa_rounds)
    gain = curve.outlook(spent["seconds"], min(_HOUR_S * speed, left_s))
    budget = Budget.parse(settings.budget, pool_words) if settings.budget else None
    latest = curve.latest
    is_early, reasons = spent["seconds"] < _EARLIEST_S, {}
    if budget and spent[budget.unit] >= budget.amount * (speed if budget.unit == "seconds" else 1):
        reasons["budget"] = f"the budget of {settings.budget} is spent"
    if latest and 0 < settings.target_f1 <= (latest.f1 + latest.interval[0]) / 2:
        reasons["target"] = f"F1 has reached the target of {100 * settings.target_f1:g}"
    if len(agreements) == settings.kappa_rounds and 0 < settings.kappa < min(agreements):
        reasons["stable"] = f"the model's tags have barely changed in {len(agreements)} rounds"
    if gain and not is_early and gain.hopeful < settings.gain_per_hour:
        more = "another hour" if left_s >= _HOUR_S * speed else "the rest of the pool"
        reasons["gain"] = f"{more} should add under {100 * settings.gain_per_hour:g} points"

    if unseen:
        reasons = {rule: reason for rule, reason in reasons.items() if rule == "budget"}

    is_done = spent["words"] >= pool_words
    if unseen and not reasons:
        text = f"Go on: {listed(unseen)} has no examples yet."
    elif is_done:
        text = "All that can be trained on is labelled. Add more text to go on."
    elif reasons:
        text = f"You can stop: {', and '.join(reasons.values())}."
    else:
        text = _going_on(gain, left_s / speed, is_early, settings)
    return Advice(
        bool(reasons) or (is_done and not unseen),
        list(reasons),
        text,
        gain.expected if gain else None,
        agreements[-1] if agreements else None,
    )


def _going_on(gain: Outlook | None, left_s: float, is_early: bool, settings: StoppingConfig) -> str:
    """What to expect from the next hour or, if that is less, the `left_s` real seconds of text."""
    if left_s < 60:
        return "Under a minute of text is left to label. Add more text to go on."
    if left_s < _HOUR_S:
        adds = f", and may add about {100 * gain.expected:.1f} points" if gain else ""
        return f"The rest of the pool takes about {counted(round(left_s / 60), 'minute')}{adds}."
    if not gain:
        if is_early:
            return "Another hour is likely to help: the first hours add the most."
        return "There are too few scores to tell whether another hour would help."
    if gain.expected < max(settings.gain_per_hour, 0.001):
        if is_early:
            return "The curve is nearly level, but it is too early to tell. Another hour may help."
        return "The curve is nearly level. Another hour may help a little."
    points = f"about {100 * gain.expected:.1f} points"
    if gain.is_rising:
        return f"Another hour is likely to help: {points}, on this trend."
    return f"The latest score is no higher than an earlier one. Another hour may add {points}."
