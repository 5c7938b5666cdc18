"""A Python callable as a labeler."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass

from seqal.annotators.job import Guess, Job
from seqal.errors import InputError, counted, quote
from seqal.tagset import OUTSIDE, UNKNOWN, TagSet, is_span_tag, label_named, no_such_label, to_iob2

_REMEDY = "return a list with a tag for each word, or None to abstain"


@dataclass
class Function:
    """`tag` takes a list of words. It gives tags in any scheme, or None to abstain."""

    name: str
    tag: Callable[[list[str]], object]
    tagset: TagSet

    def label(self, job: Job) -> list[Guess]:
        return [self._guess(question.tokens) for question in job.questions]

    def _guess(self, words: list[str]) -> Guess:
        given = self.tag(list(words))
        if given is None:
            return None
        place = f"the labeler {self.name}, on {quote(' '.join(words))}"
        if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Iterable):
            raise InputError(f"{place}: it returned {quote(given)}; {_REMEDY}")
        tags = [self._respelt(tag, place) for tag in given]
        if len(tags) != len(words):
            sizes = f"{counted(len(tags), 'tag')} for {counted(len(words), 'word')}"
            raise InputError(f"{place}: it returned {sizes}; {_REMEDY}")
        return to_iob2(tags) if self.tagset.scheme == "spans" else tags

    def _respelt(self, tag: object, place: str) -> str:
        if tag is None:
            return UNKNOWN
        if not isinstance(tag, str):
            raise InputError(f"{place}: {quote(tag)} is not a tag; give each tag as a string")
        if tag == UNKNOWN:
            return UNKNOWN
        prefix, name = "", str(tag)
        if self.tagset.scheme == "spans":
            if name.upper() == OUTSIDE:
                return OUTSIDE
            # Bare labels are the IO scheme.
            prefix, name = (name[:2], name[2:]) if is_span_tag(name) else ("I-", name)
        if not (label := label_named(name, self.tagset)):
            raise InputError(f"{place}: {no_such_label(name, self.tagset)}")
        return prefix + label
