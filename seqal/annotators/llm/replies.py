"""From a reply's text to a tag for each word. Whatever does not fit is None."""

from collections import defaultdict

from pydantic import BaseModel, ValidationError

from seqal.annotators.job import Guess
from seqal.annotators.tagging import tags_from
from seqal.formats.tokenizing import split_words
from seqal.phrases import Match, Phrases, Pieces, pieces_of
from seqal.tagset import OUTSIDE, UNKNOWN, Span, TagSet, label_named


class _Labelled(BaseModel):
    text: str
    label: str


class _Reply(BaseModel):
    text: str = ""
    entities: list[_Labelled] | None = None
    words: list[_Labelled] | None = None


def read_tags(reply: str, words: list[str], tagset: TagSet) -> Guess:
    return _tags(_parsed(reply), words, tagset)


def read_sentence(reply: str, tagset: TagSet, lang: str | None) -> tuple[list[str], Guess]:
    """The words of a sentence that the model wrote, and their tags."""
    parsed = _parsed(reply)
    words = [parsed.text[start:end] for start, end in split_words(parsed.text, lang)]
    return words, _tags(parsed, words, tagset)


def _parsed(reply: str) -> _Reply:
    try:
        return _Reply.model_validate_json(reply)
    except ValidationError:
        return _Reply()


def _tags(reply: _Reply, words: list[str], tagset: TagSet) -> Guess:
    listed = reply.entities if tagset.scheme == "spans" else reply.words
    if listed is None:
        return None
    phrases = [pieces_of(one.text) for one in listed]
    labels = [label for one in listed if (label := label_named(one.label, tagset))]
    if len(labels) < len(listed):
        return None
    if tagset.scheme == "plain":
        return labels if phrases == list(map(pieces_of, words)) else None
    labels_of: defaultdict[Pieces, list[str]] = defaultdict(list)
    for phrase, label in zip(phrases, labels, strict=True):
        labels_of[phrase].append(label)
    return _aligned(labels_of, words)


def _aligned(labels_of: dict[Pieces, list[str]], words: list[str]) -> Guess:
    """The nth mention of a string is its nth use outside longer entities."""
    matches = list(Phrases(labels_of).find(words))
    spans: list[Span] = []
    taken: set[int] = set()
    for phrase in sorted(labels_of, key=len, reverse=True):
        labels, found = labels_of[phrase], [one for one in matches if one.phrase == phrase]
        uses = _take([one for one in found if one.is_exact], taken)
        if len(uses) < len(labels):
            unlisted = [one for one in found if one.written not in labels_of]
            uses = sorted(uses + _take(unlisted, taken))
        if not uses or (len(uses) < len(labels) and len(set(labels)) > 1):
            return None
        # With fewer mentions than uses, there is no telling which were meant.
        if len(uses) <= len(labels):
            spans += [Span(*use[:2], label) for use, label in zip(uses, labels, strict=False)]
    tags = tags_from(spans, len(words), "spans")
    return [UNKNOWN if tag == OUTSIDE and at in taken else tag for at, tag in enumerate(tags)]


def _take(matches: list[Match], taken: set[int]) -> list[Match]:
    """Those whose words are still free, which are then taken."""
    free = []
    for match in matches:
        if taken.isdisjoint(places := range(match.start, match.end)):
            taken.update(places)
            free.append(match)
    return free
