from types import SimpleNamespace

import numpy as np
import pytest

import seqal
from seqal.annotations import Annotations
from seqal.errors import ConfigError
from seqal.selection.disagreement import bald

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
    path, scores = posterior.best_path, bald(SimpleNamespace(posterior=posterior))
    truth = small.tags[small.corpus.sentence_bounds[100] :]
    wrong = np.not_equal([model.tagset.tags[tag] for tag in path], truth)
    assert scores[wrong].mean() > 2 * scores[~wrong].mean() > 0
    again = model.posterior(features, np.arange(100, 200), known)
    assert np.array_equal(again.best_path, path)
    assert np.array_equal(bald(SimpleNamespace(posterior=again)), scores)


def test_what_a_model_cannot_give_is_refused_before_any_work(
    new_project, small, separate, tmp_path
):
    silent = {"head": {"dropout": 0, "feature_dropout": 0, "input_noise": 0}}
    with pytest.raises(ConfigError, match="all alike"):
        seqal.simulate(small, separate, tmp_path / "out", strategies=["bald"], settings=silent)
    with pytest.raises(ConfigError, match="lstm decoder cannot"):
        new_project(config="shen").ask("5q", "etal")
    with pytest.raises(ConfigError, match="finetuned"):
        new_project("other", settings={"sampling.method": "bayesformer"})
