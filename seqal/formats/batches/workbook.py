"""Writing a batch as an .xlsx workbook, with a row for each word."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from seqal.errors import ConfigError
from seqal.files import staged
from seqal.formats.batches.sheet import context, row_id
from seqal.formats.batches.showing import Shown, one_line
from seqal.questions import Question
from seqal.tagset import UNKNOWN, TagSet

MAX_ROWS = 100_000
# Words on each side of a region that get a row, for an entity that crosses its edge.
_NEIGHBOURS = 4
_WIDTHS = {
    "id": 10,
    "before": 50,
    "word": 18,
    "after": 50,
    "asked": 8,
    "suggestion": 14,
    "answer": 14,
    "accept": 9,
    "earlier": 12,
    "order": 8,
}
_HELP = (
    "Answer each word whose answer cell is yellow. Leave it empty to answer later.",
    "B- starts an entity and I- continues it. O is no entity. ? means that you do not know.",
    "To take a row's suggestion as your answer, write yes under accept.",
    "Grey words are not asked. Answer them where an entity runs into them.",
    "You may sort, filter and delete whole rows. Sort by order to put them back.",
)
_BOLD, _GREY = Font(bold=True), Font(color="808080")
_YELLOW = PatternFill("solid", fgColor="FFF2CC")
_RIGHT = Alignment(horizontal="right")


def write(questions: Sequence[Shown], path: Path, tagset: TagSet) -> None:
    if (count := sum(len(_words(shown)) for shown in questions)) > MAX_ROWS:
        raise ConfigError(
            f"{path}: the batch has {count:,} rows, over the limit of {MAX_ROWS:,}; "
            "ask for a smaller --budget"
        )
    book = Workbook()
    sheet, guide = book.worksheets[0], book.create_sheet("help")
    sheet.title, sheet.freeze_panes = "batch", "A2"
    letters = {name: get_column_letter(number) for number, name in enumerate(_WIDTHS, 1)}
    for name, width in _WIDTHS.items():
        sheet.column_dimensions[letters[name]].width = width
        _put(sheet[f"{letters[name]}1"], name).font = _BOLD
    for order, row in enumerate((row for shown in questions for row in _rows(shown)), 1):
        cells = {name: _put(sheet[f"{letters[name]}{order + 1}"], row[name]) for name in row}
        sheet[f"{letters['order']}{order + 1}"] = order
        cells["before"].alignment = _RIGHT
        if row["asked"] == "yes":
            cells["word"].font, cells["answer"].fill = _BOLD, _YELLOW
        else:
            for name in ("id", "before", "word", "after", "asked"):
                cells[name].font = _GREY
    sheet.auto_filter.ref = sheet.dimensions

    # A list that is spelt out in the rule may have only 255 characters, so it is a range.
    choices = (UNKNOWN, *tagset.tags)
    for column, texts in (("A", choices), ("C", _HELP)):
        for number, text in enumerate(texts, 1):
            _put(guide[f"{column}{number}"], text)
    for name, source in (("answer", f"help!$A$1:$A${len(choices)}"), ("accept", '"yes,no"')):
        rule = DataValidation("list", source, allow_blank=True, showErrorMessage=True)
        rule.add(f"{letters[name]}2:{letters[name]}{max(count, 1) + 1}")
        sheet.add_data_validation(rule)
    with staged(path) as draft:
        book.save(draft)


def _put(cell: Cell, text: str) -> Cell:
    """As text, which stays text when it is edited: never a formula, a number or a date."""
    cell.number_format = "@"
    if text:
        cell.value = text
        cell.data_type = "s"
    return cell


def _words(shown: Shown) -> range:
    start, end = shown.question.start, shown.question.end
    return range(max(0, start - _NEIGHBOURS), min(len(shown.words), end + _NEIGHBOURS))


def _rows(shown: Shown) -> Iterator[dict[str, str]]:
    question = shown.question
    known = {"suggestion": question.suggested, "answer": question.tags, "earlier": question.earlier}
    for word in _words(shown):
        yield {
            "id": row_id(question, word),
            **context(shown, word),
            "asked": "yes" if shown.is_asked(word) else "no",
            "accept": "",
            **{
                name: tags[word] if tags and tags[word] != UNKNOWN else ""
                for name, tags in known.items()
            },
        } | _differences(question, word)


def _differences(question: Question, word: int) -> dict[str, str]:
    """Where people differ on a word, `earlier` has each one's tag."""
    said = {name: tags[word] for name, tags in question.answers.items()}
    if len(set(said.values())) < 2:
        return {}
    return {"earlier": "; ".join(f"{one_line(name)}: {tag}" for name, tag in said.items())}
