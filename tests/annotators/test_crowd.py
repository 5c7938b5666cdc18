import subprocess
import sys
import tracemalloc
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqal.annotations import Annotations
from seqal.annotators.crowd import Reliability, Votes, aggregate, bootstrap
from seqal.annotators.crowd.confusion import PRIOR_SKILL, PRIOR_VOTES
from seqal.annotators.crowd.voting import EM_STEPS
from seqal.corpus import Corpus
from seqal.errors import ConfigError, InputError
from seqal.tagset import TagSet, to_iob2

SPANS, PLAIN = TagSet(("P", "L")), TagSet(("x", "y"), "plain")
UNTAUGHT = ("majority", "dawid-skene", "sequence")


def votes_of(*answers, tagset=SPANS, rulings=()):
    rows = [(name, sentence, tags.split()) for name, sentence, tags in answers]
    lengths = {sentence: len(tags) for _, sentence, tags in rows}
    corpus = Corpus.from_sentences(["w"] * lengths.get(n, 1) for n in range(max(lengths) + 1))
    ruled = Annotations.from_answers(corpus, tagset, ((n, t.split(), ()) for n, t in rulings))
    return Votes.from_answers(corpus, tagset, rows, ruled)


def tags_of(votes, method, teacher=None):
    return " ".join(aggregate(votes, method, teacher).to_tagged().tags)


def test_majority_gives_vote_shares_and_leaves_unanswered_words():
    votes = votes_of(("a", 1, "B-P O ?"), ("b", 1, "B-P ? ?"), ("c", 1, "O ? ?"))
    found = aggregate(votes, "majority")
    assert found.to_tagged().tags == ("?", "B-P", "O", "?")
    assert found.words.tolist() == [1, 2]
    assert found.marginals == pytest.approx(np.array([[1, 2, 0, 0, 0], [3, 0, 0, 0, 0]]) / 3)


@pytest.mark.parametrize("method", UNTAUGHT)
@pytest.mark.parametrize("order", ["xy", "yx"])
def test_a_tie_goes_to_the_latest(method, order):
    votes = votes_of(("a", 0, order[0]), ("b", 0, order[1]), tagset=PLAIN)
    assert tags_of(votes, method) == order[1]


def test_a_worker_who_answers_again_has_one_vote():
    votes = votes_of(("a", 0, "x x"), ("a", 0, "x ?"), ("b", 0, "y ?"), tagset=PLAIN)
    assert tags_of(votes, "majority") == "y x"


@pytest.mark.parametrize("method", UNTAUGHT)
def test_rulings_hold_and_their_neighbours_give_way(method):
    answers = [(name, 0, "O O B-P I-P ?") for name in "abc"]
    votes = votes_of(*answers, rulings=[(0, "? I-L O ? B-L")])
    assert tags_of(votes, method) == "B-L I-L O B-P B-L"


SAID = {"a": "x x y y", "b": "x y y x", "c": "y y ? x"}
TINY = [(name, 0, tags) for name, tags in SAID.items()]
CAST = [
    (name, word, "xy".index(tag), [None, *tags.split()][word])
    for name, tags in SAID.items()
    for word, tag in enumerate(tags.split())
    if tag != "?"
]
SHARES = np.array([[2, 1], [1, 2], [0, 3], [2, 1]]) / 3


def likelihoods(chances, *situations):
    """Of each word's votes under each true tag, by counting."""
    table = np.ones((4, 2))
    for vote, true in product(CAST, range(2)):
        _, word, said, _ = vote
        common = np.mean([other[2] == said for other in CAST])
        chance = PRIOR_SKILL * (said == true) + (1 - PRIOR_SKILL) * common
        for situation in situations:
            alike = [one for one in CAST if one != vote and situation(one) == situation(vote)]
            hits = sum(chances[one[1], true] for one in alike if one[2] == said)
            trials = sum(chances[one[1], true] for one in alike)
            chance = (hits + PRIOR_VOTES * chance) / (trials + PRIOR_VOTES)
        table[word, true] *= chance
    return table * (SHARES > 0)


def worker(vote):
    return vote[0]


