import copy
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import seqal
from seqal.errors import InputError, ModelError
from seqal.files import shipped
from seqal.models import holding_back
from seqal.models.confusion import Carried, Confusion, joint_counts
from seqal.models.shift import Shift, Tagging, estimate_shift
from seqal.tagset import TagSet


@pytest.fixture(scope="module")
def unseen():
    return seqal.read(shipped("data") / "test.conll")


@pytest.fixture(scope="module")
def people(unseen):
    return unseen.select(np.flatnonzero(["B-PER" in tags for tags in unseen.sentence_tags()]))


@pytest.fixture
def stand_ins(monkeypatch):
    """What each stand-in learned from."""
    lessons, train = [], holding_back.stand_in
    monkeypatch.setattr(
        holding_back, "stand_in", lambda *given: lessons.append(given[2]) or train(*given)
    )
    return lessons


def sure(predicted):
    """A tagging with these counts, and no doubt about any word."""
    return Tagging(np.array(predicted), np.eye(len(predicted)).repeat(predicted, axis=0))


def solved(model, counts, predicted, training=None, chances=None):
    plain = replace(model, tagset=TagSet(tuple("abc"[: len(counts)]), "plain"))
    confusion = Confusion.of(np.array(counts), training and np.array(training))
    new = sure(predicted) if chances is None else Tagging(np.array(predicted), chances)
    return Shift.solve(plain, confusion, new).labels


def biases(model):
    return model.network.decoder.output.bias.detach().numpy()


def test_entities_are_counted_by_their_first_words():
    tagset = TagSet(("A", "B"))
    predicted = np.array([tagset.index[tag] for tag in ("B-A", "I-A", "B-A", "O", "B-B")])
    counts = joint_counts(predicted, ["B-A", "I-A", "B-B", "B-B", "B-OTHER"], tagset)
    assert counts.tolist() == [[1, 0, 1], [0, 1, 1], [1, 0, 0]]


def test_the_estimate_lies_between_the_count_and_the_exact_solution(model):
    # A true share of 0.6, of which half is found.
    a, b = solved(model, [[800, 100], [0, 100]], [700, 300]).values()
    assert (b.training, b.predicted) == (0.2, 0.3)
    # The confusion, shrunk, finds 0.7 of them. The chances, with no doubt in them, are the count.
    assert b.estimated == pytest.approx((0.3 / 0.7 + 0.3) / 2)
    assert (a.estimated + b.estimated, b.weight) == pytest.approx((1, b.estimated / 0.2))


def test_doubts_show_a_rise_that_the_tags_do_not(model):
    # A cue marks 0.6 of b and 0.1 of a, so at a share of 0.1 it never makes b the likelier tag.
    cued, plain = np.array([0.09, 0.06]), np.array([0.81, 0.04])
    # With half of the words b, 0.35 have the cue.
    chances = np.array([cued / cued.sum()] * 350 + [plain / plain.sum()] * 650)
    _, b = solved(model, np.diag([900, 100]), [1000, 0], chances=chances).values()
    assert b.estimated == pytest.approx((0 + 0.5) / 2, abs=0.005)


