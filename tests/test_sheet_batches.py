import csv

import pytest
from openpyxl import Workbook, load_workbook

import seqal
from seqal.errors import ConfigError, InputError, ProjectError
from seqal.formats.batches import archive, workbook
from seqal.store.events import Asked

POOL = [
    ["=1+1", "007", "SEPT2", "#N/A", "a\x07b", 'x,";y'],
    ["😀", "Ana", "joined", "Norte", "Rail"],
]
PLAN = [Asked(0, 0, 3, ["O", "O", "O"], "label"), Asked(1, 3, 4, ["B-LOC"], "label")]
ANSWERS = {"=1+1": "O", "007": "B-PER", "SEPT2": "O", "Norte": "B-ORG", "Rail": "I-ORG"}
ANSWERED = [["O", "B-PER", "O", "?", "?", "?"], ["?", "?", "?", "B-ORG", "I-ORG"]]
ID, WORD, SUGGESTION, ANSWER, ACCEPT = 0, 2, 5, 6, 7


@pytest.fixture
def project(new_project):
    labels = ["PER", "ORG", "LOC", *(f"A_LONG_LABEL_{number}" for number in range(100))]
    project = new_project(pool=POOL, labels=labels)
    project._reserve(lambda *_: (PLAN, None, None), "9q", "fixed", None)
    return project


@pytest.fixture
def batch(project, tmp_path):
    seqal.write_batch(project, tmp_path / "batch.xlsx", None)
    return tmp_path / "batch.xlsx"


@pytest.fixture
def rows(batch):
    return [list(row) for row in load_workbook(batch).active.values]


@pytest.fixture
def answered(rows):
    for row in rows[1:]:
        row[ANSWER] = ANSWERS.get(row[WORD])
    return rows


def save(path, rows, separator=","):
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
        return path
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row if cell.data_type in "fe"):
        cell.data_type = "s"
    book.save(path)
    return path


def tags(project):
    return project.export(whole_pool=True).sentence_tags()


def test_words_are_text_and_have_context(batch, rows):
    words = load_workbook(batch).active["C"][1:5]
    assert [(one.value, one.data_type, one.number_format) for one in words] == [
        (word, "s", "@") for word in POOL[0][:4]
    ]
    assert rows[-2][:7] == ["q2-w4", "😀 Ana joined", "Norte", "Rail", "yes", "B-LOC", None]


def test_the_drop_down_has_every_tag(project, batch):
    book = load_workbook(batch)
    rule = book.active.data_validations.dataValidation[0]
    sheet, cells = rule.formula1.split("!")
    assert [row[0].value for row in book[sheet][cells]] == ["?", *project.tagset.tags]
    assert str(rule.sqref) == "G2:G12"


def test_untouched_suggestions_are_never_answers(project, batch):
    assert seqal.read_batch(project, batch, accept_suggestions=True).unanswered == 2


def test_an_accepted_or_changed_suggestion_answers_its_row(project, batch, rows):
    rows[1][ACCEPT], rows[2][SUGGESTION] = "Yes", "B-PER"
    seqal.read_batch(project, save(batch, rows))
    assert tags(project) == [["O", "B-PER", "?", "?", "?", "?"], ["?"] * 5]


RESAVES = {
    "sorted with its header": lambda rows: sorted(rows, key=lambda row: row[WORD]),
    "rows deleted": lambda rows: [row for row in rows if row[ANSWER]],
    "a title": lambda rows: [["Monday's answer", "draft"], [], *rows],
    "upper case": lambda rows: [[str(cell or "").upper() for cell in row] for row in rows],
    "columns moved": lambda rows: [["note", *row[::-1]] for row in rows],
    "words converted": lambda rows: [
        [7 if cell == "007" else cell for cell in row] for row in rows
    ],
}


@pytest.mark.parametrize("resave", RESAVES)
@pytest.mark.parametrize(("name", "separator"), [("b.xlsx", ""), ("b.csv", ","), ("b.csv", ";")])
def test_as_people_save_it(project, answered, tmp_path, resave, name, separator):
    path = save(tmp_path / name, RESAVES[resave](answered), separator)
    assert seqal.read_batch(project, path).new == 2
    assert tags(project) == ANSWERED
    assert seqal.read_batch(project, path).unchanged == 2


@pytest.mark.parametrize(
    ("column", "value", "clue"),
    [
        (ID, None, "put back the row's id"),
        (ID, "q2-w9", "no row 'q2-w9'"),
        (WORD, "Rail", "where q2-w4 has 'Norte'.*sort whole rows"),
        (ANSWER, "B-ORGS", "did you mean 'ORG'"),
        (ACCEPT, "maybe", "write yes"),
    ],
)
def test_a_fault_names_its_row_and_imports_nothing(project, batch, answered, column, value, clue):
    answered[-2][column] = value
    with pytest.raises(InputError, match=f"sheet Sheet, row 11: .*{clue}"):
        seqal.read_batch(project, save(batch, answered))
    assert project.status().words_labelled == 0


def test_work_that_has_no_place_is_refused(project, batch, answered):
    copy = [*answered[1][:ANSWER], "B-LOC"]
    for rows, clue in (([*answered, copy], "answered otherwise"), (answered[1:], "the header")):
        with pytest.raises(InputError, match=clue):
            seqal.read_batch(project, save(batch, rows))


def test_only_imported_work_is_replaced(project, batch, answered):
    save(batch, answered[:2])
    with pytest.raises(ProjectError, match="not yet imported"):
        seqal.write_batch(project, batch, None)
    seqal.read_batch(project, batch)
    for _ in range(2):
        seqal.write_batch(project, batch, None)
    assert load_workbook(batch).active["G2"].value == "O"


def test_files_that_cannot_be_read_or_written(project, batch, monkeypatch):
    whole = batch.read_bytes()
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    for data, clue in ((whole[:900], "damaged"), (b"\xd0\xcf\x11\xe0", ".xlsx"), (whole, "limit")):
        batch.write_bytes(data)
        with pytest.raises(InputError, match=clue):
            seqal.read_batch(project, batch)
    monkeypatch.setattr(workbook, "MAX_ROWS", 5)
    with pytest.raises(ConfigError, match="smaller --budget"):
        seqal.write_batch(project, batch.with_stem("other"), None)
