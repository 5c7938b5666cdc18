"""Making, from a warm start's source, the model that each of a project's rounds begins with."""

from dataclasses import replace
from pathlib import Path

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
from seqal.tagset import TagSet

# A student that must hold to its labels under pressure copies fewer of its teacher's mistakes.
_ADVERSARIAL_STEP = 0.04


def starting_model(
    source: Source, tagset: TagSet, config: Config, pool: Corpus, cache: Path | None
) -> Tagger:
    """The source itself under the project's label names, where it has the same shape and labels.

    Any other source tags a sample of the pool, and a model of the project's shape learns from that.
    So does one of another language, whose mistakes there are too haphazard to be learned.
    """
    names, alike, language = source.matched(tagset), None, language_of(pool)
    # It gets only the labels that the source can teach, so that the rest are known to be new.
    tagset = TagSet(tuple(one for one in tagset.labels if one in names.values()), tagset.scheme)
    if source.folder is None:
        passages = Passages(pool, comes_in_documents(pool))
        chosen = passages.sample(DISTILLED_WORDS)
        sentences = passages.sentences(chosen)
        marginals = checkpoint_marginals(source.config, source.tagset, passages, chosen)
    else:
        teacher = Tagger.load(source.folder)
        if teacher.config.shape == config.shape:
            alike = renamed(teacher, names, config)
            is_at_home = teacher.language == language
            if is_at_home and len(tagset.labels) == len(teacher.tagset.labels):
                return replace(alike, language=language)
        taught = teacher.featurizer.features(pool, cache)
        sentences = sample_sentences(taught, DISTILLED_WORDS)
        marginals = teacher.posterior(taught, sentences).marginals

    soft = pool.words_of(sentences), translated(marginals, source.tagset, tagset, names)
    annotations = replace(Annotations.empty(pool, tagset), soft=soft)
    features = (
        alike.featurizer.features(pool, cache) if alike else fit_features(pool, config, cache)
    )
    step = config.training.adversarial or (
        _ADVERSARIAL_STEP if config.model.encoder == "frozen" else 0
    )
    student = Tagger.fit(
        features, annotations, config.updated({"training.adversarial": step}), alike
    )
    return replace(
        student,
        config=student.config.updated({"training": config.training.model_dump()}),
        language=language,
    )
