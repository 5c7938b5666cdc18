"""Each score and batch rule, against values worked out by enumeration, autograd or hand."""

from itertools import islice, product
from math import log
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytest import approx
from scipy.stats import entropy

from seqal.annotations import Annotations
from seqal.config import load_config
from seqal.corpus import Corpus
from seqal.models import probes
from seqal.models.decoders.chain import CRFDecoder
from seqal.models.decoders.lstm import LSTMDecoder
from seqal.models.posterior import Posterior
from seqal.runs import Runs
from seqal.selection import disagreement, geometry, gradients, phrases, policy, scores
from seqal.selection.budget import Budget
from seqal.selection.candidates import Candidates
from seqal.selection.finding import find_strategy
from seqal.selection.picking import RunningQuantile
from seqal.tagset import TagSet, spans_of

TAGS = TagSet(("A", "B"))
CONFIG = load_config()


def candidates_of(text, known="", config=CONFIG, **beliefs):
    """`text` has / between sentences, and `known` is the words that are answered O."""
    corpus = Corpus.from_sentences(part.split() for part in text.split("/"))
    rows = [["O" if word in known.split() else "?" for word in words] for words in corpus]
    annotations = Annotations.from_answers(
        corpus, TAGS, [(n, row, ()) for n, row in enumerate(rows)]
    )
    posterior = beliefs.get("posterior") or SimpleNamespace(**beliefs)
    posterior.__dict__.setdefault("without_evidence", lambda: posterior)
    return Candidates(
        np.arange(len(corpus)),
        annotations,
        ~annotations.known,
        lambda _: posterior,
        None,
        Budget(99, "words"),
        config,
        np.random.default_rng(0),
    )


def picked(name, candidates, count):
    strategy, words = find_strategy(name, CONFIG, TAGS), candidates.annotations.corpus.words
    return [" ".join(words[a:b]) for a, b in islice(strategy.order(candidates), count)]


def chances(*doubts):
    return np.array([[1 - doubt, doubt, 0, 0, 0] for doubt in doubts], np.float32)


def posterior_of(decoder, inputs, lengths, evidence=None):
    runs, network = Runs.of_sentences(np.array(lengths)), SimpleNamespace(decoder=decoder)
    return Posterior(network, None, np.arange(len(inputs)), inputs, runs, evidence, None)


@pytest.fixture(scope="module")
def chain():
    """Sentences of 4, 1 and 3 words under a random CRF, with every path's probability."""
    random, decoder = np.random.default_rng(1), CRFDecoder(1, TAGS)
    first, step, last = (random.normal(size=shape) for shape in (5, (5, 5), 5))
    given = {"start_transitions": first, "transitions": step, "end_transitions": last}
    decoder.crf.load_state_dict({name: torch.tensor(one) for name, one in given.items()})
    emissions, evidence = random.normal(size=(8, 5)).astype(np.float32), np.ones((8, 5), np.float32)
    evidence[6, :2] = 0
    paths = []
    for start, end in ((0, 4), (4, 5), (5, 8)):
        weights = {
            path: np.exp(
                first[path[0]]
                + last[path[-1]]
                + emissions[range(start, end), path].sum()
                + step[path[:-1], path[1:]].sum()
            )
            for path in product(range(5), repeat=end - start)
            if not TAGS.continues[path[0]]
            and TAGS.legal[path[:-1], path[1:]].all()
            and evidence[range(start, end), path].all()
        }
        paths.append({path: weight / sum(weights.values()) for path, weight in weights.items()})
    posterior = posterior_of(decoder, emissions, [4, 1, 3], evidence)
    return candidates_of("a b c d / e / a b f", posterior=posterior), paths


