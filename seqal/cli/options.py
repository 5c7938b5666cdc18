"""Arguments and options that several commands share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from seqal.errors import counted as counted

ProjectFolder = Annotated[Path, Argument(metavar="DIR", help="The project's folder.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")]
OutFile = Annotated[Path, Option("--out", metavar="FILE", help="The file to write.")]
Force = Annotated[bool, Option("--force", help="Replace what is already there.")]
ForceImport = Annotated[
    bool, Option("--force", help="Take the file's tags even where they were since corrected.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Annotator = Annotated[str | None, Option(metavar="NAME", help="Who answers.")]
Labelers = Annotated[
    list[str] | None,
    Option("--labeler", metavar="SPEC[@PRICE]", help="A machine to share the work. Repeatable."),
]
Labelled = Annotated[Path | None, Option(metavar="FILE", help="A file whose tags are answers.")]
Dev = Annotated[
    Path | None, Option(metavar="FILE", help="A tagged file by which training keeps its best.")
]
WarmStart = Annotated[
    str | None, Option(metavar="MODEL", help="A seqal model or Hugging Face tagger to start from.")
]
LabelMap = Annotated[
    str, Option(metavar="A=B,...", help="What that model's labels are called here; O drops one.")
]

Preset = Annotated[str, Option("--config", metavar="NAME|FILE", help="A preset or a TOML file.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Ray cluster: HOST:PORT, or auto.")
]

OutFormat = Annotated[str | None, Option("--format", metavar="NAME", help="The output's format.")]
ToFormat = Annotated[str | None, Option("--to", metavar="NAME", help="The output's format.")]
Encoding = Annotated[str, Option(metavar="NAME", help="The input's encoding.")]


def parse_settings(settings: list[str] | None) -> dict[str, Any]:
    from seqal.config import parse_setting

    return dict(map(parse_setting, settings or ()))


def parse_label_map(text: str) -> dict[str, str]:
    pairs = [[name.strip() for name in pair.split("=")] for pair in comma_separated(text)]
    if any(len(pair) != 2 for pair in pairs):
        raise BadParameter("write --label-map as pairs, as in PER=PERSON,MISC=O")
    return dict(pairs)


def describe_label_map(names: Mapping[str, str], labels: Sequence[str]) -> str:
    """What a warm start's labels became, and which of the project's `labels` it lacks."""
    line = f"Warm start: {', '.join(f'{theirs} -> {ours}' for theirs, ours in names.items())}."
    new = [label for label in labels if label not in names.values()]
    return f"{line} New labels: {', '.join(new)}." if new else line


def comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table, with the first column to the left and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    )
