"""Files as the annotation tools write them."""

import json

import pytest

from seqal.corpus import Metadata
from seqal.errors import InputError
from seqal.formats import read, write
from seqal.tagged import TaggedCorpus

TEXT = "Ana left Rome"
ANA = {"start": 0, "end": 3, "label": "PER"}
TOKENS = [{"start": 0, "end": 3}, {"start": 4, "end": 8}, {"start": 9, "end": 13}]
TWO = TaggedCorpus.from_sentences(
    [["Ana", "left"], ["😀", "Rome"]], [["B-PER", "O"], ["O", "B-LOC"]]
)


def lines(*records):
    return "".join(json.dumps({"text": TEXT} | record) + "\n" for record in records)


def tags(tagged):
    return [" ".join(row) for row in tagged.sentence_tags()]


@pytest.mark.parametrize(
    "record",
    [
        {"label": [[0, 3, "PER"]]},
        {"labels": [[0, 3, "PER"]]},
        {"entities": [{"id": 1, "start_offset": 0, "end_offset": 3, "label": "PER"}]},
    ],
)
def test_doccano(load, caplog, record):
    (key,) = record
    text = lines({key: []}, record | {"id": 4, "page": 2, "relations": [{"type": "in"}]}, {})
    tagged = load(text, "f.jsonl")
    assert tags(tagged) == ["? ? ?", "B-PER O O", "? ? ?"]
    assert tagged.corpus.metadata[1] == Metadata(4, {"page": 2})
    assert "--complete" in caplog.text
    assert "relations (1)" in caplog.text
    assert tags(load(text, "f.jsonl", complete=True)) == ["O O O", "B-PER O O", "? ? ?"]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ({"tokens": TOKENS, "spans": [ANA], "answer": "accept"}, "B-PER O O"),
        ({"tokens": TOKENS, "_view_id": "ner_manual", "answer": "accept"}, "O O O"),
        ({"tokens": TOKENS, "_view_id": "ner_manual", "spans": [ANA], "answer": "reject"}, "? ? ?"),
        ({"tokens": TOKENS, "_view_id": "ner", "spans": [ANA], "answer": "accept"}, "B-PER ? ?"),
        ({"spans": [ANA], "answer": "accept"}, "B-PER ? ?"),
        ({"spans": [ANA], "answer": "ignore"}, "? ? ?"),
        ({"spans": [ANA | {"answer": "reject"}], "answer": "accept"}, "? ? ?"),
        ({"spans": [ANA | {"answer": "accept"}], "answer": "reject"}, "B-PER ? ?"),
        ({"spans": [ANA], "_task_hash": 1}, "? ? ?"),
        ({"spans": [ANA]}, "B-PER O O"),
    ],
)
def test_prodigy(load, task, expected):
    assert tags(load(lines(task), "f.jsonl")) == [expected]


def test_prodigy_is_given_its_tokens(tmp_path):
    write(TWO, tmp_path / "f.jsonl", format="prodigy")
    task = json.loads((tmp_path / "f.jsonl").read_text("utf-8").splitlines()[1])
    assert task["tokens"][1] == {"text": "Rome", "start": 2, "end": 6, "id": 1, "ws": False}
    assert task["spans"] == [
        {"start": 2, "end": 6, "token_start": 1, "token_end": 1, "label": "LOC"}
    ]


def region(start, end, label):
    value = {"start": start, "end": end, "text": TEXT[start:end], "labels": [label]}
    return {"type": "labels", "value": value}


def test_label_studio(load, caplog):
    ana, rome = {"result": [region(0, 3, "PER")]}, {"result": [region(9, 13, "LOC")]}
    kinds = [
        {"annotations": [{"result": [region(0, 3, "PER"), {"type": "relation"}]}]},
        {"annotations": [{"result": []}]},
        {"annotations": [{"result": [], "was_cancelled": True}]},
        {"annotations": [], "predictions": [ana]},
        {"annotations": [ana, rome]},
        {"annotations": [ana | {"ground_truth": True}, rome]},
    ]
    tasks = [{"id": 9, "data": {"body": TEXT, "ref": "a"}} | kind for kind in kinds]
    tagged = load(json.dumps(tasks, indent=1), "f.json")
    assert tags(tagged) == ["B-PER O O", "O O O", "? ? ?", "? ? ?", "O O B-LOC", "B-PER O O"]
    assert tagged.corpus.metadata[0] == Metadata(9, {"ref": "a"})
    for shown in ("'relation' (1)", "predictions (1)", "or latest (2)"):
        assert shown in caplog.text


def test_label_studio_flat(load):
    task = {"text": TEXT, "id": 1, "annotation_id": 5, "ner": [region(0, 3, "PER")["value"]]}
    assert tags(load(json.dumps([task, {"text": TEXT}]), "f.json")) == ["B-PER O O", "? ? ?"]


