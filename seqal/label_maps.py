"""Matching another model's labels to a project's."""

from collections.abc import Mapping, Sequence

from seqal.errors import ConfigError, listed, quote, suggest
from seqal.tagset import OUTSIDE, TagSet, label_named

# Only names that always mean the same. GPE or COMPANY, say, may be narrower than LOC or ORG.
_SYNONYMS = {
    "per": ("pers", "person", "persons", "people"),
    "loc": ("location", "locations", "place", "places"),
    "org": ("organisation", "organisations", "organization", "organizations"),
    "misc": ("miscellaneous",),
}
_USUAL_NAME = {other: name for name, others in _SYNONYMS.items() for other in others}


def match_labels(theirs: Sequence[str], ours: TagSet) -> dict[str, str]:
    """Our label for each of theirs that has one: of the same name in any case, or a synonym."""
    matched = {label: name for label in theirs if (name := label_named(label, ours))}
    free = [name for name in ours.labels if name not in matched.values()]
    for label in theirs:
        alike = [name for name in free if _meaning(name) == _meaning(label)]
        if label not in matched and len(alike) == 1:
            matched[label] = alike[0]
    return matched


def map_labels(theirs: Sequence[str], ours: TagSet, table: Mapping[str, str]) -> dict[str, str]:
    """A warm start's labels under our names, in their order. `table` is the user's label map.

    A label is left out if it has no match and we have none to spare.
    """
    names = match_labels([label for label in theirs if label not in table], ours)
    for label, name in table.items():
        if found := label_named(name, ours) or (name.upper() == OUTSIDE and OUTSIDE):
            names[label] = found
        else:
            remedy = suggest(name, ours.labels)
            raise ConfigError(f"the project has no label {quote(name)} to map to; {remedy}")
    unmatched = [label for label in theirs if label not in names]
    new = [name for name in ours.labels if name not in names.values()]
    if unmatched and new:
        pairs = [*map("=".join, table.items()), *(f"{label}={OUTSIDE}" for label in unmatched)]
        raise ConfigError(
            f"the warm-start model's {listed(unmatched)} and the project's {listed(new)} have no "
            f"match; pass --label-map {','.join(pairs)}, with the project's label in place of "
            f"{OUTSIDE} wherever one means the same"
        )
    if len(new) == len(ours.labels):
        raise ConfigError(
            f"--label-map drops all of the warm-start model's labels ({listed(theirs)}); "
            "map at least one to a label of the project, or leave out --warm-start"
        )
    return {label: names[label] for label in theirs if label in names}


def _meaning(label: str) -> str:
    plain = "".join(letter for letter in label.casefold() if letter not in "-_ ")
    return _USUAL_NAME.get(plain, plain)
