"""A control character is refused in a new label, and is spelt out wherever else it is shown."""

import io
import json
import os
import sys

import pytest

import seqal
from seqal import reports
from seqal.cli.terminal import escaped_output
from seqal.errors import InputError

BAD, SHOWN = "A\x1b[2JB", r"A\u001b[2JB"


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.mark.parametrize("label", [BAD, "A\x00", "A\x7f", "A\x9b", "A\u202e", "A\ud800", "A\uffff"])
def test_a_new_label_is_refused_by_every_route(label, project, new_project, tmp_path):
    (path := tmp_path / "in.jsonl").write_text(
        json.dumps({"text": "Ana", "label": [[0, 3, label]]})
    )
    before = project.tagset
    for route in (
        lambda: project.add_label(label),
        lambda: project.rename_label("PER", label),
        lambda: new_project("other", labels=[label]),
        lambda: seqal.read(path),
        lambda: seqal.train(seqal.TaggedCorpus.from_sentences([["Ana"]], [[f"B-{label}"]])),
    ):
        with pytest.raises(InputError, match=r"control character; use a name|half a character"):
            route()
    assert project.tagset == before
    assert not (tmp_path / "other").exists()


def test_joiners_and_other_scripts_are_allowed(project):
    project.add_label("نام\u200cها")
    assert "نام\u200cها" in project.tagset.labels


def test_a_project_that_has_such_a_label_opens_and_renames_it(new_project, cli, monkeypatch):
    text = seqal.TaggedCorpus.from_sentences([["Ana"], ["Bo"]], [[f"B-{BAD}"], ["?"]])
    with monkeypatch.context() as unchecked:
        unchecked.setattr("seqal.labels.require_printable", lambda _: None)
        folder = new_project(pool=text, labelled=text).path
    assert SHOWN in cli("status", folder).out
    assert cli("export", folder, "--out", "-").out == f"Ana\tB-{BAD}\n\n"
    for name in ("batch.xlsx", "batch.json"):
        asking = ["query", folder, "--budget", "1q", "--strategy", "random", "--out", name]
        assert f"'{SHOWN}' has a control character; give it another" in cli(*asking, code=1).err
        assert list(folder.parent.iterdir()) == [folder]
    cli("labels", "rename", folder, SHOWN, "PER")
    assert cli("export", folder, "--out", "-").out == "Ana\tB-PER\n\n"


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such file name")
def test_file_names_in_results_notes_and_errors(cli, tmp_path):
    (tmp_path / f"{BAD}.conll").write_text("Ana\tB\nleft\tO\n")
    done = cli("convert", f"{BAD}.conll", f"{BAD}.csv")
    assert done.out == f"Wrote {SHOWN}.csv.\n"
    assert done.err.startswith(f"{SHOWN}.conll: the tags name no label")
    assert cli("status", BAD, code=1).err.startswith(f"{SHOWN} is not a project")
    assert "\x1b" not in cli("status", "a", BAD, code=2).err


def test_workers_names_in_a_table_and_in_json(cli, tmp_path):
    (tmp_path / "in.tsv").write_text(f"word\t{BAD}\tC\x9b\nAna\tB-PER\tB-PER\nleft\tO\tO\n")
    command = ["aggregate", "in.tsv", "--method", "majority", "--out", "out.conll", "--force"]
    assert SHOWN in cli(*command).out
    found = json.loads(cli(*command, "--json").out)["annotators"]
    assert {one["annotator"] for one in found} == {BAD, "C\x9b"}


def test_text_is_escaped_for_a_terminal_and_not_for_a_pipe(cli, tmp_path, monkeypatch):
    (tmp_path / "in.conll").write_text(f"{BAD}\tO\n", "utf-8")
    assert cli("convert", "in.conll", "-").out == f"{BAD}\tO\n\n"
    monkeypatch.setattr(sys, "stdout", Terminal(screen := io.BytesIO()))
    cli("convert", "in.conll", "-")
    assert screen.getvalue().decode() == f"{SHOWN}\tO\n\n"


def test_progress_bars_still_draw(monkeypatch):
    from tqdm import tqdm

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal(screen := io.BytesIO(), "utf-8"))
    with escaped_output():
        with seqal.show_progress(), seqal.progress.task("Working", 1) as advance:
            advance(1)
        list(tqdm(range(2), position=1))
    assert b"\x1b[?25l" in screen.getvalue() and b"\x1b[A" in screen.getvalue()
    assert rb"\u00" not in screen.getvalue()


def test_a_report():
    page = reports.page(f"{BAD}\udcff", reports.table("Labels", [["<b>"]])).encode()
    assert rf"<h1>{SHOWN}\udcff</h1>".encode() in page and b"<th>&lt;b&gt;</th>" in page
