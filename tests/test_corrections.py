"""Answers, corrections, recalled files and label changes, mixed as people mix them."""

import csv
import itertools

import pytest

import seqal

WORDS = ["Ana", "Lopez", "joined", "Norte"]


@pytest.fixture
def project(new_project):
    return new_project(pool=[WORDS], labels=["PER", "ORG"])


@pytest.fixture
def batch(project, tmp_path):
    seqal.write_batch(project, tmp_path / "b.conll", "1q", "random")
    return tmp_path / "b.conll"


def tags_of(project):
    return " ".join(project.export(whole_pool=True).tags)


def fill(project, path, answers, **options):
    """Write a batch's answer column, and import it."""
    cells = iter(answers.split())
    rows = (line.split("\t") for line in path.read_text().splitlines())
    lines = ["\t".join([*row[:2], next(cells)] if len(row) == 3 else row) for row in rows]
    path.write_text("\n".join(lines))
    return seqal.read_batch(project, path, **options)


def say(project, answers):
    return project.answer_all([seqal.Reply("here", answers.split(), sentence=0)])


@pytest.mark.parametrize(
    "parts", list(itertools.permutations(["B-PER ? ? ?", "? I-PER ? ?", "? ? I-PER ?"]))
)
def test_a_name_answered_word_by_word_in_any_order(project, parts):
    for part in parts:
        say(project, part)
    assert tags_of(project) == "B-PER I-PER I-PER ?"


def test_an_untouched_recalled_file_changes_nothing(project, batch, tmp_path):
    fill(project, batch, "B-PER O _ _")
    recalled = tmp_path / "r.conll"
    seqal.write_batch(project, recalled, None)
    fill(project, batch, "B-PER I-PER O _")
    assert seqal.read_batch(project, recalled).unchanged == 1
    fill(project, recalled, "B-PER O _ B-ORG")
    assert tags_of(project) == "B-PER I-PER O B-ORG"


def test_correcting_one_word_leaves_newer_answers_on_the_others(project, batch):
    fill(project, batch, "B-PER O O O")
    say(project, "? ? ? B-ORG")
    assert fill(project, batch, "B-PER I-PER O O").corrected == 1
    assert tags_of(project) == "B-PER I-PER O B-ORG"


def test_shortening_an_entity_keeps_its_start(project, batch):
    fill(project, batch, "B-PER I-PER O O")
    fill(project, batch, "B-PER O O ?")
    assert tags_of(project) == "B-PER O O ?"


def test_saying_it_again_puts_it_back_in_force(project, batch):
    project.answer("q1", ["?", "?", "O", "B-ORG"])
    say(project, "? ? ? B-PER")
    assert project.answer("q1", ["?", "?", "O", "B-ORG"]).unchanged == 0
    assert tags_of(project) == "? ? O B-ORG"


def test_answers_that_clash_in_one_import_are_pointed_out(project, batch, caplog):
    other = seqal.Reply("line 2", ["?", "?", "?", "B-PER"], sentence=0)
    project.answer_all([seqal.Reply.to("q1", ["O"] * 4), other])
    assert "line 2: this overrides tags given at q1" in caplog.text


def test_partial_files_add_up(project):
    for tags in ("B-PER I-PER ? ?", "? ? ? B-ORG"):
        project.add(labelled=seqal.TaggedCorpus.from_sentences([WORDS], [tags.split()]))
    assert tags_of(project) == "B-PER I-PER ? B-ORG"


def test_a_file_keeps_its_meaning_when_a_name_is_reused(project, batch):
    fill(project, batch, "_ _ _ B-ORG")
    project.rename_label("ORG", "COMPANY")
    project.add_label("ORG")
    fill(project, batch, "B-PER I-PER O B-ORG")
    assert tags_of(project) == "B-PER I-PER O B-COMPANY"


def test_a_recall_after_a_removal_keeps_the_entity(project, batch, tmp_path):
    fill(project, batch, "B-PER I-PER _ _")
    project.remove_label("PER")
    seqal.write_batch(project, tmp_path / "r.conll", None)
    fill(project, tmp_path / "r.conll", "O O O B-ORG")
    project.add_label("PER")
    assert tags_of(project) == "B-PER I-PER O B-ORG"


def test_an_answer_given_during_a_merge_parts_with_it(project, batch):
    project.merge_label("PER", "ORG")
    fill(project, batch, "B-PER I-PER O B-ORG")
    assert tags_of(project) == "B-ORG I-ORG O B-ORG"
    project.add_label("PER")
    assert tags_of(project) == "B-PER I-PER O B-ORG"


