from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import seqal
from seqal.annotations import Annotations
from seqal.errors import ConfigError
from seqal.selection.scores import disagreement
from seqal.selection.strategies import AUTO

METHODS = [
    ("frozen", "dropout"),
    ("frozen", "bayes-by-backprop"),
    ("frozen", "bagging"),
    ("frozen", "boosting"),
    ("cnn", "dropout"),
    ("finetuned", "bayesformer"),
]


@pytest.mark.parametrize(("encoder", "method"), METHODS)
def test_samples_repeat_and_disagree_where_the_model_errs(encoder, method, small, tiny):
    settings = {"model.encoder": encoder, "sampling": {"method": method, "count": 4}}
    sizes = {
        "words.width": 32,
        "training.batch_words": 200,
        "training.pretrained_learning_rate": 1e-3,
    }
    tags = small.tags[:1200] + ("?",) * (len(small.tags) - 1200)
    partly = seqal.TaggedCorpus(small.corpus, tags)
    model = seqal.train(partly, settings=tiny | settings | sizes)
    features, known = model.featurizer.features(small.corpus), Annotations.from_tagged(partly)
    posterior = model.posterior(features, np.arange(100, 200), known)
    path, scores = posterior.best_path, disagreement(posterior)
    truth = small.tags[small.corpus.sentence_bounds[100] :]
    wrong = np.not_equal([model.tagset.tags[tag] for tag in path], truth)
    assert scores[wrong].mean() > 2 * scores[~wrong].mean() > 0
    again = model.posterior(features, np.arange(100, 200), known)
    assert np.array_equal(again.best_path, path)
    assert np.array_equal(disagreement(again), scores)


def test_disagreement_is_one_less_the_commonest_tags_share():
    samples = [SimpleNamespace(best_path=path) for path in ([0, 1, 2], [0, 1, 0], [0, 2, 1])]
    decoder = SimpleNamespace(tagset="abc")
    posterior = SimpleNamespace(
        scores=[0] * 3, network=SimpleNamespace(decoder=decoder), samples=lambda: samples
    )
    assert disagreement(posterior) == pytest.approx([0, 1 / 3, 2 / 3])


def test_what_a_model_cannot_give_is_refused_before_any_work(new_project, small, tmp_path):
    silent = {"head": {"dropout": 0, "feature_dropout": 0, "input_noise": 0}}
    with pytest.raises(ConfigError, match="all alike"):
        seqal.simulate(small, small, tmp_path / "out", strategies=["bald"], settings=silent)
    with pytest.raises(ConfigError, match="lstm decoder cannot"):
        new_project(config="shen").ask("5q", replace(AUTO, needs=("exact marginals",)))
    with pytest.raises(ConfigError, match="finetuned"):
        new_project("other", settings={"sampling.method": "bayesformer"})