def test_label_studio_faults_have_their_place(refusal):
    task = {"data": {"text": " " + TEXT}, "annotations": [{"result": [region(0, 3, "PER")]}]}
    text = json.dumps([{"data": {"text": TEXT}}, task], indent=1)
    assert refusal(text, "f.json")[0].startswith("f.json, item 2: the span 0 to 3 is ' An', not")
    assert refusal(text[:20], "f.json")[0].startswith("f.json:4: the JSON breaks")


@pytest.fixture
def pair(tmp_path):
    def pair(annotations, text="Ana left\nNew\nYork", name="a"):
        (tmp_path / f"{name}.txt").write_bytes(text.encode())
        (tmp_path / f"{name}.ann").write_bytes(annotations.encode())
        return tmp_path / f"{name}.ann"

    return pair


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", [".ann", ".txt"])
def test_brat(pair, caplog, newline, suffix):
    annotations = "T1\tPER 0 3\tAna\nT2\tLOC 9 12;13 17\tNew York\nR1\tIn Arg1:T1 Arg2:T2\n"
    annotations += "A1\tSure T1\n#1\tAnnotatorNotes T1\tWho?\n"
    path = pair(annotations.replace("\n", newline), "Ana left\nNew\nYork".replace("\n", newline))
    tagged = read(path.with_suffix(suffix))
    assert tags(tagged) == ["B-PER O", "B-LOC I-LOC"]
    assert "relations (1), attributes (1), notes (1)" in caplog.text


def test_a_brat_folder(pair, tmp_path):
    pair("", name="b")
    pair("T1\tX 0 3;9 12\tAna New\n")
    tagged = read(tmp_path)
    assert tags(tagged) == ["? O", "?", "O", "? ?", "?", "?"]
    assert [about.id for about in tagged.corpus.metadata] == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "shown"),
    [("T2\tX 9 99\tNew", "runs past"), ("T2\tX 4 8\tright", "not 'right'"), ("T2\tX 4", "not an")],
)
def test_a_bad_brat_line(pair, line, shown):
    with pytest.raises(InputError, match=rf"a\.ann:2: .*{shown}"):
        read(pair(f"T1\tPER 0 3\tAna\n{line}\n"))


def test_one_brat_pair_joins_the_documents(tmp_path, caplog):
    write(TWO, tmp_path / "a.ann")
    assert {file.name: file.read_text("utf-8") for file in tmp_path.iterdir()} == {
        "a.txt": "Ana left\n😀 Rome",
        "a.ann": "T1\tPER 0 3\tAna\nT2\tLOC 11 15\tRome\n",
    }
    assert "joined 2 documents" in caplog.text


@pytest.mark.parametrize(("old", "out"), [("a.txt", "a.ann"), ("old.ann", "")])
def test_brat_leaves_other_files_alone(tmp_path, old, out):
    (tmp_path / old).write_text("mine")
    with pytest.raises(InputError, match=old):
        write(TWO, tmp_path / out, format="brat")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


WEBANNO = """\
#FORMAT=WebAnno TSV 3.3
#T_SP=webanno.custom.Thing|kind|value
#T_RL=webanno.custom.Link|type|BT_webanno.custom.Thing


#Text=😀 proRoman a\\_b
1-1	0-2	😀	_	_	_	_
1-2	3-11	proRoman	_	_	_	_
1-2.1	6-10	Roma	*	LOC	_	_
1-3	12-15	a\\_b	*[1]	A\\_B[1]	near	1-2

#Text=Oslos
#Text=bank
2-1	16-21	Oslos	*[1]|*[2]	A\\_B[1]|LOC[2]	_	_
2-1.1	16-20	Oslo	*[2]	LOC[2]	_	_
2-2	22-26	bank	*	*	_	_
"""


@pytest.mark.parametrize("newline", ["\n", "\t\r\n"])
def test_webanno(load, caplog, newline):
    tagged = load(WEBANNO.replace("\n", newline), "f.tsv")
    assert tagged.corpus.sources[0].text == "😀 proRoman a_b Oslos\nbank"
    assert tagged.corpus.words == ("😀", "pro", "Roma", "n", "a_b", "Oslos", "bank")
    assert tags(tagged) == ["O O B-LOC O B-A_B I-A_B ?"]
    assert "part of a word of an entity (1, such as LOC 'Oslo'" in caplog.text
    assert "Link type" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("3-11\tproRoman", "3-11\tother", "f.tsv:8: 'other' is not the next word"),
        ("2-2\t22-26\tbank\t*\t*\t_\t_\n", "", "f.tsv:15: 'bank' follows this word"),
        ("\t*\t*\t_\t_", "\t*", "f.tsv:16: "),
        ("A\\_B[1]|LOC[2]", "A\\_B[1]|X[3]", "f.tsv:14: X 'Oslos' (15 to 20) overlaps"),
    ],
)
def test_a_bad_webanno_row(refusal, old, new, shown):
    (fault,) = refusal(WEBANNO.replace(old, new), "f.tsv")
    assert fault.startswith(shown)


def test_webanno_counts_utf16(tmp_path):
    write(TWO, tmp_path / "f.tsv", format="webanno")
    assert "2-2\t12-16\tRome\tLOC\t\n" in (tmp_path / "f.tsv").read_text("utf-8")
