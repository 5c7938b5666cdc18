"""Batches through Label Studio, Prodigy and doccano, each imitated as it exports."""

import json
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

import seqal
from seqal.errors import InputError, ProjectError
from seqal.store.events import Asked

POOL = ["😀 Ana joined Norte Rail in Rome", "Ali 😀 زار دبي", "Bo left"]
PLAN = [
    Asked(0, 3, 6, ["B-LOC", "O", "O"], "label"),
    Asked(1, 2, 4, ["O", "B-LOC"], "label"),
    Asked(2, 0, 2, ["?", "?"], "audit"),
]
UNANSWERED = [["?"] * len(text.split()) for text in POOL]


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_lines(path, records):
    text = "".join(json.dumps(record, sort_keys=True) + "\n" for record in records[::-1])
    path.write_text(text, "utf-8")
    return path


def locate(text, marks):
    return [(text.index(part), text.index(part) + len(part), label) for part, label in marks]


class LabelStudio:
    format = "label-studio"

    def tasks(self, batch):
        return json.loads(batch.read_text("utf-8"))

    def data(self, task):
        return task["data"]

    def suggested(self, task):
        values = [one["value"] for made in task.get("predictions", []) for one in made["result"]]
        return [(task["data"]["text"][v["start"] : v["end"]], *v["labels"]) for v in values]

    def annotation(self, task, marks, **fields):
        text = task["data"]["text"]
        values = [
            {"start": a, "end": b, "text": text[a:b], "labels": [label]}
            for a, b, label in locate(text, marks)
        ]
        result = [{"type": "labels", "from_name": "ner", "value": value} for value in values]
        return {"id": 9, "completed_by": 7, "lead_time": 2.5, "result": result} | fields

    def exported(self, task, marks):
        annotations = [] if marks is None else [self.annotation(task, marks)]
        return {"id": 500, "data": task["data"], "annotations": annotations, "predictions": [3]}

    def save(self, path, records):
        path.write_text(json.dumps(records[::-1], sort_keys=True, indent=2), "utf-8")
        return path


class JsonMin(LabelStudio):
    def exported(self, task, marks):
        log = dict.fromkeys(["annotator", "annotation_id", "lead_time"])
        if marks is not None:
            log = {"annotator": 7, "annotation_id": 9, "lead_time": 2.5}
        values = [one["value"] for one in self.annotation(task, marks or [])["result"]]
        return task["data"] | {"id": 500} | log | ({"ner": values} if values else {})


class Prodigy:
    format = "prodigy"
    tasks, save = staticmethod(lines), staticmethod(write_lines)

    def data(self, task):
        return task["meta"]

    def suggested(self, task):
        return [(task["text"][one["start"] : one["end"]], one["label"]) for one in task["spans"]]

    def exported(self, task, marks):
        if marks is None:
            return task
        spans = [
            {"start": a, "end": b, "label": name} for a, b, name in locate(task["text"], marks)
        ]
        log = {"_task_hash": 1, "_view_id": "ner_manual", "_annotator_id": "news-eve"}
        return task | log | {"spans": spans, "answer": "accept"}


class Doccano:
    format = "doccano"
    tasks, save = staticmethod(lines), staticmethod(write_lines)

    def data(self, task):
        return task

    def suggested(self, task):
        units = task["text"].encode("utf-16-le")
        return [(units[2 * a : 2 * b].decode("utf-16-le"), name) for a, b, name in task["label"]]

    def count(self, text):
        return len(text.encode("utf-16-le")) // 2

    def exported(self, task, marks):
        text = task["text"]
        found = locate(text, self.suggested(task) if marks is None else marks)
        spans = [[self.count(text[:a]), self.count(text[:b]), name] for a, b, name in found]
        return task | {"id": 500, "label": spans, "Comments": []}


class DoccanoWithRelations(Doccano):
    """It is set to count characters, and keeps the metadata together."""

    count = staticmethod(len)

    def exported(self, task, marks):
        meta = super().exported(task, marks)
        names = ("start_offset", "end_offset", "label")
        entities = [dict(zip(names, span, strict=True)) for span in meta.pop("label")]
        return {"text": meta.pop("text"), "entities": entities, "relations": [], "meta": meta}


