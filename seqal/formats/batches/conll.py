"""The batch for a text editor: a word, a suggestion and an answer on each line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from seqal.errors import Fault, quote
from seqal.formats.batches.showing import one_line, point_in_log, remarks
from seqal.questions import Question, Reply
from seqal.tagset import OUTSIDE, UNKNOWN, is_span_tag

_BLANK = "_"
_INSTRUCTIONS = """\
# The columns are the word, a suggestion and your answer.
# Replace each _ with a tag, or with ? if you do not know. You may tag the other words too.
# To keep a question's suggestions where you leave _, write yes after "reviewed =", and import
# with --accept-suggestions.
# Tags: {tags}
"""
_FIELD = re.compile(r"#\s*(id|sentence|seen|kind|reviewed|answer) *[=:] *([^\t]*)", re.IGNORECASE)
YES_OR_NO = dict.fromkeys(("yes", "y", "true", "x", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "", "0"), False
)


def render(questions: Sequence[Question], tags: Sequence[str]) -> str:
    is_quiz = questions and all(one.node for one in questions)
    heading = [] if is_quiz else [_INSTRUCTIONS.format(tags=" ".join(tags))]
    return "\n".join([*heading, *map(_block, questions)])


def recognises(lines: Sequence[str]) -> bool:
    return any(_INSTRUCTIONS.split("\n")[0] in line or _field(line) for line in lines)


def _block(question: Question) -> str:
    lines = [f"# id = {question.id}", f"# sentence = {question.sentence}"]
    if question.kind != "label":
        lines.append(f"# kind = {question.kind}")
    if question.seen is not None:
        lines.append(f"# seen = {question.seen}")
    lines += (f"# {remark}" for remark in remarks(question))
    if question.node:
        words = [*map(one_line, question.tokens)]
        words[question.start] = f"[{words[question.start]}"
        words[question.end - 1] += "]"
        said = {None: _BLANK, True: "yes", False: "no"}[question.verdict]
        asking = f"# Are the words in brackets in one {question.node}? Write yes or no."
        return "\n".join(
            [*lines, asking, f"# The sentence is: {' '.join(words)}", f"# answer = {said}\n"]
        )
    lines.append("# reviewed = no")
    for index, word in enumerate(question.tokens):
        answer = question.tags[index] if question.tags else UNKNOWN
        if answer == UNKNOWN and question.start <= index < question.end:
            answer = _BLANK
        lines.append(f"{one_line(word)}\t{question.suggested[index]}\t{answer}")
    return "\n".join(lines) + "\n"


@dataclass
class _Block:
    place: str
    fields: dict[str, str] = field(default_factory=dict)
    rows: list[tuple[str, str, str, str]] = field(default_factory=list)
    broken: bool = False


def replies(lines: list[tuple[str, str]]) -> Iterator[Reply | Fault]:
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
        seen = point_in_log(block.fields.get("seen"))
        said = block.fields.get("answer", "").strip(" _")
        if said not in YES_OR_NO and said != UNKNOWN:
            yield Fault(block.place, f"the answer is {quote(said)}; write yes, no or ?")
        elif "answer" in block.fields:
            verdict = YES_OR_NO.get(said) if said else None
            yield Reply(
                block.place,
                None,
                block.fields["id"],
                seen=seen,
                verdict=verdict,
                origin="unsure" if said == UNKNOWN else None,
            )
        elif reviewed not in YES_OR_NO:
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
                YES_OR_NO[reviewed],
                places,
                context_is_unknown=True,
                seen=seen,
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
