"""Where a format's text may be cut. A cut is the end of a match; earlier patterns are preferred."""

import re

type Cuts = tuple[re.Pattern[str], ...]

_END = r"(?:\r\n|\r(?!\n)|\n)"
_BLANK_LINES = rf"{_END}(?:[ \t]*{_END})+"
_MORE = r"(?=[ \t]*\S)"
# A comment or a document mark belongs with the sentence after it, even across a blank line.
_ROW = r"(?<=[\r\n])(?![#%]|//|;;|[^\r\n]*-DOCSTART-)[ \t]*\S[^\r\n]*"

LINES: Cuts = (re.compile(_END + _MORE),)
SENTENCES: Cuts = (re.compile(_ROW + _BLANK_LINES + _MORE),)
MARKED_PARTS: Cuts = (re.compile(rf"{_END}(?=#begin document)"), *SENTENCES)
PARAGRAPHS: Cuts = (re.compile(_BLANK_LINES + _MORE), re.compile(rf"[.!?。]{_END}{_MORE}"), *LINES)