def test_sentence_scores(chain):
    candidates, paths = chain
    ranked = [sorted(one.values(), reverse=True) for one in paths]
    assert scores.path_least_confidence(candidates) == approx([1 - p[0] for p in ranked], 1e-5)
    assert scores.path_margin(candidates) == approx([1 - p[0] + p[1] for p in ranked], 1e-5)
    assert scores.path_entropy(candidates) == approx([entropy(p) for p in ranked], 1e-5)
    per_word = [-log(p[0]) / length for p, length in zip(ranked, (4, 1, 3), strict=True)]
    assert scores.path_surprise(candidates) == approx(per_word, 1e-5)
    assert np.exp(candidates.posterior.best_log_probabilities(4)[0]) == approx(ranked[0][:4], 1e-5)


def test_span_chances_and_etal(chain):
    candidates, paths = chain
    expected, words = np.zeros((4, 8)), candidates.annotations.corpus.words
    for first, sentence in zip((0, 4, 5), paths, strict=True):
        for path, chance in sentence.items():
            for start, end, _ in spans_of([TAGS.tags[tag] for tag in path]):
                expected[end - start - 1, first + start] += chance
    assert np.array(list(islice(phrases.span_chances(candidates), 4))) == approx(expected, abs=1e-5)
    totals = {}
    for (extra, start), chance in np.ndenumerate(expected):
        string = " ".join(words[start : start + extra + 1])
        totals[string] = totals.get(string, 0) + entropy([chance, 1 - chance])
    assert picked("etal", candidates, 5) == sorted(totals, key=totals.get, reverse=True)[:5]


def test_the_lstms_best_paths_are_the_likeliest():
    torch.manual_seed(0)
    decoder = LSTMDecoder(3, TagSet(("x", "y"), "plain"), CONFIG.decoder)
    inputs, runs = torch.randn(3, CONFIG.decoder.hidden), Runs.of_sentences(np.array([3]))
    each = (np.eye(2, dtype=np.float32)[list(path)] for path in product(range(2), repeat=3))
    logs = sorted((-decoder.loss(inputs, runs, one).item() for one in each), reverse=True)
    posterior = posterior_of(decoder, np.vstack([inputs[:1], inputs]), [1, 3])
    assert posterior.best_log_probabilities(8)[1] == approx(logs, 1e-4)
    assert posterior.path_entropy[1] == approx(entropy(np.exp(logs)), 1e-4)


def test_word_scores_and_aggregates():
    marginals = np.array([[0.5, 0.3, 0.2, 0, 0], [0.9, 0.1, 0, 0, 0], [0.6, 0.4, 0, 0, 0]])
    candidates = candidates_of("a b / c", marginals=marginals, best_path=np.array([1, 0, 0]))
    assert scores.least_confidence(candidates) == approx([0.5, 0.1, 0.4])
    assert scores.margin(candidates) == approx([0.8, 0.2, 0.8])
    assert scores.entropy(candidates) == approx(entropy(marginals, axis=1))
    assert scores.surprise(candidates) == approx(-np.log([0.3, 0.9, 0.6]))
    for option, expected in {"sum": 0.6, "mean": 0.3, "max": 0.5}.items():
        strategy = find_strategy(f"least-confidence:{option}", CONFIG, TAGS)
        assert strategy.propose(candidates).scores == approx([expected, 0.4])


def test_disagreement():
    members = np.random.default_rng(0).dirichlet(np.ones(5), (3, 3))
    votes = ([0, 1, 2], [0, 1, 0], [0, 2, 1])
    models = [
        SimpleNamespace(marginals=p, best_path=v) for p, v in zip(members, votes, strict=True)
    ]
    candidates = candidates_of("a b c", samples=lambda: models, committee=lambda: models[:2])
    assert disagreement.bald(candidates) == approx([0, 1 / 3, 2 / 3])
    assert disagreement.vote_entropy(candidates) == approx([0, 0, log(2)])
    information = entropy(members.mean(0), axis=1) - entropy(members, axis=2).mean(0)
    assert disagreement.mutual_information(candidates) == approx(information)
    divergences = [entropy(one, members[:2].mean(0), axis=1) for one in members[:2]]
    assert disagreement.kl_committee(candidates) == approx(np.mean(divergences, 0))


