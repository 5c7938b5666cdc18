import numpy as np
import pytest

import seqal
from seqal.config import load_config
from seqal.errors import ConfigError
from seqal.selection.budget import Budget, Costs


@pytest.mark.parametrize(
    ("text", "amount", "unit"),
    [
        ("500w", 500, "words"),
        ("2%", 20, "words"),
        ("50q", 50, "questions"),
        ("20min", 1200, "seconds"),
        (" 1.5 H", 5400, "seconds"),
    ],
)
def test_parsing(text, amount, unit):
    assert Budget.parse(text, 1000) == Budget(amount, unit)


@pytest.mark.parametrize("text", ["500", "0w", "-5w", "101%", "5m", "", "1e9w", 500])
def test_bad_budgets(text):
    with pytest.raises(ConfigError, match="is not a budget"):
        Budget.parse(text, 1000)


def test_modelled_time_reads_four_words_each_side_inside_the_sentence():
    corpus = seqal.Corpus.from_sentences([["a"] * 3, ["b"] * 20])
    costs = Costs(corpus, load_config().effort, "spans")
    assert costs.words_read(np.array([4, 13, 21]), np.array([6, 14, 23])).tolist() == [7, 9, 6]
    tags = ["?", "B-PER", "I-PER", "B-LOC"] + ["?"] * 16
    assert costs.of_answer("seconds", 1, tags) == pytest.approx(1 + 0.28 * 8 + 4.7 * 2)
    assert costs.of_answer("words", 1, tags) == 3
