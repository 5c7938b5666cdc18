import json

import pytest
import typer
from typer.testing import CliRunner

from seqal.annotators.crowd import aggregate_file
from seqal.cli.crowd import aggregate
from seqal.errors import InputError, SeqalError
from seqal.formats.crowd import read_crowd

ROWS = "Ana B-PER B-PER O\nRuiz I-PER I-PER ?\nleft ? ? ?\n\nRome ? I-LOC S-LOC\n"
ANSWERS = [
    (0, 0, ["B-PER", "I-PER", "?"]),
    (1, 0, ["B-PER", "I-PER", "?"]),
    (1, 1, ["B-LOC"]),
    (2, 0, ["O", "?", "?"]),
    (2, 1, ["B-LOC"]),
]
NUMBERED, NAMED = ("worker 1", "worker 2", "worker 3"), ("Ann", "Bo", "Cy")


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "crowd.txt").write_bytes(text.encode())
        return tmp_path / "crowd.txt"

    return save


def run(*arguments):
    app = typer.Typer()
    app.command()(aggregate)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("header", ["", "word Ann Bo Cy\n", "Item Ann Bo Cy\n"])
def test_layouts_read_alike(saved, separator, line_end, header):
    file = read_crowd(saved((header + ROWS).replace(" ", separator).replace("\n", line_end)))
    names = NAMED if header else NUMBERED
    assert list(file.corpus) == [["Ana", "Ruiz", "left"], ["Rome"]]
    assert file.workers == names
    assert file.answers == [(names[worker], *rest) for worker, *rest in ANSWERS]


def test_joined_files_keep_their_documents(saved):
    file = read_crowd(saved(f"word Ann Bo Cy\n-DOCSTART- O O O\n\n{ROWS}" * 2))
    assert file.corpus.document_bounds.tolist() == [0, 2, 4]
    assert (file.workers, len(file.answers)) == (NAMED, 10)


def test_a_sheet_may_number_its_sentences_and_leave_cells_empty(saved, caplog):
    file = read_crowd(saved("sentence,word,ann,bo\n1,Ana,B-PER,\n1,left,O,O\n2,Rome,,B-LOC\n"))
    assert file.answers == [("ann", 0, ["B-PER", "O"]), ("bo", 0, ["?", "O"]), ("bo", 1, ["B-LOC"])]
    assert "empty cells are read as no answer (2)" in caplog.text


def test_the_header_may_put_the_words_after_a_worker(saved):
    file = read_crowd(saved("Ann,Word,Bo\nB-PER,Ana,O\nO,left,O\n"))
    assert file.answers == [("Ann", 0, ["B-PER", "O"]), ("Bo", 0, ["O", "O"])]


@pytest.mark.parametrize("header", ["", "word a b c\n"])
def test_plain_tags(saved, header):
    found = aggregate_file(saved(f"{header}Oh INTJ X INTJ\ndogs NOUN NOUN VERB\n"), "majority")
    assert found.to_tagged().tags == ("INTJ", "NOUN")
    assert [(one.accuracy, one.f1) for one in found.reliability[:2]] == [(1, None), (0.5, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word a b c\n" + ROWS.replace("S-LOC", "LOC"), r":6: 'LOC' is not a span tag"),
        (ROWS.replace("I-PER ?", "I-PER"), r":2: .* has 3 columns, not 4; fill in"),
        ("word a b a\n" + ROWS, r":1: two columns are named 'a'"),
        ("B-PER B-PER\nO O\n", r":1: 'B-PER' starts a column of tags, and there are no words"),
        ("Ana ? ?\n", r":1: the file has no answers"),
        ("Ana\nleft\n", r":1: the file has no answers"),
        ("", r":1: the file has no words"),
    ],
)
def test_faults_have_their_line(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_crowd(saved(text))


def test_the_command_writes_the_aggregate_and_prints_the_table(saved, tmp_path):
    out = tmp_path / "out.conll"
    command = saved("word Ann Bo Cy\n" + ROWS), "--out", out, "--method", "majority"
    table = [line.split() for line in run(*command).stdout.splitlines()]
    assert out.read_text() == "Ana\tB-PER\nRuiz\tI-PER\nleft\t?\n\nRome\tB-LOC\n\n"
    assert table[3] == ["Cy", "2", "2", "50.0", "100.0", "50.0", "66.7"]
    with pytest.raises(SeqalError, match="--force"):
        run(*command)
    report = json.loads(run(*command, "--force", "--json").stdout)
    assert (report["words"], report["annotators"][2]["recall"]) == (3, 0.5)


def test_the_default_method_recovers_what_a_lazy_worker_missed(saved, tiny):
    careful, lazy = "Ana B-PER ?\nleft O ?\n\n", "Ana ? O\nleft ? O\n\n"
    rare = "to O ?\nRome B-LOC ?\n\n"
    path = saved((careful * 6 + lazy) * 6 + rare)
    found = aggregate_file(path, settings=tiny | {"training.steps": 20})
    assert found.to_tagged().sentence_tags() == [["B-PER", "O"]] * 42 + [["O", "B-LOC"]]
    assert [one.recall for one in found.reliability] == [1, 0]