def test_a_correction_needs_no_name_again(project, batch):
    fill(project, batch, "B-PER I-PER O O", annotator="first")
    fill(project, batch, "B-PER I-PER O ?")
    assert tags_of(project) == "B-PER I-PER O ?"


def test_an_undone_batch_may_be_imported_again_and_is_never_replaced(project, batch):
    fill(project, batch, "O O O O")
    project.undo()
    assert seqal.read_batch(project, batch).new == 1
    project.undo()
    filled = batch.read_bytes()
    with pytest.raises(seqal.SeqalError, match="were undone"):
        seqal.write_batch(project, batch, "1q", "random")
    assert batch.read_bytes() == filled
    project.redo()
    assert tags_of(project) == "O O O O"
    for _ in range(2):
        assert seqal.write_batch(project, batch, "1q", "random") == []


def test_a_recalled_file_gives_undone_tags_again(project, batch, tmp_path):
    fill(project, batch, "B-PER I-PER _ _")
    seqal.write_batch(project, tmp_path / "r.conll", None)
    project.undo()
    fill(project, tmp_path / "r.conll", "B-PER I-PER O O")
    assert tags_of(project) == "B-PER I-PER O O"


def test_a_renamed_batch_is_still_known(project, batch):
    fill(project, batch, "B-PER I-PER O O")
    say(project, "? ? ? B-ORG")
    assert seqal.read_batch(project, batch.rename(batch.with_stem("moved"))).unchanged == 1


def test_an_untouched_recalled_jsonl_holds_no_new_work(project, batch, tmp_path):
    fill(project, batch, "B-PER I-PER _ _")
    seqal.write_batch(project, tmp_path / "r.jsonl", None)
    assert seqal.read_batch(project, tmp_path / "r.jsonl").unchanged == 1


def test_a_file_that_grew_adds_only_its_new_end(project):
    project.add([WORDS, ["Bo", "left"]])
    project.add([WORDS, ["Bo", "left"], ["Cy", "stayed"]])
    assert list(project.pool) == [WORDS, ["Bo", "left"], ["Cy", "stayed"]]


def test_comments_and_a_cleared_suggestion(project, batch):
    text = batch.read_text().replace("Ana\t?\t_", "# not sure\nAna\t\tB-PER")
    batch.write_text(text.replace("reviewed = no", "Reviewed: no"))
    seqal.read_batch(project, batch)
    assert tags_of(project) == "B-PER ? ? ?"


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_batch_saved_by_a_spreadsheet(new_project, tmp_path, quoting):
    project, path = (
        new_project("odd", [['"', "true", "Zürich"]], labels=["LOC"]),
        tmp_path / "b.tsv",
    )
    seqal.write_batch(project, path, "1q", "random")
    text = path.read_text("utf-8").replace("\t_", "\tO").replace("true", "TRUE")
    rows = [(*line.split("\t"), "", "")[:3] for line in text.replace("ü", "u\u0308").splitlines()]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, "excel-tab", quoting=quoting).writerows(rows)
    seqal.read_batch(project, path)
    assert tags_of(project) == "O O O"


class TestSuggestions:
    @pytest.fixture
    def project(self, new_project, model, tmp_path):
        model.save(tmp_path / "source")
        return new_project(pool=[WORDS], labels=["PER", "ORG"], warm_start=tmp_path / "source")

    def test_a_later_fix_keeps_what_was_accepted(self, project, batch):
        batch.write_text(batch.read_text().replace("= no", "= yes"))
        seqal.read_batch(project, batch, accept_suggestions=True)
        fill(project, batch, "_ _ _ B-ORG")
        assert project.status().words_labelled == 4

    def test_a_suggestion_changed_and_changed_back(self, project, batch):
        reviewed = batch.read_text().replace("= no", "= yes")
        for text in (reviewed.replace("Ana\tB-PER", "Ana\tB-ORG"), reviewed):
            batch.write_text(text)
            seqal.read_batch(project, batch, accept_suggestions=True)
        assert list(project.export().tags) == project.question("q1").suggested

    def test_they_follow_label_changes(self, project, batch):
        assert project.question("q1").suggested[0] == "B-PER"
        project.remove_label("PER")
        assert seqal.read_batch(project, batch).unanswered == 1
        batch.write_text(batch.read_text().replace("= no", "= yes"))
        seqal.read_batch(project, batch, accept_suggestions=True)
        assert tags_of(project).startswith("O O")
