import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import seqal
from seqal.errors import ProjectError

ANSWER_EACH = """
import sys, seqal
project = seqal.Project.open(sys.argv[1])
for question in project.recall():
    project.answer(question, ["O"] * len(question.tokens), sys.argv[2])
    print(question.id, flush=True)
"""

ASK_AND_ANSWER = """
import sys, seqal
project = seqal.Project.open(sys.argv[1])
for _ in range(25):
    for question in project.ask("2q", "random"):
        project.answer(question, ["O"] * len(question.tokens))
        print(question.sentence)
"""

ANSWER_ON_A_FULL_DISK = """
import resource, signal, sys
from seqal.cli import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
main(sys.argv[1:])
"""


def start(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_kill_loses_no_acknowledged_answer(project):
    project.ask("200q", "random")
    acknowledged = []
    for patience in (1, 3, 5, 8):
        with start(ANSWER_EACH, project.path, "worker") as worker:
            acknowledged += [worker.stdout.readline().strip() for _ in range(patience)]
            worker.kill()
            acknowledged += worker.stdout.read().split()
        reopened = seqal.Project.open(project.path)
        assert all(reopened.question(name).tags for name in acknowledged)


def test_two_processes_share_out_the_questions(project):
    workers = [start(ASK_AND_ANSWER, project.path) for _ in range(2)]
    outputs = [worker.communicate() for worker in workers]
    sentences = [sentence for out, _ in outputs for sentence in out.split()]
    assert len(set(sentences)) == 100, outputs
    assert project.status().questions_answered == 100


def test_threads_lose_nothing(project):
    questions = project.ask("20q", "random")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda one: project.answer(one, ["O"] * len(one.tokens)), questions))
    assert seqal.Project.open(project.path).status().questions_answered == 20


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("command", ["answer", "export"])
def test_a_full_disk_gives_one_line_and_changes_nothing(project, tmp_path, command):
    batch = tmp_path / "batch.conll"
    seqal.write_batch(project, batch, "50q", "random")
    batch.write_text(batch.read_text("utf-8").replace("\t_", "\tO"), "utf-8")
    before = project.status(), sorted(tmp_path.iterdir())
    arguments = [batch] if command == "answer" else ["--all", "--out", tmp_path / "out.conll"]
    worker = start(ANSWER_ON_A_FULL_DISK, command, project.path, *arguments)
    (line,) = worker.communicate()[1].splitlines()
    assert worker.returncode == 1
    assert "disk" in line
    assert (project.status(), sorted(tmp_path.iterdir())) == before


def test_the_log_is_append_only(project):
    connection = sqlite3.connect(project.path / "project.sqlite")
    with closing(connection), pytest.raises(sqlite3.IntegrityError, match="append-only"):
        connection.execute("DELETE FROM log")


@pytest.mark.parametrize(("version", "remedy"), [(0, "restore"), (1, "restore"), (4, "upgrade")])
def test_another_format_version_is_refused(project, version, remedy):
    with closing(sqlite3.connect(project.path / "project.sqlite")) as connection:
        connection.execute(f"PRAGMA user_version = {version}")
    with pytest.raises(ProjectError, match=f"format version {version}, .*{remedy}"):
        seqal.Project.open(project.path)


def test_a_damaged_file_is_named(project):
    (project.path / "project.sqlite").write_bytes(b"not a database, whatever its name says" * 9)
    with pytest.raises(ProjectError, match=r"project\.sqlite.*damaged"):
        seqal.Project.open(project.path)
