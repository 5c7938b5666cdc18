import itertools

import numpy as np
import pytest
import torch
import torchcrf
from hypothesis import given
from hypothesis import strategies as st

import seqal
from seqal.annotations import Annotations
from seqal.errors import ModelError
from seqal.models.crf import CRF
from seqal.runs import Runs
from seqal.tagset import TagSet

SPANS = TagSet(("LOC", "PER"))
PLAIN = TagSet(("A", "B", "C"), "plain")


def random_crf(tagset, words, seed=0, scale=1.0):
    torch.manual_seed(seed)
    crf = CRF(tagset)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    return crf, (torch.randn(words, len(tagset)) * scale).requires_grad_()


def enumerated(crf, tagset, emissions, evidence=None, opens=True, closes=True):
    """Every legal path that the evidence allows, and its score."""
    paths, scores = [], []
    for path in itertools.product(range(len(tagset)), repeat=len(emissions)):
        tags = [tagset.tags[tag] for tag in path]
        before = ["O" if opens else tags[0], *tags]
        if any(b.startswith("I-") and a[2:] != b[2:] for a, b in zip(before, tags, strict=False)):
            continue
        weight = 1 if evidence is None else np.prod([evidence[i, t] for i, t in enumerate(path)])
        if weight:
            score = sum(emissions[i, tag].double() for i, tag in enumerate(path)) + np.log(weight)
            score = score + sum(crf.transitions[a, b] for a, b in itertools.pairwise(path))
            score = score + opens * crf.start_transitions[path[0]]
            paths.append(path)
            scores.append(score + closes * crf.end_transitions[path[-1]])
    return paths, torch.stack(scores)


def enumerated_loss(crf, tagset, emissions, evidence, *ends):
    free = enumerated(crf, tagset, emissions, None, *ends)[1]
    return free.logsumexp(0) - enumerated(crf, tagset, emissions, evidence, *ends)[1].logsumexp(0)


def evidence_of(tags):
    tagged = seqal.TaggedCorpus.from_sentences([["w"] * len(tags)], [tags])
    return Annotations.from_tagged(tagged, SPANS).evidence(np.arange(len(tags)))


def sentence(length):
    return Runs.of_sentences(np.array([length]))