def worker_and_previous(vote):
    return vote[0], None if vote[3] == "?" else vote[3]


def test_dawid_skene_matches_counting():
    chances = SHARES
    for _ in range(EM_STEPS):
        joint = likelihoods(chances, worker) * (chances.sum(0) + 1)
        chances = joint / joint.sum(1, keepdims=True)
    found = aggregate(votes_of(*TINY, tagset=PLAIN), "dawid-skene")
    assert found.marginals == pytest.approx(chances, abs=1e-5)


def enumerated(local, first, step):
    paths = list(product(range(2), repeat=4))
    weights = np.array(
        [first[p[0]] * local[range(4), p].prod() * step[p[:-1], p[1:]].prod() for p in paths]
    )
    chances, pairs = np.zeros((4, 2)), np.zeros((2, 2))
    for path, weight in zip(paths, weights / weights.sum(), strict=True):
        chances[range(4), path] += weight
        np.add.at(pairs, (path[:-1], path[1:]), weight)
    return chances, pairs, list(paths[weights.argmax()])


def test_sequence_matches_enumeration():
    chances, pairs, best = enumerated(SHARES, np.ones(2), np.ones((2, 2)))
    for _ in range(EM_STEPS):
        local, totals = likelihoods(chances, worker, worker_and_previous), pairs.sum(1) + 1
        step = (pairs + 0.5) / totals[:, None]
        chances, pairs, best = enumerated(local, chances.sum(0) + 1, step)
    found = aggregate(votes_of(*TINY, tagset=PLAIN), "sequence")
    assert found.marginals == pytest.approx(chances, abs=1e-5)
    assert found.path.tolist() == best


@pytest.mark.parametrize("method", UNTAUGHT[1:])
def test_em_trusts_the_worker_who_was_right_before(method):
    answers = [(name, n, "B-P O") for n in range(40) for name in ("good", "b", "c")]
    answers += [("lazy", n, "O O") for n in range(40)]
    votes = votes_of(*answers, ("good", 40, "B-P O"), ("lazy", 40, "O O"))
    assert tags_of(votes, method).endswith("B-P O")
    assert tags_of(votes, "majority").endswith("O O")


ROWS = st.lists(st.sampled_from([*SPANS.tags, "?", "?"]), min_size=5, max_size=5).map(" ".join)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 1), ROWS), min_size=1, max_size=5))
def test_paths_are_legal_and_undisputed_votes_stand(answers):
    votes = votes_of(*answers)
    for method in UNTAUGHT:
        found = aggregate(votes, method)
        assert all(row == to_iob2(row) for row in found.to_tagged().sentence_tags())
        assert found.marginals.sum(1) == pytest.approx(1, abs=1e-5)
        tags = found.to_tagged().tags
        for word in found.words:
            said = {SPANS.tags[tag] for tag in votes.tag[votes.word == word]}
            if len(said) == 1 and tags[word] not in said:
                # The one exception: an entity that nobody began.
                assert said == {"I" + tags[word][1:]}
                before = votes.tag[votes.word == word - 1]
                assert not set(before) & set(SPANS.tags_of(tags[word][2:]))


def test_bootstrap_teaches_out_of_fold_with_posterior_weights():
    answers = [(name, n, "? x") for n in range(6) for name in "abde"] + [("c", 0, "? y")]
    votes, asked = votes_of(*answers, tagset=PLAIN, rulings=[(5, "? y")]), []
    first = dict(zip(votes.words, aggregate(votes, "sequence").marginals.tolist(), strict=True))

    def teacher(annotations, sentences):
        words = votes.corpus.words_of(sentences)
        assert annotations.taught.nonzero()[0].tolist() == sorted(set(first) - set(words))
        is_first = annotations.soft[1].tolist() == [first[word] for word in annotations.soft[0]]
        assert is_first == (len(asked) < 6) or 0 in sentences
        asked.extend(sentences)
        return np.tile(np.float32([0.9, 0.1]), (len(words), 1))

    assert tags_of(votes, "bootstrap", teacher) == "? x " * 5 + "? y"
    assert sorted(asked) == sorted([*range(6)] * bootstrap.ROUNDS)