def sampled(text, *models):
    drawn = [SimpleNamespace(marginals=one) for one in models]
    narrowed = SimpleNamespace(whole_samples=lambda *_: iter(drawn)), np.arange(len(models[0]))
    path = np.zeros(len(models[0]), int)
    return candidates_of(
        text, marginals=np.mean(models, 0), best_path=path, take=lambda _: narrowed
    )


def test_thompson_takes_each_models_own_doubt():
    candidates = sampled("a b c", chances(0.3, 0.4, 0), chances(0.3, 0.1, 0.4))
    assert picked("thompson:words", candidates, 3) == ["b", "c", "a"]


def test_batchbald_estimates_joint_information_and_passes_over_a_copy():
    members = np.random.default_rng(0).dirichlet(np.full(5, 0.3), (4, 2))
    joint = np.einsum("ma,mb->mab", members[:, 0], members[:, 1]).reshape(4, -1)
    ratios = np.exp(disagreement.imagined_evidence(members, np.random.default_rng(0), 8000))
    exact = entropy(joint.mean(0)) - entropy(joint, axis=1).mean()
    assert disagreement.joint_information(ratios[:, :, 0], ratios)[1] == approx(exact, abs=0.02)
    models = [chances(first, first, second) for first in (0, 1) for second in (0.1, 0.9)]
    assert picked("batchbald:words", sampled("a a c", *models), 2) == ["a", "c"]


@pytest.fixture(scope="module")
def layer():
    """A softmax layer on six words, with autograd's gradient for each word and tag."""
    torch.manual_seed(0)
    hidden, weights = torch.randn(6, 3), torch.randn(3, 5, requires_grad=True)
    logs = (hidden @ weights).log_softmax(1)

    def gradient(value):
        return torch.autograd.grad(value, weights, retain_graph=True)[0].flatten().numpy()

    marginals = logs.exp().detach().numpy()
    beliefs = {"marginals": marginals, "hidden": hidden.numpy(), "best_path": marginals.argmax(1)}
    by_tag = np.array([[gradient(-one) for one in row] for row in logs])
    return (
        candidates_of("a b c d e f", "a b", **beliefs),
        by_tag,
        gradient(-(logs.exp() * logs).sum(1).mean()),
    )


def test_gradient_scores(layer):
    candidates, by_tag, of_entropy = layer
    marginals = candidates.posterior.marginals
    lengths = (marginals * np.linalg.norm(by_tag, axis=2)).sum(1)
    assert gradients.gradient_length(candidates) == approx(lengths, 1e-4)
    assert gradients.error_reduction(candidates) == approx(
        (marginals * abs(by_tag @ of_entropy)).sum(1), 1e-3
    )
    predicted = by_tag[range(6), marginals.argmax(1)]
    products = [
        one @ one.T for one in (gradients.gradient_sketches(candidates) for _ in range(200))
    ]
    assert np.mean(products, 0) == approx(predicted @ predicted.T, abs=0.02)


def test_variance_reduction(layer):
    candidates, posterior = layer[0], layer[0].posterior
    fishers = [
        np.trace(np.diag(p) - np.outer(p, p)) * np.outer(h, h)
        for p, h in zip(posterior.marginals, posterior.hidden, strict=True)
    ]

    def variance(more):
        return np.trace(
            np.linalg.inv(np.eye(3) + fishers[0] + fishers[1] + more) @ np.mean(fishers, 0)
        )

    falls = [variance(0) - variance(one) for one in fishers]
    assert gradients.variance_reduction(candidates) == approx(falls, 1e-3)


