"""Batch files: questions going out, and replies coming back."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqal.errors import ConfigError, Fault, InputError, quote, suggest
from seqal.files import write_text
from seqal.formats.source import read_text, split_lines
from seqal.questions import Question, Reply
from seqal.tagset import OUTSIDE, UNKNOWN, is_span_tag

BATCH_FORMATS = ("jsonl", "conll")
_EXTENSIONS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".conll": "conll",
    ".tsv": "conll",
    ".txt": "conll",
}

_BLANK = "_"
_INSTRUCTIONS = """\
# The columns are the word, a suggestion and your answer.
# Replace each _ with a tag, or with ? if you do not know. You may tag the other words too.
# To keep a question's suggestions where you leave _, write yes after "reviewed =", and import
# with --accept-suggestions.
# Tags: {tags}
"""
_FIELD = re.compile(r"#\s*(id|sentence|kind|reviewed) *[=:] *([^\t]*)", re.IGNORECASE)
_REVIEWED = dict.fromkeys(("yes", "y", "true", "x", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "", "0"), False
)


def batch_format(path: Path, format: str | None = None) -> str:
    """The format in which a batch would be written here."""
    if format is None and path.suffix.lower() not in _EXTENSIONS:
        raise ConfigError(
            f"{path}: a batch's name ends in .jsonl or .conll, or --format says which"
        )
    name = _EXTENSIONS[path.suffix.lower()] if format is None else format
    if name not in BATCH_FORMATS:
        raise ConfigError(f"{quote(name)} is not a batch format; {suggest(name, BATCH_FORMATS)}")
    return name


def write_batch(
    questions: Sequence[Question], path: Path, format: str, tags: Sequence[str]
) -> None:
    if format == "jsonl":
        text = "".join(map(json_line, questions))
    else:
        text = "\n".join([_INSTRUCTIONS.format(tags=" ".join(tags)), *map(_block, questions)])
    write_text(path, text)


def read_batch(path: Path, encoding: str = "utf-8") -> Iterator[Reply | Fault]:
    """The replies in a batch of either format. A line that cannot be read gives a fault."""
    text, file = read_text(path, encoding), str(path.resolve())
    lines = [(f"{path}:{number}", line) for number, line in enumerate(split_lines(text), 1)]
    if _INSTRUCTIONS.split("\n")[0] in text or any(_field(line) for _, line in lines):
        return _column_replies(lines, file)
    if text.lstrip().startswith("{") or _EXTENSIONS.get(path.suffix.lower()) == "jsonl":
        return _json_replies(lines, file)
    raise InputError(
        f"{path}:1: this is not a batch, as it has no '# id =' line; give the file that "
        "`seqal query` wrote, or import a tagged file with `seqal add --labelled`"
    )


def json_line(question: Question) -> str:
    names = ("id", "sentence", "tokens", "start", "end", "suggested", "tags")
    record = {name: getattr(question, name) for name in names}
    if question.tags:
        record["tags"] = [None if tag == UNKNOWN else tag for tag in question.tags]
    if question.kind != "label":
        record["kind"] = question.kind
    if question.earlier:
        record["earlier"] = question.earlier
    line = json.dumps(record, ensure_ascii=False)
    # Many programs split lines at these, and JSON would leave them as they are.
    return re.sub("[\x85\u2028\u2029]", lambda mark: json.dumps(mark[0])[1:-1], line) + "\n"


def _is_strings(value: Any, blanks: bool = False) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, str) or (blanks and item is None) for item in value
    )


_JSON_FIELDS = {
    "id": (lambda value: isinstance(value, str), 'a string such as "q12"'),
    "sentence": (lambda value: type(value) is int, "a whole number"),
    "tokens": (_is_strings, "a list of strings"),
    "suggested": (_is_strings, "a list of strings"),
    "tags": (lambda value: _is_strings(value, blanks=True), "a list with a tag for each token"),
    "reviewed": (lambda value: isinstance(value, bool), "true or false"),
}


def _json_replies(lines: list[tuple[str, str]], file: str) -> Iterator[Reply | Fault]:
    for place, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            near = quote(line[max(0, error.pos - 15) : error.pos + 15])
            yield Fault(place, f"bad JSON near {near} ({error.msg}); write one object a line")
            continue
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            yield Fault(place, f"{quote(line)} is not a JSON object; write one object a line")
            continue
        record = {key.lower(): value for key, value in record.items()}
        problems = [
            f'"{name}" is {quote(record[name])}; make it {wanted}'
            for name, (fits, wanted) in _JSON_FIELDS.items()
            if record.get(name) is not None and not fits(record[name])
        ]
        if "tags" not in record:
            problems.append('"tags" is missing; put the answer there, or null for none')
        for problem in problems:
            yield Fault(place, problem)
        if not problems:
            yield Reply(
                place,
                record["tags"],
                record.get("id"),
                record.get("sentence"),
                record.get("tokens"),
                record.get("suggested"),
                bool(record.get("reviewed")),
                file=file,
            )


def _block(question: Question) -> str:
    lines = [f"# id = {question.id}", f"# sentence = {question.sentence}"]
    if question.kind != "label":
        lines.append(f"# kind = {question.kind}")
    if question.earlier:
        said = " ".join(question.earlier[question.start : question.end])
        lines.append(f"# The earlier answer was {said}")
    lines.append("# reviewed = no")
    for index, word in enumerate(question.tokens):
        answer = question.tags[index] if question.tags else UNKNOWN
        if answer == UNKNOWN and question.start <= index < question.end:
            answer = _BLANK
        lines.append(f"{_shown(word)}\t{question.suggested[index]}\t{answer}")
    return "\n".join(lines) + "\n"


def _shown(word: str) -> str:
    """A word as it stands in a column: on one line, and never blank."""
    return " ".join(word.split()) or "\N{OPEN BOX}"


def same_word(given: str, word: str) -> bool:
    """Whether a batch still has this word, allowing for what editors and spreadsheets do to it."""

    def plain(text: str) -> str:
        return unicodedata.normalize("NFKC", _shown(text)).casefold().replace('"', "")

    return given == word or plain(given) == plain(word)


@dataclass
class _Block:
    place: str
    fields: dict[str, str] = field(default_factory=dict)
    rows: list[tuple[str, str, str, str]] = field(default_factory=list)
    broken: bool = False


def _column_replies(lines: list[tuple[str, str]], file: str) -> Iterator[Reply | Fault]:
    blocks: list[_Block] = []
    for place, line in lines:
        match = _field(line)
        cells = _cells(line)
        if match and match[1].lower() == "id":
            blocks.append(_Block(place))
        if not blocks or not cells:
            if cells and not line.startswith("#") and len(cells) == 3 and "\t" in line:
                yield Fault(place, f"{quote(line)} has no '# id =' line above it; put that back")
        elif match:
            blocks[-1].fields[match[1].lower()] = match[2].lower()
        elif _is_comment(line, cells):
            continue
        elif len(cells) in (2, 3):
            blocks[-1].rows.append((place, cells[0], cells[1], (*cells, _BLANK)[2]))
        else:
            yield Fault(place, f"{quote(line)} is not a word, a suggestion and one answer; mend it")
            blocks[-1].broken = True
    for block in blocks:
        reviewed = block.fields.get("reviewed", "")
        if reviewed not in _REVIEWED:
            yield Fault(block.place, f"reviewed is {quote(reviewed)}; write yes or no")
        elif not block.broken:
            places, words, suggested, answers = ([row[i] for row in block.rows] for i in range(4))
            yield Reply(
                block.place,
                [None if answer == _BLANK else answer for answer in answers],
                block.fields["id"],
                None,
                words,
                suggested,
                _REVIEWED[reviewed],
                places,
                context_is_unknown=True,
                file=file,
            )


def _field(line: str) -> re.Match[str] | None:
    # A spreadsheet pads the line with empty cells, and may quote it.
    return _FIELD.fullmatch(line.strip('" \t'))


def _is_comment(line: str, cells: list[str]) -> bool:
    """A row for the word `#` has tabs or, where an editor made them spaces, a tag or a blank."""
    has_tag = any(cell in (_BLANK, UNKNOWN, OUTSIDE) or is_span_tag(cell) for cell in cells[1:])
    is_row = len(cells) <= 4 and (has_tag or "\t" in line.strip('" \t'))
    return line.lstrip('" ').startswith("# ") and not is_row


def _cells(line: str) -> list[str]:
    """The word, the suggestion and the answer. Only a tab lets the word hold spaces."""
    word, *rest = line.strip().split("\t")
    if len(rest) < 2:
        word, *rest = line.split() or [""]
    tags = " ".join(re.sub(r'^"(.*)"$', r"\1", cell) for cell in rest).split()
    if len(tags) == 1 and not rest[0].strip():
        tags.insert(0, "")  # The suggestion was cleared.
    if len(tags) == 3 and _BLANK in tags[1:]:
        del tags[tags.index(_BLANK, 1)]  # The answer was typed beside the blank, not over it.
    return [word.strip(), *tags] if word.strip('"') or tags else []
