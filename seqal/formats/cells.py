"""What a cell, or a whole column of cells, looks like."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

from seqal.tagset import OUTSIDE, UNKNOWN, Scheme, is_span_tag, to_iob2

FILLERS = frozenset({"", "_", "-", "--", "*", "0"})
BARE_PREFIXES = frozenset("BIMELSU")

_SAMPLE_CELLS = 1000
_MISTYPED_TAG = re.compile(r"[BIESLU][_–—:].+|[BI]-|\w+[-_][BI]")
_SHORT_CODE = re.compile(r"[A-Z][a-z]{1,3}")
_CHUNK_LABEL = re.compile(r"NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|[NVP]C")
# Universal Dependencies and the Penn Treebank.
_PART_OF_SPEECH = re.compile(
    r"ADJ|ADP|ADV|AUX|[CS]?CONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SYM|VERB"
    r"|CC|CD|[PW]?DT|EX|FW|IN|JJ[RS]?|MD|NNP?S?|POS|(PRP|WP)\$?|RB[RS]?|RP|TO|UH|VB[DGNPZ]?|WRB"
)


def is_tag(cell: str) -> bool:
    """Whether a cell is a span tag of any scheme, `O` or `?`."""
    return cell in (OUTSIDE, "o", UNKNOWN) or is_span_tag(cell)


def resembles_tag(cell: str) -> bool:
    """Whether a cell is a tag, or a slip for one such as `B_PER`."""
    return is_tag(cell) or _MISTYPED_TAG.fullmatch(cell) is not None


class Column:
    """A column's cells. The tests are by majority, so that a few bad cells cannot change them."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells

    @classmethod
    def counted(cls, counts: Counter[str]) -> Column:
        """A column too long to hold. The tests that need no order still work."""
        column = cls(())
        vars(column)["counts"] = counts
        return column

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.cells)

    @property
    def variety(self) -> int:
        return len(self.counts)

    @cached_property
    def _telling(self) -> list[tuple[str, int]]:
        """The commonest values that say something, which are enough to judge a column by."""
        common = self.counts.most_common(1000)
        return [(cell, n) for cell, n in common if cell not in FILLERS and cell != UNKNOWN]

    def share(self, test: Callable[[str], object], among: Callable[[str], object] = bool) -> float:
        tested = [(cell, n) for cell, n in self._telling if among(cell)]
        return sum(n for cell, n in tested if test(cell)) / max(1, sum(n for _, n in tested))

    @property
    def is_blank(self) -> bool:
        return self.counts.keys() <= FILLERS

    @cached_property
    def span_share(self) -> float:
        """How much of the column looks like span tags."""
        if self.has_bare_prefixes or not self._telling:
            return 0.0 if self.is_blank else 1.0
        return self.share(resembles_tag)

    @property
    def has_bare_prefixes(self) -> bool:
        """Whether the tags are `B`, `I` and `O`, with no labels."""
        known = self.counts.keys() - {UNKNOWN}
        return {OUTSIDE, "B"} <= known <= BARE_PREFIXES | {OUTSIDE}

    @property
    def is_side_column(self) -> bool:
        """Whether cells join several tags, as in `B-ORG#O`."""
        return self.share(lambda cell: "#" in cell and all(map(is_tag, cell.split("#")))) > 0.5

    @property
    def holds_spans(self) -> bool:
        # A sample rules out most columns of a long file, and saves counting them.
        sample = Column(self.cells[:: 1 + len(self.cells) // _SAMPLE_CELLS])
        if sum(n for _, n in sample._telling) > _SAMPLE_CELLS / 10 and sample.span_share < 0.1:
            return False
        return self.span_share >= 0.5 and not self.is_side_column

    @property
    def scheme(self) -> Scheme:
        """For a column known to hold tags. In doubt it is spans, whose faults get reported."""
        prefixed = any(cell.startswith(("B-", "I-")) for cell in self.counts)
        return "spans" if prefixed or self.span_share >= 0.25 or not self._telling else "plain"

    @property
    def holds_chunks(self) -> bool:
        return self.share(lambda tag: _CHUNK_LABEL.fullmatch(tag[2:]), among=is_span_tag) >= 0.8

    @cached_property
    def span_count(self) -> int:
        tags = {cell: cell if is_span_tag(cell) else OUTSIDE for cell in self.counts}
        pairs = Counter(pairwise([OUTSIDE, *map(tags.__getitem__, self.cells)]))
        return sum(n for pair, n in pairs.items() if to_iob2(pair)[1].startswith("B-"))

    @property
    def holds_parts_of_speech(self) -> bool:
        return self.share(_PART_OF_SPEECH.fullmatch, among=_has_letter) >= 0.6

    @property
    def is_upper_case(self) -> bool:
        """Whether cells are in capitals, as most tags are, apart from short ones like `Fpa`."""
        capitals = self.share(str.isupper, among=_has_letter)
        short = self.share(_SHORT_CODE.fullmatch, among=_has_letter)
        return capitals >= 0.25 and capitals + short >= 0.9

    @property
    def holds_numbers(self) -> bool:
        """Whether cells are positions, offsets or identifiers such as `s3.t1`."""
        return self.share(lambda cell: any(map(str.isdigit, cell))) >= 0.95

    @property
    def counts_up(self) -> bool:
        """Whether cells number the words, from the start of each sentence or of the file."""
        head = self.cells[:200]
        if len(head) < 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in head):
            return False
        return all(b in (0, 1, a + 1) for a, b in pairwise(map(int, head)))

    @property
    def repeats_in_runs(self) -> bool:
        """Whether cells stay the same from word to word, as a document's name does."""
        head = self.cells[:200]
        repeats = sum(a == b for a, b in pairwise(head))
        return repeats > 0.6 * (len(head) - 1) and not self.holds_parts_of_speech


def _has_letter(cell: str) -> bool:
    return any(map(str.isalpha, cell))
