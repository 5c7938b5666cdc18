"""A project's labels. Each keeps its id through renames, merges and removal."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from seqal.errors import ProjectError, printable, quote, suggest
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme, TagSet, label_of, require_printable


@dataclass(frozen=True)
class Label:
    name: str
    former_names: tuple[str, ...] = ()
    merged_into: int | None = None
    removed: bool = False


@dataclass(frozen=True)
class LabelBook:
    """Every label that a project has had; a label's id is its position. Changes make a new book."""

    scheme: Scheme
    entries: tuple[Label, ...] = ()

    @cached_property
    def in_force(self) -> dict[str, int]:
        """The id of each current label, by name."""
        return {
            label.name: number
            for number, label in enumerate(self.entries)
            if label.merged_into is None and not label.removed
        }

    @cached_property
    def tagset(self) -> TagSet:
        return TagSet(tuple(self.in_force), self.scheme)

    @cached_property
    def first_tags(self) -> list[int | None]:
        """For each label id, the number of its `B-` or plain tag now, or None if it was removed."""
        prefix = "B-" if self.scheme == "spans" else ""
        names = map(self.name_now, range(len(self.entries)))
        return [self.tagset.index[prefix + name] if name else None for name in names]

    def heir(self, number: int) -> int:
        """The label that now stands for this one, after any merges."""
        target = self.entries[number].merged_into
        return number if target is None else self.heir(target)

    def name_now(self, number: int) -> str | None:
        """What answers with this label now mean: a current name, or None if it was removed."""
        label = self.entries[self.heir(number)]
        return None if label.removed else label.name

    def ids_of(self, names: Iterable[str]) -> list[int]:
        """Those of these labels, and of all that were merged into them."""
        wanted = set(names)
        return [number for number in range(len(self.entries)) if self.name_now(number) in wanted]

    def respell(self, tag: str, earlier: LabelBook) -> str:
        """A tag that was spelt under an earlier book, as it reads under this one."""
        old = label_of(tag, self.scheme)
        if old is None:
            return tag
        number = earlier.find(old)
        name = None if number is None else self.name_now(number)
        if name is None:
            return OUTSIDE if self.scheme == "spans" else UNKNOWN
        return tag.removesuffix(old) + name

    def renamed(self, name: str, earlier: LabelBook) -> str:
        """What a label of an earlier book is now called. Any other name stays as it is."""
        number = earlier.in_force.get(name)
        return name if number is None else self.name_now(number) or name

    def find(self, name: str) -> int | None:
        """The id for a name as a person gave it: in any letter case, or from before a change."""
        if name in self.in_force:
            return self.in_force[name]
        for fold in (str, str.casefold):
            matches = [
                number
                for number, label in enumerate(self.entries)
                if fold(name) in map(fold, (label.name, *label.former_names))
            ]
            if len({self.heir(number) for number in matches}) == 1:
                return matches[0]
        return None

    def add(self, name: str) -> LabelBook:
        """Add a label. A removed or merged one of that name comes back with its answers."""
        self._require_free(name)
        for number, label in enumerate(self.entries):
            if label.name == name:
                return self._with(number, Label(name, label.former_names))
        return self._with(len(self.entries), Label(name))

    def rename(self, old: str, new: str) -> LabelBook:
        number = self._current(old)
        self._require_free(new)
        label = self.entries[number]
        return self._with(number, Label(new, (*label.former_names, label.name)))

    def merge(self, name: str, into: str) -> LabelBook:
        number, target = self._current(name), self._current(into)
        if number == target:
            raise ProjectError(f"cannot merge {quote(name)} into itself; name two labels")
        return self._with(number, replace(self.entries[number], merged_into=target))

    def remove(self, name: str) -> LabelBook:
        number = self._current(name)
        return self._with(number, replace(self.entries[number], removed=True))

    def _current(self, name: str) -> int:
        # A control character cannot be typed, so a label may be named as it is printed.
        known = {printable(label): number for label, number in self.in_force.items()}
        if (number := (known | self.in_force).get(name)) is None:
            raise ProjectError(f"the project has no label {quote(name)}; {suggest(name, known)}")
        return number

    def _require_free(self, name: str) -> None:
        if name in self.in_force:
            raise ProjectError(f"the project already has the label {quote(name)}")
        if self.scheme == "spans" and name[:2] in ("B-", "I-") and name[2:] in self.in_force:
            raise ProjectError(
                f"{quote(name)} is a tag of the label {quote(name[2:])}, not a label"
            )
        require_printable([name])
        TagSet((*self.in_force, name), self.scheme)  # Refuses a bad name, or one label too many.

    def _with(self, number: int, label: Label) -> LabelBook:
        return replace(self, entries=(*self.entries[:number], label, *self.entries[number + 1 :]))