def ask(project, plan):
    project._reserve(lambda *_: (plan, None, None), "9q", "fixed", None)
    return project


@pytest.fixture
def project(new_project):
    pool = [text.split() for text in POOL]
    return ask(new_project(pool=pool, labels=["PER", "ORG", "LOC"]), PLAN)


@pytest.fixture(
    params=[LabelStudio, JsonMin, Prodigy, Doccano, DoccanoWithRelations], ids=lambda c: c.__name__
)
def tool(request):
    return request.param()


def only(*tools):
    return pytest.mark.parametrize("tool", [one() for one in tools], ids=lambda t: type(t).__name__)


@pytest.fixture
def tasks(project, tool, tmp_path):
    seqal.write_batch(project, tmp_path / "batch", None, format=tool.format)
    return tool.tasks(tmp_path / "batch")


@pytest.fixture
def export(tool, tasks, tmp_path):
    """Save an export with these marks on the first tasks. None leaves a task unopened."""

    def save(*answers, name="export"):
        records = [tool.exported(*pair) for pair in zip(tasks, answers, strict=False)]
        return tool.save(tmp_path / name, records)

    return save


def tags(project):
    return project.export(whole_pool=True).sentence_tags()


def logged(project):
    with project._reading() as history:
        return [entry.answer for entry in history.answers.entries]


class TestEveryTool:
    def test_the_region_and_the_suggestions_go_out(self, tool, tasks):
        assert [tool.data(task)["asked"] for task in tasks] == [
            "😀 Ana joined [[Norte Rail in]] Rome",
            "Ali 😀 [[زار دبي]]",
            "[[Bo left]]",
        ]
        assert list(map(tool.suggested, tasks)) == [[("Norte", "LOC")], [("دبي", "LOC")], []]

    def test_words_not_asked_stay_unknown(self, project, export):
        path = export([("Ana", "per"), ("Norte Rail ", "ORG")], [("دبي", "ORG")])
        assert seqal.read_batch(project, path).new == 2
        assert tags(project) == [
            ["?", "B-PER", "?", "B-ORG", "I-ORG", "O", "?"],
            ["?", "?", "O", "B-ORG"],
            ["?", "?"],
        ]

    def test_unopened_tasks_are_not_answers(self, project, export):
        assert seqal.read_batch(project, export(None, None, None)).unanswered == 3
        assert tags(project) == UNANSWERED

    def test_a_later_export_adds_only_what_changed(self, project, export):
        seqal.read_batch(project, export([("Ana", "PER"), ("Norte", "ORG")], [("زار", "ORG")]))
        project.answer("q2", ["?", "?", "O", "B-PER"], logged(project)[0].annotator)
        path = export([], [("زار", "ORG")], [("Bo", "PER")], name="later")
        receipt = seqal.read_batch(project, path)
        assert (receipt.new, receipt.corrected, receipt.unchanged) == (1, 1, 1)
        expected = [list("???OOO?"), ["?", "?", "O", "B-PER"], ["B-PER", "O"]]
        assert tags(project) == expected
        for again in (path, path.with_name("export")):
            receipt = seqal.read_batch(project, again)
            assert (receipt.new, receipt.corrected, tags(project)) == (0, 0, expected)

    @pytest.mark.parametrize(
        ("marks", "clue"),
        [
            ([("Nort", "ORG")], "cuts a word of 'Norte'"),
            ([("Norte", "ORGS")], "did you mean 'ORG'"),
            ([("Norte Rail", "ORG"), ("Rail", "LOC")], "LOC 'Rai.* overlaps ORG 'Norte Rai"),
        ],
    )
    def test_a_bad_span_imports_nothing(self, project, export, marks, clue):
        with pytest.raises(InputError, match=f"export(:2|, item 2).*{clue}"):
            seqal.read_batch(project, export(marks, [("دبي", "ORG")]))
        assert tags(project) == UNANSWERED

    @pytest.mark.parametrize(
        ("old", "new", "clue"),
        [
            ("Bo left", "Bo lift", "the text has 'Bo lift' where q3 has 'Bo left'"),
            ('"q3"', '"q77"', "no question 'q77'"),
            ('"seqal_question": "q3"', '"other": 1', "not from a batch"),
        ],
    )
    def test_a_changed_task_imports_nothing(self, project, export, old, new, clue):
        path = export([], [], [("Bo", "PER")])
        path.write_text(path.read_text().replace(old, new))
        with pytest.raises(InputError, match=f"export(:1|, item 1).*{clue}"):
            seqal.read_batch(project, path)
        assert tags(project) == UNANSWERED

    def test_only_imported_work_is_replaced(self, project, tool, export, tmp_path):
        seqal.write_batch(project, tmp_path / "batch", None, format=tool.format)
        path = export([("Rail", "ORG")])
        with pytest.raises(ProjectError, match="not yet imported"):
            seqal.write_batch(project, path, None, format=tool.format)
        seqal.read_batch(project, path, "someone")
        assert [answer.annotator for answer in logged(project)] == ["someone"]
        assert len(seqal.write_batch(project, path, None, format=tool.format)) == 2

    def test_plain_tags(self, new_project, tool, tmp_path):
        project = new_project("pos", [["a", "big", "red", "b"]], labels=["N", "A"], scheme="plain")
        ask(project, [Asked(0, 1, 4, ["N", "N", "N"], "label")])
        seqal.write_batch(project, tmp_path / "pos.batch", None, format=tool.format)
        (task,) = tool.tasks(tmp_path / "pos.batch")
        assert tool.suggested(task) == [("big", "N"), ("red", "N"), ("b", "N")]
        path = tool.save(tmp_path / "export", [tool.exported(task, [("big red", "A")])])
        seqal.read_batch(project, path)
        assert tags(project) == [["?", "A", "A", "?"]]


