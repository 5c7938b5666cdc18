"""The docs' examples run, and the command reference is current.

To write the reference again: python tests/test_docs.py
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer.main

from seqal.cli import app
from seqal.files import shipped

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "docs" / "commands.md"


def reference():
    def sections(command, name, parent=None):
        context = command.context_class(command, parent, name, terminal_width=100)
        if hasattr(command, "commands"):
            for child_name, child in command.commands.items():
                yield from sections(child, child_name, context)
        else:
            text = re.sub(r"\n +(-h, )?--help .*", "", command.get_help(context))
            text = re.sub(r" +\n", "\n", text).removesuffix("\n\nOptions:")
            yield f"## {context.command_path}\n\n```text\n{text}\n```\n"

    intro = "# Commands\n\nThis is what `--help` prints for each command.\n"
    return "\n".join([intro, *sections(typer.main.get_command(app), "seqal")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def my_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(shipped("data") / "train.conll", "my.conll")


def test_the_reference_is_current():
    assert REFERENCE.read_text("utf-8") == reference()


def test_the_readme_round_with_the_default_model(cli, my_file):
    (commands,) = (block for block in blocks("README.md", "sh") if "seqal init" in block)
    for line in commands.splitlines():
        if line.startswith("seqal "):
            cli(*shlex.split(line)[1:])
        elif "editor" in line:
            batch = Path("batch.conll").read_text("utf-8")
            batch = re.sub(r"(?m)^([A-Z].*)\t_$", r"\1\tB-PER", batch).replace("\t_", "\tO")
            Path("batch.conll").write_text(batch, "utf-8")
    assert "B-PER" in Path("tagged.conll").read_text("utf-8")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples(page, my_file, oracle, capsys):
    def label(question):
        tags = oracle.answer(question)
        return [tag if tag[2:] in ("", "PER", "ORG", "LOC") else "O" for tag in tags]

    for block in blocks(page, "python"):
        exec(block, {"label": label})
    # One round with no model is enough for "joined Norte Rail", if not yet for a lone first name.
    assert ", 'O', 'B-ORG', 'I-ORG']]" in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *(ROOT / "docs").glob("*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