def test_a_long_text_is_counted_whole_and_its_chances_are_sampled(model, unseen, monkeypatch):
    whole = estimate_shift(model, unseen).labels["PER"]
    monkeypatch.setattr("seqal.models.shift._MOST_CHANCES", len(unseen.tags) // 2 + 1)
    sampled = estimate_shift(model, unseen).labels["PER"]
    assert sampled.predicted == whole.predicted and sampled.estimated != whole.estimated
    assert sampled.estimated == pytest.approx(whole.estimated, rel=0.1)


def test_a_faultless_model_is_believed_and_an_absent_label_stays_possible(model):
    a, b, c = solved(model, np.diag([50, 25, 25]), [25, 75, 0]).values()
    assert (a.weight, b.weight, c.estimated) == pytest.approx((0.5, 3, 0))
    assert 0 < c.weight < 0.1


@pytest.mark.parametrize(
    "counts", [[[800, 199], [0, 1]], [[400, 100], [400, 100]], [[9, 0], [0, 0]]]
)
def test_a_near_singular_confusion_is_refused(model, counts):
    with pytest.raises(ModelError, match="near singular"):
        solved(model, counts, [5, 5], [600, 400])


def test_a_rare_label_does_not_stop_the_rest(model, caplog):
    _, b, c = solved(model, [[500, 0, 2], [0, 500, 0], [0, 0, 0]], [10, 80, 10]).values()
    assert b.weight > 1.5 and c.weight == 1
    assert "left at weight 1: c" in caplog.text


def test_a_file_is_scored_only_on_what_the_stand_in_has_not_seen(small, tiny, stand_ins):
    confusion = seqal.train(small, settings=tiny).confusion.get()
    (lesson,) = stand_ins
    assert 0 < confusion.counts.sum() == len(small.tags) - lesson.words_labelled
    assert confusion.training[1:].sum() == sum(tag.startswith("B-") for tag in small.tags)


def test_correction_moves_the_biases_once(model, people, tmp_path):
    before = biases(model).copy()
    found = estimate_shift(model, people)
    assert found.labels["PER"].weight > 1.3
    found.corrected().save(tmp_path / "corrected")
    corrected = seqal.load(tmp_path / "corrected")
    added = dict(zip(model.tagset.tags, biases(corrected) - before, strict=True))
    assert added["B-PER"] == pytest.approx(np.log(found.labels["PER"].weight), abs=1e-5)
    assert (biases(model) == before).all()
    again = estimate_shift(corrected, people).corrected()
    assert biases(again) == pytest.approx(biases(corrected), abs=1e-3)


def test_the_command(cli, model, people, unseen):
    model.save("model", with_encoder=True)
    seqal.write(people, "new.conll")
    seqal.write(unseen, "held.conll")
    assert cli("shift", "model", "new.conll").out.split()[:5] == [
        *("label", "training", "predicted", "estimated", "weight")
    ]
    options = "--held-out", "held.conll", "--json", "--out", "corrected"
    printed = json.loads(cli("shift", "model", "new.conll", *options).out)
    assert printed["held_out_words"] == len(unseen.tags)
    assert printed["labels"]["PER"]["training"] == estimate_shift(model, people).labels["PER"][0]
    assert "already exists" in cli("shift", "model", "new.conll", *options, code=1).err
    shutil.rmtree("model")
    cli("evaluate", "corrected", "new.conll")


def test_chosen_answers_in_a_file_are_never_used(small, tiny, model, unseen):
    partial = replace(small, tags=("?",) * 50 + small.tags[50:])
    with pytest.raises(ModelError, match="--held-out"):
        estimate_shift(seqal.train(partial, settings=tiny), unseen)
    with pytest.raises(InputError, match="unknown or predicted tags"):
        estimate_shift(model, unseen, partial)


def test_held_out_text_serves_a_model_that_carries_nothing(model, people, unseen):
    found = estimate_shift(replace(model, confusion=Carried()), people, unseen)
    assert found.labels["PER"].training == unseen.tags.count("B-PER") / len(unseen.tags)


def test_a_costly_preset_carries_none(small, tiny, stand_ins):
    brief = tiny | {"training.steps": 1, "training.words_per_step": 10_000}
    assert seqal.train(small, "fast", brief).confusion.get() is None
    assert not stand_ins


def test_a_project_measures_its_audit_and_only_when_saved(project, play, stand_ins, tmp_path):
    asked = [*play(project, "400w"), *play(project, "400w")]
    model = project.train()
    project.evaluate()
    assert not stand_ins
    model.save(tmp_path / "model")
    audits = [one for one in asked if one.kind == "audit"]
    counts = seqal.load(tmp_path / "model").confusion.get().counts
    assert 0 < counts.sum() <= sum(len(one.tokens) for one in audits)
    audited = project.pool.words_of(np.array([one.sentence for one in audits]))
    assert stand_ins[0].taught.any() and not stand_ins[0].taught[audited].any()


def test_a_project_with_only_chosen_answers_carries_none(new_project, play):
    project = new_project(settings={"audit.share": 0})
    play(project, "300w", "mnlp")
    assert project.train().confusion.get() is None


def test_a_project_uses_its_test_set_and_holdout(cli, new_project, play, unseen):
    project = new_project(test=unseen)
    project.hold_out("100w")
    held = sum(len(one.tokens) for one in play(project, "1000w", "holdout"))
    play(project, "2000w", "random")
    cli("train", project.path, "--out", "model")
    printed = json.loads(cli("shift", "model", shipped("data") / "test.conll", "--json").out)
    assert 0 < printed["held_out_words"] - len(unseen.tags) <= held


def test_a_model_outlives_its_project(project, play, tmp_path, caplog):
    play(project, "400w")
    model = project.train()
    assert copy.deepcopy(project.train().confusion).get() is not None
    shutil.rmtree(project.path)
    model.save(tmp_path / "model")
    assert "--held-out" in caplog.text
    assert not project.path.exists()


def test_text_that_cannot_be_judged_gets_a_note(model, unseen, caplog):
    estimate_shift(model, unseen)
    assert "too short" not in caplog.text and "missing them" not in caplog.text
    estimate_shift(model, unseen.select(np.arange(2)))
    assert "too short" in caplog.text
    Shift.solve(model, model.confusion.get(), sure([5000] + [0] * len(model.tagset.labels)))
    assert "missing them" in caplog.text