@only(LabelStudio, JsonMin, Prodigy)
def test_a_submitted_suggestion_is_that_persons_answer(project, tool, export):
    assert seqal.read_batch(project, export(None, [("دبي", "LOC")], []), None).new == 2
    assert tags(project)[1:] == [["?", "?", "O", "B-LOC"], ["O", "O"]]
    name = "news-eve" if tool.format == "prodigy" else "label-studio-7"
    assert {answer.annotator for answer in logged(project)} == {name}
    assert seqal.read_batch(project, export(None), accept_suggestions=True).unanswered == 1


class TestLabelStudio:
    @pytest.fixture
    def tool(self):
        return LabelStudio()

    @pytest.fixture
    def annotated(self, tool, tasks, tmp_path):
        def save(*annotations):
            made = [tool.annotation(tasks[1], marks, **fields) for marks, fields in annotations]
            return tool.save(tmp_path / "export.json", [tasks[1] | {"annotations": made}])

        return save

    def test_the_command_writes_the_labeling_config(self, cli, project):
        project.add_label("R&D")
        printed = cli("query", project.path, "--recall", "--out", "b.json").out
        assert "b.seqal.xml" in printed
        config = ElementTree.parse("b.seqal.xml")
        assert [one.get("value") for one in config.iter("Label")] == ["PER", "ORG", "LOC", "R&D"]
        assert "3 not answered" in cli("answer", project.path, "b.json").out

    def test_a_cancelled_annotation_skips_but_takes_nothing_back(self, project, annotated):
        cancelled = [("دبي", "LOC")], {"was_cancelled": True}
        seqal.read_batch(project, annotated(cancelled))
        assert project.question("q2").tags == ["?"] * 4
        seqal.read_batch(project, annotated(([], {}), cancelled))
        seqal.read_batch(project, annotated(cancelled))
        assert tags(project)[1] == list("??OO")

    def test_predictions_made_annotations_in_bulk_are_not_answers(self, project, annotated):
        path = annotated(([("دبي", "LOC")], {"parent_prediction": 3, "lead_time": None}))
        assert seqal.read_batch(project, path).unanswered == 1
        assert seqal.read_batch(project, path, accept_suggestions=True).new == 1

    def test_each_persons_latest_is_kept_and_the_ground_truth_holds(self, project, annotated):
        path = annotated(
            ([("دبي", "LOC")], {"completed_by": {"email": "eve@a.test"}, "ground_truth": True}),
            ([("دبي", "ORG")], {"updated_at": "2026-02-02"}),
            ([("دبي", "PER")], {"updated_at": "2026-01-01"}),
        )
        seqal.read_batch(project, path)
        said = [(answer.annotator, answer.cells[3]) for answer in logged(project)]
        assert said == [("label-studio-7", "B-ORG"), ("eve@a.test", "B-LOC")]
        assert tags(project)[1][3] == "B-LOC"
        assert seqal.read_batch(project, path).unchanged == 2

    def test_spans_of_another_kind_are_not_read_as_no_entities(self, project, annotated):
        result = [{"type": "taxonomy", "value": {"start": 10, "end": 13}}]
        with pytest.raises(InputError, match="the type 'taxonomy'"):
            seqal.read_batch(project, annotated(([], {"result": result})))