def test_a_policy_weighs_scaled_scores(layer, tmp_path):
    weights = dict.fromkeys(policy.SIGNALS, 0) | {"entropy": 2}
    (tmp_path / "p.json").write_text(repr({"weights": weights}).replace("'", '"'))
    config = CONFIG.updated({"selection.policy": str(tmp_path / "p.json")})
    candidates = candidates_of("a b c d e f", config=config, posterior=layer[0].posterior)
    entropies = entropy(candidates.posterior.marginals, axis=1)
    assert policy.learned(candidates) == approx(
        2 * entropies / np.sqrt(np.mean(entropies**2)), 1e-4
    )


def placed(text, points, doubts=None, known=""):
    marginals, path = chances(*doubts or [0.3] * len(points)), np.zeros(len(points), int)
    return candidates_of(
        text, known, marginals=marginals, best_path=path, hidden=np.array(points, np.float32)
    )


def test_density():
    candidates = placed("a b c", [[0], [1], [3]])
    proposal = find_strategy("entropy:words", CONFIG, TAGS).propose(candidates)
    # The squared distances are 0, 0, 0, 1, 1, 4, 4, 9 and 9, whose median is 1.
    likeness = np.exp(-np.array([[0, 1, 9], [1, 0, 4], [9, 4, 0]])).mean(1)
    assert geometry.density(proposal) == approx(likeness, 1e-5)
    weighted = find_strategy("density:words", CONFIG, TAGS).propose(candidates)
    assert weighted.scores == approx(entropy([0.3, 0.7]) * likeness, 1e-5)


def test_batches_on_known_points():
    line = placed("k a b c d", [[0], [10], [9], [4], [-2]], known="k")
    assert picked("coreset:words", line, 4) == ["a", "c", "d", "b"]
    # Scaled, b has 0.93 and c 0.7, but b loses a half for being where a is.
    pair = placed("a b c", [[1, 0], [1, 0], [0, 1]], [0.5, 0.475, 0.384])
    assert picked("exploration-p:words", pair, 3) == ["a", "c", "b"]
    clusters = placed("k a a a b b c", np.eye(3)[[0, 0, 0, 0, 1, 1, 2]], known="k")
    assert picked("submodular:words", clusters, 3) == ["b", "c", "a"]
    copies = placed("a a b c", [[2, 0], [2, 0], [0, 1], [0, 9]], [0.4, 0.4, 0.4, 0])
    first, *others = picked("badge:words", copies, 3)
    assert (first, sorted(others)) == ("a", ["b", "c"])


def test_type_uncertainty_asks_the_central_use_of_the_most_doubtful_type():
    candidates = placed("x y X x", [[0], [0], [6], [10]], [0.2, 0.5, 0.1, 0.2])
    assert picked("type-uncertainty", candidates, 2) == ["X", "y"]


def test_frequent_phrase_skips_what_is_covered():
    candidates = candidates_of("a b c / a b d / e a b / d k k k k", "k")
    assert picked("frequent-phrase", candidates, 2) == ["a b", "d"]


def test_a_stream_admits_its_top_share():
    gate, values = (
        RunningQuantile(0.1, np.random.default_rng(0)),
        np.random.default_rng(1).random(5000),
    )
    admitted = np.array([gate.admits(value) for value in values])
    assert admitted.mean() == approx(0.1, abs=0.015)
    assert values[500:][admitted[500:]].min() > 0.85
    assert np.mean([gate.admits(2) for _ in range(6000)][1000:]) == approx(0.1, abs=0.015)


def test_the_probes_learn():
    random = np.random.default_rng(0)
    known, asked = random.normal(size=(2, 400, 8)).astype(np.float32)
    predicted = probes.predict_loss(known, np.exp(known[:, 0]), asked, CONFIG)
    assert np.corrcoef(predicted, asked[:, 0])[0, 1] > 0.8
    asked[:100, 1] += 5
    odds = probes.looks_unlabelled(known, asked, CONFIG)
    assert np.mean(np.argsort(-odds)[:100] < 100) > 0.8
