import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqal
from seqal.annotations import UNSEEN_LABEL_EVIDENCE, Annotations
from seqal.models.crf import CRF
from seqal.runs import Runs
from seqal.tagset import TagSet, to_iob2

TAGSET = TagSet(("LOC", "PER"))


def combined(*answers, unseen=()):
    corpus = seqal.Corpus.from_sentences([["w"] * len(answers[0])])
    return Annotations.from_answers(corpus, TAGSET, [(0, tags, unseen) for tags in answers])


def allowed(annotations):
    rows = annotations.evidence(np.arange(len(annotations.tags)))
    return [{tag for tag, on in zip(TAGSET.tags, row, strict=True) if on} for row in rows]


def test_an_answered_entity_is_closed():
    sets = allowed(combined(["B-PER", "?", "?", "O"]))
    assert sets == [{"B-PER"}, {"O", "B-LOC", "B-PER"}, set(TAGSET.tags), {"O"}]


def test_an_outside_from_before_a_label_is_weak_evidence_against_it():
    evidence = combined(["O", "B-LOC"], unseen=("PER",)).evidence(np.arange(2))
    weak = UNSEEN_LABEL_EVIDENCE
    np.testing.assert_allclose(evidence, [[1, 0, 0, weak, weak], [0, 1, 0, 0, 0]])


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("O ? ?", "? ? B-LOC", "O ? B-LOC"),
        ("B-PER I-PER O", "B-LOC ? ?", "B-LOC ? O"),
        ("B-PER I-PER O", "? O ?", "? O O"),
        ("B-PER I-PER O", "B-PER ? ?", "B-PER ? O"),
        ("B-PER I-PER O", "? I-PER ?", "B-PER I-PER O"),
        ("B-PER B-PER O", "? O ?", "B-PER O O"),
        ("O O O", "? I-LOC ?", "? I-LOC O"),
    ],
)
def test_a_later_answer_holds_and_leaves_no_half_entity(earlier, later, expected):
    assert combined(earlier.split(), later.split()).to_tagged().tags == tuple(expected.split())


@given(
    st.lists(
        st.lists(st.sampled_from([*TAGSET.tags, "?", "?"]), min_size=5, max_size=5),
        min_size=1,
        max_size=4,
    )
)
def test_any_answers_leave_a_legal_path_that_agrees_with_the_last(rows):
    answers = [to_iob2(row) for row in rows]
    evidence = combined(*answers).evidence(np.arange(5))
    runs = Runs.of_sentences(np.array([5]))
    path, _ = CRF(TAGSET).best_paths(np.zeros_like(evidence), runs, evidence)
    assert all(said in ("?", TAGSET.tags[tag]) for said, tag in zip(answers[-1], path, strict=True))
