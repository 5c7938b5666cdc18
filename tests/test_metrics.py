import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report

from seqal.metrics import score

TAGS = st.sampled_from(["O", "O", "B-PER", "I-PER", "B-WORK-OF-ART", "I-WORK-OF-ART"])


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), max_size=4))
def test_scores_agree_with_seqeval(sentences):
    sentences = [[("B-PER", "B-PER")], *sentences]
    truth, predicted = ([[pair[side] for pair in row] for row in sentences] for side in (0, 1))
    expected = classification_report(truth, predicted, output_dict=True, zero_division=0)
    scores = score(truth, predicted)
    assert set(scores.labels) == {name for name in expected if "avg" not in name}
    for name, ours in {**scores.labels, "micro avg": scores}.items():
        got = (ours.precision, ours.recall, ours.f1, ours.support)
        assert got == pytest.approx(tuple(expected[name].values()))
    assert "conlleval" in scores.mode


def test_plain_tags_are_scored_by_accuracy():
    scores = score([["DET", "NOUN", "NOUN", "?"]], [["DET", "NOUN", "VERB", "X"]], "plain")
    assert scores.accuracy == scores.f1 == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("truth", "predicted", "counts"),
    [
        ("B-PER ? O", "B-PER B-LOC O", (1, 1, 1)),
        ("B-PER ? O", "B-PER I-PER O", (0, 1, 1)),
        ("? ? O", "O B-LOC I-LOC", (0, 1, 0)),
        ("? I-LOC O", "B-LOC I-LOC O", (0, 0, 0)),
    ],
)
def test_unknown_truth_is_neither_right_nor_wrong(truth, predicted, counts):
    scores = score([truth.split()], [predicted.split()])
    assert (scores.correct, scores.predicted, scores.support) == counts
