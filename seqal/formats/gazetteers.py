"""Reading a gazetteer, from a list or a tagged corpus, for a labeler and for a model's features."""

from collections.abc import Sequence
from pathlib import Path

from seqal import formats
from seqal.errors import InputError, counted, listed, quote
from seqal.formats.detect import detect
from seqal.formats.phrase_lists import MAX_KINDS, REMEDY, Entry, entries_of, folded
from seqal.formats.reading import Reading, tell
from seqal.formats.separators import COMMENT_MARKS, find_shape
from seqal.tagset import UNKNOWN, Scheme, Span, TagSet, label_named, no_such_label, spans_of

_LIST_FORMATS = ("conll", "csv", "text")


def read_entries(path: Path, tagset: TagSet) -> list[Entry]:
    """At least one phrase, each with one of the project's labels."""
    reading, found = _read(path, tagset.labels, tagset.scheme)
    kinds = {kind for _, (_, kind) in found}
    labels = {one: label_named(one, tagset) or label_named(folded(one), tagset) for one in kinds}
    entries = []
    for line, (phrase, kind) in found:
        if label := labels[kind]:
            entries.append((phrase, label))
        elif line is None:
            raise InputError(f"{path}: {no_such_label(kind, tagset)}")
        elif kind:
            reading.fault(line, no_such_label(kind, tagset))
        elif not phrase.startswith(COMMENT_MARKS):
            reading.fault(
                line, f"{quote(phrase)} is not a phrase and a label; give both, with a tab between"
            )
    reading.raise_faults()
    tell(reading.notes.lines(path))
    return entries


def read_own_entries(path: Path) -> list[Entry]:
    """At least one phrase, of any kind. Those that are given none have the file's name."""
    reading, found = _read(path)
    entries = [(phrase, folded(kind) if line else kind) for line, (phrase, kind) in found]
    kinds, bare = sorted({kind for _, kind in entries} - {""}), sum(not kind for _, kind in entries)
    if len(kinds) > MAX_KINDS:
        raise InputError(
            f"{path} has {len(kinds):,} kinds of phrase, over the limit of {MAX_KINDS}; {REMEDY}"
        )
    told = f"of {counted(len(kinds), 'kind')}: {listed(kinds)}" if kinds else "with no kinds"
    rest = f"; {bare:,} with no kind" if kinds and bare else ""
    reading.note(f"read {counted(len(entries), 'phrase')} {told}{rest}")
    tell(reading.notes.lines(path))
    return [(phrase, kind or path.stem) for phrase, kind in entries]


def _read(
    path: Path, labels: Sequence[str] = (), scheme: Scheme | None = None
) -> tuple[Reading, Sequence[tuple[int | None, Entry]]]:
    """Each entry, with its line if the file is a list. `labels` help to find a list's kinds."""
    reading = Reading(path) if path.is_dir() else Reading(path).of(path)
    if path.is_dir() or not _is_list(reading):
        found: Sequence[tuple[int | None, Entry]] = [(None, one) for one in _tagged(path, scheme)]
    else:
        found = lines = list(entries_of(reading, labels).items())
        for line in (line for line, (phrase, _) in lines if not phrase.strip()):
            reading.fault(line, f"{quote(reading.lines[line - 1])} has no phrase; give one")
        reading.raise_faults()
    if not found:
        raise InputError(f"{path} has no phrases; put a phrase, a tab and its kind on each line")
    return reading, found


def _is_list(reading: Reading) -> bool:
    if detect(reading) not in _LIST_FORMATS:
        return False
    shape = find_shape(reading.lines, reading.text)
    return 2 * shape.tag_evidence <= len(shape.rows)


def _tagged(path: Path, scheme: Scheme | None) -> list[Entry]:
    tagged = formats.read(path)
    tagged.require_tags(scheme or tagged.scheme, str(path))
    entries = []
    for words, tags in tagged:
        singles = (Span(at, at + 1, tag) for at, tag in enumerate(tags) if tag != UNKNOWN)
        spans = spans_of(tags) if tagged.scheme == "spans" else singles
        entries += [(" ".join(words[start:end]), kind) for start, end, kind in spans]
    return entries
