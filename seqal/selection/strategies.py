"""The built-in strategies. docs/strategies.md gives their sources."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from seqal.selection import disagreement, geometry, gradients, phrases, policy, scores, yesno
from seqal.selection.candidates import Candidates, Scores, Vectors
from seqal.selection.picking import as_they_come, varied
from seqal.selection.proposal import Proposal
from seqal.selection.rare import Seeker
from seqal.selection.regions import Region
from seqal.selection.strategy import Strategy

_LIKELY_ENOUGH = 0.05


def _likely_new_label(candidates: Candidates) -> Scores:
    chances = scores.new_label_chance(candidates) * candidates.askable
    return chances * (chances > _LIKELY_ENOUGH)


def _only_the_likely(proposal: Proposal) -> Iterator[Region]:
    ordered = varied(proposal) if proposal.gains.any() else ()
    return (region for region in ordered if proposal.gains[slice(*region)].any())


AUTO = Strategy(
    "auto",
    "Regions with the most doubt for their cost, varied within a batch.",
    scores.doubt,
    extent="regions",
    pick=varied,
    starts_cold=True,
    tends_labels=True,
)
RANDOM = Strategy("random", "Drawn uniformly: the baseline.", uses_model=False, local=True)
SECOND_LOOK = replace(
    AUTO,
    name="second-look",
    summary="Earlier answers, likeliest first, that may have a label added since.",
    score=scores.new_label_chance,
    kind="second-look",
    tends_labels=False,
)
LIKELY_SECOND_LOOK = replace(SECOND_LOOK, score=_likely_new_label, pick=_only_the_likely)

HOLDOUT = Strategy(
    "holdout",
    "The held-out documents, in order and with no suggestions.",
    pick=lambda proposal: proposal.regions.pairs(),
    uses_model=False,
    starts_cold=True,
    kind="holdout",
)

_YES_NO = Strategy("", starts_cold=True, kind="yes-no", needs=("exact marginals",))
_MNLP = Strategy(
    "mnlp",
    "The best tagging is least likely, per word.",
    scores.surprise,
    scores.path_surprise,
    local=True,
)
_ENTROPY = Strategy(
    "entropy", "The most entropy over taggings.", scores.entropy, scores.path_entropy, local=True
)
_SAMPLED = Strategy("", needs=("samples",), local=True)
_BATCH = replace(_MNLP, local=False)

_ALL = (
    AUTO,
    RANDOM,
    Strategy(
        "least-confidence",
        "The best tagging is least likely.",
        scores.least_confidence,
        scores.path_least_confidence,
        local=True,
    ),
    Strategy(
        "margin",
        "The two best taggings are closest.",
        scores.margin,
        scores.path_margin,
        local=True,
    ),
    _ENTROPY,
    _MNLP,
    replace(
        _SAMPLED, name="bald", summary="Sampled models disagree most.", score=disagreement.bald
    ),
    replace(
        _SAMPLED,
        name="mutual-information",
        summary="The answer says most about which sampled model is right.",
        score=disagreement.mutual_information,
    ),
    Strategy("vote-entropy", "A committee's votes are most split.", disagreement.vote_entropy),
    Strategy("kl-committee", "Members are farthest from their mean.", disagreement.kl_committee),
    replace(
        _BATCH,
        name="thompson",
        summary="Each pick is a newly sampled model's least sure.",
        pick=disagreement.thompson,
        needs=("samples",),
    ),
    Strategy(
        "gradient-length", "The longest expected gradient.", gradients.gradient_length, local=True
    ),
    Strategy("error-reduction", "Moves the pool's entropy most.", gradients.error_reduction),
    Strategy("variance-reduction", "Cuts the pool's variance most.", gradients.variance_reduction),
    Strategy("loss-prediction", "A small network expects the highest loss.", scores.predicted_loss),
    replace(
        _BATCH,
        name="vaal",
        summary="Looks least like the answers, to a VAE's adversary.",
        pick=geometry.least_like_the_answers,
    ),
    Strategy(
        "learned",
        "A weighting of the other scores, fitted by `seqal policy`.",
        policy.learned,
        needs=("policy",),
    ),
    Strategy(
        "type-uncertainty",
        "One central use of each word with the most doubt in all.",
        scores.entropy,
        extent="words",
        pick=phrases.central_uses,
    ),
    Strategy(
        "etal",
        "One use of each string that is most doubtfully an entity.",
        scores.entropy,
        extent="words",
        pick=phrases.doubtful_spans,
        needs=("exact marginals", "spans"),
    ),
    Strategy(
        "frequent-phrase",
        "The commonest phrase that no answer covers.",
        extent="words",
        pick=phrases.frequent_phrases,
        uses_model=False,
    ),
    replace(
        _ENTROPY.with_option("density"),
        name="density",
        summary="Entropy, times likeness to the pool.",
    ),
    replace(
        _BATCH,
        name="exploration-p",
        summary="Uncertain, and unlike the rest of the batch.",
        pick=geometry.exploration,
    ),
    replace(
        _BATCH,
        name="submodular",
        summary="Of the most uncertain, those that best cover the pool.",
        pick=geometry.facility_location,
    ),
    replace(
        _BATCH,
        name="coreset",
        summary="Farthest from all that is answered or picked.",
        pick=geometry.k_centre,
    ),
    replace(_BATCH, name="badge", summary="Long gradients that point apart.", pick=geometry.badge),
    replace(
        _BATCH,
        name="batchbald",
        summary="The batch says most about which sampled model is right.",
        pick=disagreement.batchbald,
        needs=("samples",),
    ),
    replace(
        _BATCH,
        name="stream",
        summary="Asked or dropped on arrival, by a running quantile of mnlp.",
        pick=as_they_come,
    ),
    replace(
        _YES_NO,
        name="eig",
        summary="Yes or no, where the answer is least sure.",
        criterion=yesno.information_gain,
    ),
    replace(
        _YES_NO,
        name="edc",
        summary="Yes or no, ruling out the most labels.",
        criterion=yesno.decrease_in_classes,
    ),
    replace(
        _YES_NO,
        name="erc",
        summary="Yes or no, leaving the fewest labels.",
        criterion=yesno.remaining_classes,
    ),
    SECOND_LOOK,
    HOLDOUT,
)
STRATEGIES = {strategy.name: strategy for strategy in _ALL}


def seeking(labels: Sequence[str], like: Vectors | None = None) -> Strategy:
    name = ":".join(["find", *labels])
    return replace(
        AUTO,
        name=name,
        score=Seeker(labels, like),
        whole_pool=True,
        sought=tuple(labels),
        tends_labels=False,
    )