class TestProdigy:
    @pytest.fixture
    def tool(self):
        return Prodigy()

    def test_the_asked_tokens_stand_out(self, tasks):
        assert [one["text"] for one in tasks[0]["tokens"] if "style" in one] == POOL[0].split()[3:6]

    @pytest.mark.parametrize("answer", ["reject", "ignore"])
    def test_only_accept_answers(self, project, tool, tasks, tmp_path, answer):
        record = tool.exported(tasks[1], [("دبي", "LOC")]) | {"answer": answer}
        seqal.read_batch(project, tool.save(tmp_path / "out", [record]), accept_suggestions=True)
        assert project.question("q2").tags == ["?"] * 4

    def test_a_binary_answer_says_only_its_span(self, project, tool, tasks, tmp_path):
        record = tool.exported(tasks[1], [("دبي", "LOC")]) | {"_view_id": "ner"}
        seqal.read_batch(project, tool.save(tmp_path / "out", [record]))
        assert tags(project)[1] == ["?", "?", "?", "B-LOC"]


class TestDoccano:
    @pytest.fixture
    def tool(self):
        return Doccano()

    def test_untouched_suggestions_need_the_option(self, project, export, caplog):
        path = export(None, None, None)
        project.rename_label("LOC", "PLACE")
        assert seqal.read_batch(project, path).unanswered == 3
        assert "--accept-suggestions" in caplog.text
        assert seqal.read_batch(project, path, accept_suggestions=True).new == 3
        assert tags(project)[1:] == [["?", "?", "O", "B-PLACE"], ["O", "O"]]
        assert [answer.origin for answer in logged(project)] == ["typed", "accepted", "accepted"]

    @pytest.mark.parametrize("accept", [False, True])
    def test_the_archive_names_members_and_an_idle_one_says_nothing(self, project, export, accept):
        path = project.path.parent / "export.zip"
        with ZipFile(path, "w") as archive:
            archive.write(export([("Rail", "ORG")]), "eve.jsonl")
            archive.write(export([]), "idle.jsonl")
        assert seqal.read_batch(project, path, accept_suggestions=accept).new == 1
        assert [(one.annotator, one.cells[4]) for one in logged(project)] == [("eve", "B-ORG")]


@only(LabelStudio, Prodigy, Doccano)
def test_line_breaks_do_not_reach_the_tool(new_project, tool, tmp_path):
    pool = seqal.formats.corpus_of_texts(["  Ana's cafe\u0301,\r\nin Rome."])
    project = ask(new_project("raw", pool, labels=["LOC"]), [Asked(0, 4, 6, ["?", "?"], "label")])
    seqal.write_batch(project, tmp_path / "b", None, format=tool.format)
    (task,) = tool.tasks(tmp_path / "b")
    assert tool.data(task)["asked"] == "Ana's cafe\u0301, [[in Rome]]."
    seqal.read_batch(project, tool.save(tmp_path / "b", [tool.exported(task, [("Rome", "LOC")])]))
    assert tags(project) == [["?", "?", "?", "?", "O", "B-LOC", "?"]]


@pytest.mark.parametrize(
    "text", ["answer\tO", '[{"data": {"text": "Bo"}}]', '{"text": "Bo", "label": []}']
)
def test_another_export_is_not_a_batch(cli, project, text):
    Path("other.json").write_text(text)
    assert "seqal add --labelled" in cli("answer", project.path, "other.json", code=1).err
