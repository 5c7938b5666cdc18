import json
import subprocess
import sys
from pathlib import Path

import pytest

import seqal


@pytest.fixture
def pool(small, tmp_path):
    seqal.write(small, tmp_path / "pool.conll")
    return "pool.conll"


@pytest.fixture
def gold(separate, tmp_path):
    seqal.write(separate, tmp_path / "gold.conll")
    return "gold.conll"


def test_a_whole_project(cli, pool, gold, tiny_options, oracle, small):
    cli("init", "p", "--pool", pool, "--test", gold, *tiny_options)
    cli("encode", "p")
    for _ in range(2):
        cli("query", "p", "--budget", "10min", "--out", "b.jsonl")
        records = map(json.loads, Path("b.jsonl").read_text("utf-8").splitlines())
        answered = [one | {"tags": oracle.answer(seqal.Question(**one))} for one in records]
        Path("b.jsonl").write_text("\n".join(map(json.dumps, answered)))
        assert f"Saved {len(answered)} new answers." in cli("answer", "p", "b.jsonl").out
    status = json.loads(cli("status", "p", "--json").out)
    assert (status["sentences"], status["words"]) == (200, len(small.tags))

    cli("export", "p", "--out", "answers.conll")
    assert sum(tag != "?" for tag in seqal.read("answers.conll").tags) == status["words_labelled"]
    cli("train", "p", "--out", "model")
    scores = json.loads(cli("evaluate", "model", gold, "--json").out)
    assert 0.3 < scores["f1"] < 1
    assert f"{100 * scores['f1']:.1f}" in cli("evaluate", "p").out
    assert f"{100 * scores['f1']:.1f} (90% interval" in cli("status", "p").out
    cli("tag", "model", pool, "--out", "tagged.conll")
    assert seqal.read("tagged.conll").sentence_tags() == seqal.load("model").tag(small)
    assert f"Took back {len(answered)} answers." in cli("undo", "p").out
    cli("query", "p", "--recall", "--out", "again.conll")
    assert Path("again.conll").read_text("utf-8").count("# id =") > len(answered) / 2
    assert "Released" in cli("release", "p").out
    assert json.loads(cli("status", "p", "--json").out)["questions_waiting"] == 0


def test_several_pool_files_plain_text_and_labels(cli, pool, tiny_options):
    Path("a.txt").write_text("Ana went to Rome, then home.\n")
    Path("b.txt").write_bytes("Se fué a Málaga ayer\n".encode("cp1252"))
    cli("init", "p", "--pool", "a.txt", pool, "--labels", "PER, LOC", "--lang", "en", *tiny_options)
    assert "--encoding" in cli("add", "p", "b.txt", code=1).err
    assert "202 sentences" in cli("add", "p", "b.txt", "--encoding", "cp1252").out
    for change in ("add ORG", "add X", "rename PER WHO", "merge LOC ORG", "remove X"):
        action, *names = change.split()
        cli("labels", action, "p", *names)
    project = seqal.Project.open("p")
    assert project.tagset.labels == ("WHO", "ORG")
    assert project.pool.sentence(0)[3:5] == ["Rome", ","]


@pytest.mark.parametrize(
    "command",
    [
        "export project --out work",
        "train project --out work",
        "convert pool.conll work",
        "tag model pool.conll --out work",
        "init work --pool pool.conll",
    ],
)
def test_nothing_is_overwritten_unasked(cli, project, pool, command):
    Path("work").write_text("mine")
    assert "work" in cli(*command.split(), code=1).err
    assert Path("work").read_text() == "mine"


def test_force_replaces(cli, pool, small):
    Path("out.txt").write_text("old")
    cli("convert", pool, "out.txt", "--to", "bioes", "--force")
    assert "S-PER" in Path("out.txt").read_text("utf-8")
    assert seqal.read("out.txt").tags == small.tags


def test_a_malformed_file_gives_a_line_for_each_fault(cli):
    Path("bad.conll").write_text("Ana B-PER\nwon O\n\n" * 20 + "Bo PER\nlost O\nRome B_LOC\n")
    lines = cli("init", "p", "--pool", "bad.conll", code=1).err.splitlines()
    assert [line.split(": ")[0] for line in lines] == ["bad.conll:61", "bad.conll:63"]
    assert not Path("p").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("status nowhere", "not a project"),
        ("init p --pool pool.conll --set sede=1", "did you mean 'seed'"),
        ("query project --budget 5 --out b.jsonl", "not a budget"),
        ("query project --budget 5q --out b.docx", ".jsonl, .conll"),
        ("answer project missing.jsonl", "no such file"),
        ("train project --out m", "no labelled answers"),
        ("tag nowhere pool.conll --out t.conll", "not a model"),
        ("evaluate project", "no test set"),
    ],
)
def test_mistakes_get_one_line(cli, project, pool, command, message):
    (line,) = cli(*command.split(), code=1).err.splitlines()
    assert message in line


def test_simulate_and_train_on_a_file(cli, pool, gold, tiny_options):
    options = ("--test", gold, "--strategy", "mnlp", "--budget", "50w,3%", "--seeds", 1)
    assert "3%" in cli("simulate", pool, *options, "--out", "s", *tiny_options).out
    cli("train", pool, "--out", "m", *tiny_options)
    scores = json.loads(cli("evaluate", "m", gold, "--json").out)
    assert scores["f1"] == json.loads(Path("s/results.json").read_text())["full"]["f1"]


def test_list(cli):
    names = {line.split()[0] for line in cli("list").out.splitlines()}
    assert {"auto", "mnlp", "random", "default", "multilingual", "conll", "ontonotes"} <= names


@pytest.mark.parametrize("command", ["--help", "list", "status project", "answer project b.jsonl"])
def test_light_commands_load_neither_torch_nor_spacy(project, tmp_path, command):
    (tmp_path / "b.jsonl").touch()
    arguments = [sys.executable, "-X", "importtime", "-m", "seqal", *command.split()]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "spacy", "transformers", "numba"}


@pytest.mark.parametrize("command", [["adapt"], ["train"], ["tag", "model"]])
def test_an_unwritable_place_is_refused_before_the_work(cli, tmp_path, command):
    (tmp_path / "file").write_text("Some words.")
    error = cli(*command, "file", "--out", "file/out", code=1).err
    assert "cannot write" in error and "is a file" in error


@pytest.mark.parametrize("command", [["convert", "in"], ["tag", "model", "in", "--out"]])
def test_a_bad_output_format_names_its_own_option(cli, command):
    assert "set --to to one of" in cli(*command, "out.odd", code=1).err
    assert "there is no --to 'odd'" in cli(*command, "out", "--to", "odd", code=1).err
