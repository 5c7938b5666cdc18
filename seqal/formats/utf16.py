"""Offsets as JavaScript and Java count them, with two units for a character such as an emoji."""

from typing import Any

from seqal.formats.gathering import Mark, as_whole


def units_in(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def in_code_points(text: str, mark: Mark) -> Mark:
    """An offset that is no whole number is left as it is, for whoever checks the mark."""
    wide = [place for place, character in enumerate(text) if character > "\uffff"]

    def offset(units: Any) -> Any:
        if type(as_whole(units)) is not int:
            return units
        return units - sum(place + count < units for count, place in enumerate(wide, 1))

    return mark._replace(start=offset(mark.start), end=offset(mark.end))
