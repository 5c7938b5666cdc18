"""The strategies. Each puts a round's regions in order; the budget decides how many are asked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from seqal.config import Config
from seqal.errors import ConfigError, quote, suggest
from seqal.questions import Kind
from seqal.selection import regions, scores
from seqal.selection.candidates import Candidates, Scores
from seqal.selection.picking import Region, best_first, varied

# Seconds added to each question's cost, standing in for the entity that it most likely holds.
OVERHEAD_S = 3.0
_LIKELY_ENOUGH = 0.05

Need = Literal["samples", "exact marginals"]


@dataclass(frozen=True)
class Strategy:
    """One that does not use the model draws on the whole pool, with nothing encoded."""

    name: str
    summary: str
    order: Callable[[Candidates], Iterator[Region]]
    uses_model: bool = True
    kind: Kind = "label"
    needs: tuple[Need, ...] = ()


def _random(candidates: Candidates) -> Iterator[Region]:
    whole = regions.sentences(candidates)
    return best_first(candidates, whole, np.zeros(len(whole.starts)))


def _mnlp(candidates: Candidates) -> Iterator[Region]:
    """Shen et al. 2018: minus the best path's log probability, over the sentence's length."""
    if candidates.posterior is None:
        return _random(candidates)
    by_sentence = -candidates.posterior.best_log_probability / np.diff(candidates.bounds)
    whole = regions.sentences(candidates)
    sentences = np.searchsorted(candidates.bounds, whole.starts, side="right") - 1
    return best_first(candidates, whole, by_sentence[sentences])


def _bald(candidates: Candidates) -> Iterator[Region]:
    """As Shen et al. 2018 have it: sampled models' disagreement, averaged over the sentence."""
    if candidates.posterior is None:
        return _random(candidates)
    whole = regions.sentences(candidates)
    totals = whole.totals(scores.disagreement(candidates.posterior))
    return best_first(candidates, whole, totals / (whole.ends - whole.starts))


def _auto(candidates: Candidates) -> Iterator[Region]:
    doubts = scores.doubt(candidates)
    if candidates.posterior is not None:
        doubts = scores.summed_over_types(candidates, doubts)
    return _by_gain_for_cost(candidates, doubts)


def _second_look(candidates: Candidates) -> Iterator[Region]:
    return _by_gain_for_cost(candidates, scores.new_label_chance(candidates))


def _likely_second_look(candidates: Candidates) -> Iterator[Region]:
    chances = scores.new_label_chance(candidates) * candidates.askable
    likely = chances > _LIKELY_ENOUGH
    ordered = _by_gain_for_cost(candidates, chances * likely) if likely.any() else ()
    return (region for region in ordered if likely[slice(*region)].any())


def _by_gain_for_cost(candidates: Candidates, gains: Scores) -> Iterator[Region]:
    overhead = OVERHEAD_S if candidates.budget.unit == "seconds" else 0.0
    if candidates.budget.unit == "words":
        proposed = regions.units(candidates)
    else:
        proposed = regions.windows(candidates, gains, overhead)
    costs = candidates.cost(*proposed, with_entities=False) + overhead
    return varied(candidates, proposed, gains, costs)


AUTO = Strategy("auto", "Regions with the most doubt for their cost, varied within a batch.", _auto)
SECOND_LOOK = Strategy(
    "second-look",
    "Earlier answers, likeliest first, that may have a label added since.",
    _second_look,
    kind="second-look",
)
LIKELY_SECOND_LOOK = Strategy("second-look", "", _likely_second_look, kind="second-look")

STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        AUTO,
        Strategy("mnlp", "Whole sentences whose best tagging is least likely, per word.", _mnlp),
        Strategy(
            "bald",
            "Whole sentences on which sampled models disagree most.",
            _bald,
            needs=("samples",),
        ),
        Strategy("random", "Whole sentences, drawn uniformly: the baseline.", _random, False),
        SECOND_LOOK,
    )
}


def find_strategy(strategy: str | Strategy, config: Config) -> Strategy:
    """A strategy, by name or as given, once it is known that this model can serve it."""
    if isinstance(strategy, str):
        if strategy not in STRATEGIES:
            remedy = suggest(strategy, STRATEGIES)
            raise ConfigError(f"{quote(strategy)} is not a strategy; {remedy}")
        strategy = STRATEGIES[strategy]
    if "exact marginals" in strategy.needs and config.model.decoder == "lstm":
        raise ConfigError(
            f"{strategy.name} needs exact marginals, which the lstm decoder cannot give; "
            "set model.decoder to crf or softmax"
        )
    if "samples" in strategy.needs and config.sampling.method == "dropout" and not _drops(config):
        raise ConfigError(
            f"{strategy.name} needs sampled models, and with no dropout they are all alike; "
            "set a dropout above zero, or another sampling.method"
        )
    return strategy


def _drops(config: Config) -> bool:
    if config.model.encoder == "frozen":
        return any((config.head.dropout, config.head.feature_dropout, config.head.input_noise))
    return not config.is_word_level or any((config.words.dropout, config.words.word_dropout))
