"""Making, from a warm start's source, the model that each of a project's rounds begins with."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Corpus
from seqal.models.checkpoint import checkpoint_marginals
from seqal.models.features import sample_sentences
from seqal.models.hub import language_of
from seqal.models.network import fit_features
from seqal.models.passages import Passages, comes_in_documents
from seqal.models.sources import Source
from seqal.models.tagger import Tagger
from seqal.models.teaching import DISTILLED_WORDS, renamed, translated
from seqal.models.training import Lesson, steps_for
from seqal.tagset import TagSet

_ADVERSARIAL_STEP = 0.04
# A head that starts from nothing needs this many to match its source, however short rounds are.
_FEWEST_STEPS = 250


def starting_model(
    source: Source, tagset: TagSet, config: Config, pool: Corpus, cache: Path | None
) -> Tagger:
    """The source itself under the project's label names, where it has the same features and labels.

    Any other source tags a sample of the pool, and a model of the project's shape learns from that.
    So does one of another language, whose mistakes there are too haphazard to be learned.
    """
    names, alike, language = source.matched(tagset), None, language_of(pool)
    features = fit_features(pool, config, cache) if source.only_teaches(config, tagset) else None
    # It gets only the labels that the source can teach, so that the rest are known to be new.
    tagset = TagSet(tuple(one for one in tagset.labels if one in names.values()), tagset.scheme)
    is_foreign = False
    if source.folder is None:
        passages = Passages(pool, comes_in_documents(pool))
        chosen = passages.sample(DISTILLED_WORDS)
        sentences = passages.sentences(chosen)
        marginals = checkpoint_marginals(source.config, source.tagset, passages, chosen)
    else:
        teacher = Tagger.load(source.folder)
        taught = teacher.featurizer.features(pool, cache)
        if teacher.config.shape == config.shape:
            is_foreign = teacher.language != language
            if features is None or features.featurizer.key == teacher.featurizer.key:
                alike, features = renamed(teacher, names, config), taught
                if not is_foreign and len(tagset.labels) == len(teacher.tagset.labels):
                    return replace(alike, language=language)
        sentences = sample_sentences(taught, DISTILLED_WORDS)
        marginals = teacher.posterior(taught, sentences).marginals

    chances, taught_by = translated(marginals, source.tagset, tagset, names), config
    if is_foreign and config.model.encoder == "frozen":
        # Softer labels, a lower rate and an adversary all make it copy fewer of those mistakes.
        rate = config.for_final_model.training.learning_rate
        taught_by = config.updated(
            {"training": {"learning_rate": rate, "adversarial": _ADVERSARIAL_STEP}}
        )
        chances = np.sqrt(chances)
    annotations = replace(Annotations.empty(pool, tagset), soft=(pool.words_of(sentences), chances))
    features = features or fit_features(pool, config, cache)
    steps = steps_for(int(annotations.taught.sum()), config)
    is_fresh_head = alike is None and config.model.encoder == "frozen"
    lesson = Lesson(max(1, _FEWEST_STEPS / steps) if is_fresh_head else 1)
    student = Tagger.fit(features, annotations, taught_by, alike, lesson)
    own = student.config.model_copy(update={"training": config.training})
    return replace(student, config=own, language=language)
