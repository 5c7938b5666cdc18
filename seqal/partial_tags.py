"""The known tags of part of a sentence, and what happens where two such parts meet."""

from collections.abc import Iterable, Sequence

from seqal.tagset import UNKNOWN, TagSet

# Each known word's position in its sentence, and its tag's number.
type PartialTags = dict[int, int]


def partial_of(tags: Sequence[str], tagset: TagSet) -> PartialTags:
    return {word: tagset.index[tag] for word, tag in enumerate(tags) if tag != UNKNOWN}


def spelt(tags: PartialTags, words: int, tagset: TagSet) -> list[str]:
    row = [UNKNOWN] * words
    for word, tag in tags.items():
        row[word] = tagset.tags[tag]
    return row


def without(tags: PartialTags, words: set[int]) -> PartialTags:
    return {word: tag for word, tag in tags.items() if word not in words} if words else tags


def overlaid(parts: Iterable[PartialTags], tagset: TagSet) -> PartialTags:
    """The later tag wins. The rest of an entity that it changes becomes unknown."""
    total: PartialTags = {}
    for part in parts:
        for word in replaced(total, part, tagset):
            del total[word]
        total |= part
    return total


def replaced(old: PartialTags, new: PartialTags, tagset: TagSet) -> set[int]:
    """The old words that cannot stand beside the new: those changed, and entities cut short."""
    if not old or old == new:
        return set()
    changed = {word for word, tag in new.items() if old.get(word, tag) != tag}
    if tagset.scheme == "plain":
        return changed
    cut: set[int] = set()
    for word, tag in new.items():
        if word - 1 in old and word - 1 not in new and not _may_follow(old[word - 1], tag):
            changed.add(word - 1)
        # A new tag closes its entity, unless it is the start that the old words lacked.
        is_last = word + 1 not in new and _continues(old.get(word + 1))
        if is_last and (word in old or not _may_follow(tag, old[word + 1])):
            cut.update(range(word + 1, _end_of(word + 1, old)))
    return cut | whole_entities(changed, [old], tagset)


def conflicts(first: PartialTags, second: PartialTags, tagset: TagSet) -> set[int]:
    """The words on which two sets of tags differ, with the whole of each one's entities there."""
    words = replaced(first, second, tagset) | replaced(second, first, tagset)
    return whole_entities(words, [first, second], tagset)


def whole_entities(words: set[int], parts: Sequence[PartialTags], tagset: TagSet) -> set[int]:
    """These words, and the other known words of any entity that they are in."""
    if tagset.scheme == "plain":
        return words
    found, waiting = set(words), list(words)
    while waiting:
        word = waiting.pop()
        for tags in parts:
            for other, later in ((word - 1, word), (word + 1, word + 1)):
                if other in tags and other not in found and _continues(tags.get(later)):
                    found.add(other)
                    waiting.append(other)
    return found


def places(words: set[int], parts: Sequence[PartialTags], tagset: TagSet) -> list[set[int]]:
    """The words in groups, in order. Words that share an entity are in one group."""
    groups: list[set[int]] = []
    for word in sorted(words):
        if not groups or word not in groups[-1]:
            groups.append(whole_entities({word}, parts, tagset))
    return groups


def carrying_on(tags: PartialTags, closed: PartialTags, tagset: TagSet) -> set[int]:
    """The words by which `tags` would lengthen an entity of `closed`."""
    if tagset.scheme == "plain":
        return set()
    after = {word + 1 for word in closed if word + 1 not in closed}
    return whole_entities({word for word in after if _continues(tags.get(word))}, [tags], tagset)


# For spans, tag 0 is O, odd tags are B-, and each I- is one more than its B-.
def _continues(tag: int | None) -> bool:
    return tag is not None and tag > 0 and tag % 2 == 0


def _may_follow(before: int, tag: int) -> bool:
    return not _continues(tag) or before in (tag - 1, tag)


def _end_of(word: int, tags: PartialTags) -> int:
    while _continues(tags.get(word)):
        word += 1
    return word