def test_bootstrap_matches_counting():
    prior = np.float32([[0.8, 0.2], [0.6, 0.4], [0.01, 0.99], [0.3, 0.7]])
    chances = prior * (SHARES > 0)
    for _ in range(bootstrap.EM_STEPS):
        chances /= chances.sum(1, keepdims=True)
        chances = likelihoods(chances, worker, worker_and_previous) * prior**bootstrap.MODEL_WEIGHT
    # A second sentence, with only a ruling, makes the folds.
    votes = votes_of(*TINY, ("a", 1, "?"), tagset=PLAIN, rulings=[(1, "x")])
    found = aggregate(votes, "bootstrap", lambda _, some: prior[:1] if some[0] else prior)
    assert found.marginals[:4] == pytest.approx(chances / chances.sum(1, keepdims=True), abs=1e-5)


def test_bootstrap_overrules_a_careless_worker_with_one_answer_a_sentence():
    truth = np.arange(400) // 2 % 2
    careless = np.random.default_rng(0).integers(2, size=400)
    said = np.where(np.arange(400) % 2, careless, truth)
    said[0] = 1 - truth[0]
    names = ["careful", "careless"]
    votes = votes_of(*((names[n % 2], n, "xy"[said[n]]) for n in range(400)), tagset=PLAIN)
    found = aggregate(
        votes, "bootstrap", lambda _, some: np.float32([[9, 1], [1, 9]])[truth[some]] / 10
    )
    assert (found.path[1::2] == truth[1::2]).all()
    assert found.path[0] == said[0]
    assert found.reliability[0].accuracy == 1
    assert found.reliability[1].accuracy == (said == truth)[1::2].mean()


def test_reliability_counts_only_words_with_a_second_opinion():
    answers = [(name, 0, "B-P I-P O B-L") for name in "ab"]
    answers += [
        ("c", 0, "B-P O O B-L"),
        ("c", 1, "B-P"),
        ("alone", 2, "B-L O"),
        ("d", 0, "? ? O ?"),
    ]
    assert aggregate(votes_of(*answers), "majority").reliability[1:] == [
        Reliability("b", 4, 4, 1, 1, 1, 1),
        Reliability("c", 5, 4, 0.75, 0.5, 0.5, 0.5),
        Reliability("alone", 2, 0, None, None, None, None),
        Reliability("d", 1, 1, 1, None, None, None),
    ]


@pytest.mark.parametrize("method", [*UNTAUGHT, "bootstrap"])
def test_no_votes_give_no_tags(method):
    assert tags_of(votes_of(("a", 0, "? ?")), method, teacher=pytest.fail) == "? ?"


def test_memory_does_not_grow_with_words_times_tags():
    tagset, random = TagSet(tuple(f"L{n}" for n in range(500))), np.random.default_rng(0)
    sentences = [*range(1000), *range(100)]
    rows = np.array(tagset.tags)[random.integers(len(tagset), size=(len(sentences), 20))]
    answers = [(f"w{n % 7}", at, " ".join(rows[n])) for n, at in enumerate(sentences)]
    votes = votes_of(*answers, tagset=tagset)
    aggregate(votes_of(*TINY, tagset=PLAIN), "sequence")  # Load the kernels first.
    tracemalloc.start()
    path = aggregate(votes, "sequence").path
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    assert all(tagset.legal[a, b] for a, b in pairwise(path))


def test_faults_name_the_answer_and_the_remedy():
    with pytest.raises(InputError, match=r"b's answer on sentence 0: 1 tags for 2 words"):
        votes_of(("b", 0, "O"), ("a", 0, "O O"))
    with pytest.raises(InputError, match=r"no tag is 'B-PP'; did you mean 'B-P'"):
        votes_of(("a", 0, "B-PP"))
    with pytest.raises(ConfigError, match="did you mean 'sequence'"):
        aggregate(votes_of(("a", 0, "O")), "sequense")
    with pytest.raises(ConfigError, match="give a teacher"):
        aggregate(votes_of(("a", 0, "O")), "bootstrap")


def test_voting_does_not_load_torch():
    code = "import sys, seqal.annotators.crowd; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