def assert_same_loss(crf, emissions, ours, theirs):
    assert ours.item() == pytest.approx(theirs.item(), abs=1e-4)
    inputs = [emissions, *crf.parameters()]
    expected = torch.autograd.grad(theirs, inputs, materialize_grads=True)
    for got, wanted in zip(torch.autograd.grad(ours, inputs), expected, strict=True):
        torch.testing.assert_close(got, wanted, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("tags", ["B-PER ? ? O", "? I-LOC", "B-PER I-PER O", "O", "? ? B-LOC"])
def test_loss_with_holes_equals_enumeration(tags):
    evidence = evidence_of(tags.split())
    crf, emissions = random_crf(SPANS, len(evidence))
    loss = crf.loss(emissions, sentence(len(evidence)), evidence)
    assert loss > 0
    assert_same_loss(crf, emissions, loss, enumerated_loss(crf, SPANS, emissions, evidence))


def test_all_unknown_gives_zero_loss_and_gradient():
    crf, emissions = random_crf(SPANS, 4)
    loss = crf.loss(emissions, sentence(4), evidence_of(["?"] * 4))
    assert loss == 0
    assert all(not g.any() for g in torch.autograd.grad(loss, [emissions, *crf.parameters()]))


@given(
    st.lists(st.tuples(st.integers(1, 3), st.booleans(), st.booleans()), min_size=1, max_size=2),
    st.integers(0, 1000),
)
def test_mixed_runs_with_weak_evidence_equal_enumeration(shapes, seed):
    tagset = TagSet(("PER",))
    lengths, opens, closes = map(np.array, zip(*shapes, strict=True))
    runs = Runs(np.append(0, lengths.cumsum()), opens, closes)
    crf, emissions = random_crf(tagset, lengths.sum(), seed)
    evidence = np.random.default_rng(seed).choice([0, 0.3, 1], emissions.shape).astype(np.float32)
    evidence[:, 0] = np.maximum(evidence[:, 0], 0.3)
    path, _ = crf.best_paths(emissions.detach().numpy(), runs, evidence)
    expected = 0
    for (a, b), (_, *ends) in zip(itertools.pairwise(runs.bounds), shapes, strict=True):
        expected += enumerated_loss(crf, tagset, emissions[a:b], evidence[a:b], *ends)
        paths, scores = enumerated(crf, tagset, emissions[a:b], evidence[a:b], *ends)
        assert tuple(path[a:b]) == paths[scores.argmax()]
    assert_same_loss(crf, emissions, crf.loss(emissions, runs, evidence), expected)


def test_marginals_equal_those_of_all_27_paths():
    crf, emissions = random_crf(PLAIN, 3)
    paths, scores = enumerated(crf, PLAIN, emissions)
    assert len(paths) == 27
    expected = np.einsum("p,pwt->wt", scores.softmax(0).detach().numpy(), np.eye(3)[paths])
    log_z, marginals, _ = crf.marginals(emissions.detach().numpy(), sentence(3))
    np.testing.assert_allclose(marginals, expected, atol=1e-6)
    assert log_z[0] == pytest.approx(scores.logsumexp(0).item())


def test_agrees_with_pytorch_crf_on_full_labels():
    lengths = np.array([5, 1, 3])
    crf, emissions = random_crf(PLAIN, lengths.sum())
    reference = torchcrf.CRF(3, batch_first=True)
    reference.load_state_dict(crf.state_dict())
    tags, runs = torch.randint(3, (9,)), Runs.of_sentences(lengths)

    def padded(rows):
        return torch.nn.utils.rnn.pad_sequence(rows.split(lengths.tolist()), batch_first=True)

    mask = padded(torch.ones(9, dtype=torch.bool))
    loss = crf.loss(emissions, runs, np.eye(3, dtype=np.float32)[tags])
    assert loss.item() == pytest.approx(-reference(padded(emissions), padded(tags), mask).item())
    decoded = list(itertools.chain(*reference.decode(padded(emissions), mask)))
    assert crf.best_paths(emissions.detach().numpy(), runs)[0].tolist() == decoded


def test_decoding_never_gives_a_tag_that_is_ruled_out():
    emissions, evidence = np.zeros((3, 5), np.float32), np.ones((3, 5), np.float32)
    emissions[:, 0], evidence[1, 0] = 1000, 0
    path, _ = CRF(SPANS).best_paths(emissions, sentence(3), evidence)
    assert [SPANS.tags[tag][0] for tag in path] == ["O", "B", "O"]


def test_long_and_extreme_input_stays_finite():
    crf, emissions = random_crf(SPANS, 2000, scale=500)
    evidence = evidence_of(["?", "?", "I-LOC", "O"] * 500)
    _, marginals, _ = crf.marginals(emissions.detach().numpy(), sentence(2000), evidence)
    np.testing.assert_allclose(marginals.sum(1), 1, atol=1e-5)
    assert 0 < crf.loss(emissions, sentence(2000), evidence) < np.inf


def test_a_favoured_tag_that_cannot_be_reached_spoils_nothing():
    emissions, evidence = np.zeros((2, 50, 5), np.float32)
    outside, inside = SPANS.index["O"], SPANS.index["I-LOC"]
    emissions[:, inside], evidence[:, [outside, inside]] = 100, 1
    marginals = CRF(SPANS).marginals(emissions, sentence(50), evidence)[1]
    np.testing.assert_allclose(marginals[:, outside], 1, atol=1e-5)


@pytest.mark.parametrize("opens, closes", list(itertools.product([True, False], repeat=2)))
def test_one_weakly_allowed_tag_a_word_equals_enumeration(opens, closes):
    crf, emissions = random_crf(SPANS, 4)
    evidence = evidence_of(["B-LOC", "I-LOC", "O", "B-PER"]) * np.float32([[1], [0.5], [1], [0.9]])
    runs = Runs(np.array([0, 4]), np.array([opens]), np.array([closes]))
    expected = enumerated_loss(crf, SPANS, emissions, evidence, opens, closes)
    assert_same_loss(crf, emissions, crf.loss(emissions, runs, evidence), expected)


def test_impossible_evidence_and_wrong_shapes_are_refused():
    emissions = np.zeros((2, 5), np.float32)
    outside_then_inside = np.eye(5, dtype=np.float32)[[0, 2]]
    with pytest.raises(ModelError, match="contradict"):
        CRF(SPANS).marginals(emissions, sentence(2), outside_then_inside)
    with pytest.raises(ValueError, match=r"\(3, 5\)"):
        CRF(SPANS).best_paths(emissions, sentence(3))


@pytest.mark.parametrize("tags", [17, 45])
def test_many_tags_agree_with_a_plain_recurrence(tags):
    tagset, random = TagSet(tuple(map(str, range(tags))), "plain"), np.random.default_rng(tags)
    crf, emissions = random_crf(tagset, 12, scale=3)
    evidence = random.choice([0, 0, 0.3, 1], emissions.shape).astype(np.float32)
    evidence[::2] = 0
    evidence[np.arange(12), random.integers(tags, size=12)] = 1

    def reduced(scores, reduce):
        reached = crf.start_transitions + scores[0].double()
        for row in scores[1:]:
            reached = reduce(reached[:, None] + crf.transitions, 0) + row
        return reduce(reached + crf.end_transitions, 0)

    held = emissions + torch.from_numpy(evidence).log()
    expected = reduced(emissions, torch.logsumexp) - reduced(held, torch.logsumexp)
    assert_same_loss(crf, emissions, crf.loss(emissions, sentence(12), evidence), expected)
    path, best = crf.best_paths(emissions.detach().numpy(), sentence(12), evidence)
    along = held.where(torch.eye(tags, dtype=torch.bool)[path], -torch.inf)
    assert best[0] == pytest.approx(reduced(held, torch.amax).item())
    assert best[0] == pytest.approx(reduced(along, torch.amax).item())


@pytest.mark.parametrize("broken", [np.nan, np.inf])
def test_scores_that_are_not_finite_are_refused(broken):
    emissions = torch.zeros(3, 5)
    emissions[1] = broken
    with pytest.raises(ModelError, match="diverged"):
        CRF(SPANS).loss(emissions, sentence(3), evidence_of(["O"] * 3))
    with pytest.raises(ModelError, match="diverged"):
        CRF(SPANS).best_paths(emissions.numpy(), sentence(3))
