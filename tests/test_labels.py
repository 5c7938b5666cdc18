import numpy as np
import pytest

import seqal
from seqal.errors import InputError, ProjectError

WORDS = ["Ana", "left", "Rome", "today"]
TAGS = ("B-PER", "O", "B-LOC", "?")


@pytest.fixture
def answered(new_project):
    project = new_project(pool=[WORDS], labels=["PER", "LOC"])
    project.answer(project.ask("1q", "random")[0], TAGS)
    return project


def test_renaming_keeps_answers_and_takes_the_old_name(answered):
    answered.rename_label("PER", "PERSON")
    assert answered.export().tags == ("B-PERSON", "O", "B-LOC", "?")
    assert answered.answer("q1", TAGS).unchanged == 1


def test_merging_and_parting(answered):
    answered.merge_label("LOC", "PER")
    assert answered.status().labels == {"PER": 2}
    answered.add_label("LOC")
    assert answered.export().tags == TAGS


def test_removing_loses_nothing(answered):
    answered.remove_label("LOC")
    assert answered.export().tags == ("B-PER", "O", "O", "?")
    assert answered.answer("q1", TAGS).unchanged == 1
    with pytest.raises(InputError, match="was removed"):
        answered.answer("q1", ["B-LOC", "O", "O", "O"])
    answered.add_label("LOC")
    assert seqal.Project.open(answered.path).export().tags == TAGS


def test_bad_changes_are_refused(answered):
    with pytest.raises(ProjectError, match="already has"):
        answered.rename_label("PER", "LOC")
    with pytest.raises(ProjectError, match="did you mean 'LOC'"):
        answered.remove_label("loc")
    with pytest.raises(ProjectError, match="into itself"):
        answered.merge_label("LOC", "LOC")


class TestAddingMidway:
    @pytest.fixture
    def project(self, new_project, small):
        """The first 120 sentences were answered before there was a label for people."""
        early = small.select(np.arange(120))
        tags = [["O" if "PER" in tag else tag for tag in row] for row in early.sentence_tags()]
        labelled = seqal.TaggedCorpus.from_sentences(early.corpus, tags)
        project = new_project(labels=labelled.tagset.labels, labelled=labelled)
        assert project.ask("5q", "second-look") == []
        project.add_label("PER")
        return project

    def test_the_next_batch_offers_earlier_answers(self, project):
        questions = project.ask("100w")
        looks = [one for one in questions if one.kind == "second-look"]
        assert 0 < sum(one.end - one.start for one in looks) <= 20
        assert all((one.sentence < 120) == (one in looks) for one in questions)

    def test_the_likeliest_come_first_and_only_once(self, project, play, oracle, small):
        project.add(labelled=small.select(np.arange(120, 170)))
        first, second = (play(project, "20w", "second-look") for _ in range(2))
        # One word in thirty is part of a person's name.
        assert np.mean(["PER" in oracle.answer(one)[one.start] for one in first]) > 0.15
        places = [(one.sentence, one.start) for one in first + second]
        assert len(places) == len(set(places))

    def test_old_outside_answers_do_not_stop_it_being_learned(self, project, small):
        project.add(labelled=small.select(np.arange(120, 200)))
        learned = project.train().evaluate(small.select(np.arange(120, 200)))
        assert learned.labels["PER"].recall > 0.5
