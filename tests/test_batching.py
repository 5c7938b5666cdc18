import json
import re

import pytest

import seqal
from seqal.errors import InputError, ProjectError


def load(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")


def outside(record):
    return record | {"tags": ["O"] * len(record["tokens"])}


@pytest.fixture
def project(new_project, model, tmp_path):
    """It starts from a model, so that it has suggestions and no answers."""
    model.save(tmp_path / "source")
    return new_project(warm_start=tmp_path / "source")


@pytest.fixture
def batch(project, tmp_path):
    seqal.write_batch(project, tmp_path / "batch.jsonl", "5q", "random")
    return tmp_path / "batch.jsonl"


class TestJsonLines:
    def test_the_fields(self, batch):
        names = ["id", "sentence", "tokens", "start", "end", "suggested", "tags"]
        assert [list(record) for record in load(batch)] == [names] * 5

    def test_a_half_finished_batch_imports_and_later_adds_only_changes(self, project, batch):
        records = load(batch)
        save(batch, [*map(outside, records[:2]), *records[2:]])
        receipt = seqal.read_batch(project, batch)
        assert (receipt.new, receipt.unanswered) == (2, 3)
        before = (project.path / "project.sqlite").read_bytes()
        assert seqal.read_batch(project, batch).unchanged == 2
        assert (project.path / "project.sqlite").read_bytes() == before
        records = list(map(outside, records))
        records[0]["tags"][0] = "B-PER"
        save(batch, records)
        receipt = seqal.read_batch(project, batch)
        assert (receipt.new, receipt.corrected, receipt.unchanged) == (3, 1, 1)

    def test_an_old_file_does_not_undo_a_later_correction(self, project, batch):
        record = outside(load(batch)[0])
        save(batch, [record])
        seqal.read_batch(project, batch)
        project.answer(record["id"], ["B-PER", *record["tags"][1:]])
        seqal.read_batch(project, batch)
        assert project.export().tags[0] == "B-PER"

    def test_of_five_suggestions_the_two_confirmed_are_exported(self, project, batch):
        records = load(batch)
        save(batch, [record | {"reviewed": n < 2} for n, record in enumerate(records)])
        assert seqal.read_batch(project, batch).unaccepted == 2
        assert len(project.export()) == 0
        assert seqal.read_batch(project, batch, accept_suggestions=True).new == 2
        assert seqal.read_batch(project, batch).unchanged == 2
        exported = project.export().sentence_tags()
        assert sorted(exported) == sorted(record["suggested"] for record in records[:2])

    def test_each_fault_has_a_line_and_nothing_is_imported(self, project, batch):
        good, short, unknown, changed, foreign = map(outside, load(batch))
        short["tags"].pop()
        unknown["tags"][0] = "B-PERSN"
        changed["tokens"][0] = "Other"
        save(batch, [good, short, unknown, changed, foreign | {"id": "q999"}, good | {"tags": "O"}])
        batch.write_text(batch.read_text() + '{"id": \n')
        with pytest.raises(InputError) as raised:
            seqal.read_batch(project, batch)
        clues = ["tags for a sentence", "'PER'?", "'Other'", "'q999'", "a list", "bad JSON"]
        for line, (fault, clue) in enumerate(zip(raised.value.faults, clues, strict=True), 2):
            assert fault.startswith(f"{batch}:{line}: ")
            assert clue in fault
        assert project.status().words_labelled == 0

    def test_at_most_twenty_faults(self, project, batch):
        batch.write_text("[]\n" * 50)
        with pytest.raises(InputError) as raised:
            seqal.read_batch(project, batch)
        assert len(raised.value.faults) == 20

    def test_two_answers_to_one_question_are_refused(self, project, batch):
        record = outside(load(batch)[0])
        save(batch, [record, record | {"tags": ["?"] * len(record["tokens"])}])
        with pytest.raises(InputError, match="answered otherwise"):
            seqal.read_batch(project, batch)


class TestColumns:
    @pytest.fixture
    def columns(self, project, batch):
        seqal.write_batch(project, batch.with_suffix(".conll"), None)
        return batch.with_suffix(".conll")

    def test_untouched_suggestions_are_never_answers(self, project, columns):
        for accept in (False, True):
            assert seqal.read_batch(project, columns, accept_suggestions=accept).unanswered == 5

    def test_a_reviewed_question_takes_suggestions_in_its_blanks(self, project, columns):
        question = project.recall()[0]
        text = columns.read_text().replace("= no", "= Yes", 1).replace("\t_", "\tB-WORK", 1)
        columns.write_text(text)
        seqal.read_batch(project, columns)
        assert project.status().words_labelled == 1
        seqal.read_batch(project, columns, accept_suggestions=True)
        assert project.export().tags[0] == "B-WORK"
        assert list(project.export().tags[2:]) == question.suggested[2:]

    def test_a_changed_suggestion_is_not_lost(self, project, columns):
        columns.write_text(re.sub(r"\tO\t_", "\tB-EVENT\t_", columns.read_text(), count=1))
        seqal.read_batch(project, columns)
        assert project.status().labels["EVENT"] == project.status().words_labelled == 1

    @pytest.mark.parametrize(
        "resave",
        [
            lambda text: "\ufeff" + text.replace("\n", "\r\n"),
            lambda text: text.replace("\t", "    ").rstrip(),
            lambda text: "Monday's batch\n\n" + text.replace("\n\n", "\n \t\n\n"),
            lambda text: text.replace("\tO\n", "\t_ o\n"),
        ],
    )
    def test_as_editors_save_it(self, project, columns, resave):
        words = sum(len(question.tokens) for question in project.recall())
        columns.write_bytes(resave(columns.read_text().replace("\t_", "\tO")).encode())
        assert seqal.read_batch(project, columns).new == 5
        assert project.export().tags == ("O",) * words

    def test_a_bad_tag_is_reported_at_its_own_line(self, project, columns):
        lines = columns.read_text().splitlines()
        lines[-1] = lines[-1].replace("\t_", "\tB-PRE")
        columns.write_text("\n".join(lines))
        with pytest.raises(InputError, match=f"conll:{len(lines)}: 'B-PRE'"):
            seqal.read_batch(project, columns)

    @pytest.mark.parametrize("name", ["b.conll", "b.jsonl"])
    def test_words_that_look_like_syntax(self, new_project, tmp_path, name):
        words = ["#", "#Paris", "# id = q9", "_", "?", "a\tb\nc", " ", "\u2028", "-DOCSTART-"]
        project = new_project("odd", [words], labels=["LOC"])
        path = tmp_path / name
        seqal.write_batch(project, path, "1q", "random")
        text = path.read_text("utf-8").replace("\t_\n", "\tO\n")
        path.write_text(text.replace("null", json.dumps(["O"] * 9)), "utf-8")
        seqal.read_batch(project, path)
        assert list(project.export()) == [(words, ["O"] * 9)]

    def test_a_tagged_file_is_not_a_batch(self, project, small, tmp_path):
        seqal.write(small, tmp_path / "gold.conll")
        with pytest.raises(InputError, match="--labelled"):
            seqal.read_batch(project, tmp_path / "gold.conll")


class TestOverwriting:
    @pytest.mark.parametrize("work", [outside, lambda record: record | {"reviewed": True}])
    def test_work_not_yet_imported_is_never_replaced(self, project, batch, work):
        save(batch, map(work, load(batch)))
        before, asked = batch.read_bytes(), project.status().questions_asked
        with pytest.raises(ProjectError, match="not yet imported"):
            seqal.write_batch(project, batch, "5q")
        assert (batch.read_bytes(), project.status().questions_asked) == (before, asked)
        seqal.read_batch(project, batch, "someone", accept_suggestions=True)
        assert len(seqal.write_batch(project, batch, "3q")) == len(load(batch)) == 3

    def test_another_file_is_never_replaced(self, project, batch):
        batch.write_text("my notes")
        with pytest.raises(ProjectError, match="may hold work"):
            seqal.write_batch(project, batch, "5q")

    def test_a_batch_that_cannot_be_written_reserves_nothing(self, project, batch):
        waiting = project.recall()
        with pytest.raises(OSError, match="batch"):
            seqal.write_batch(project, batch / "under-a-file.jsonl", "5q")
        assert project.recall() == waiting
