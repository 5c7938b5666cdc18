"""The places in a Doc where tags are read and written: entities, a span group, or an attribute."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Any, ClassVar

import numpy as np
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans

from seqal.errors import ConfigError, InputError, quote
from seqal.integrations.spacy.factory import CONFIDENCE, UNCERTAINTY
from seqal.integrations.spacy.layout import Layout
from seqal.models.beliefs import Beliefs
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme

# The values of `Token.ent_iob`. A B with no label blocks the token from being in any entity.
_MISSING, _BEGIN = 0, 3


class Target(ABC):
    """Tags are one for each word of the Doc's layout, with `?` for unknown."""

    scheme: ClassVar[Scheme] = "spans"

    @abstractmethod
    def gold(self, doc: Doc, layout: Layout) -> list[str]:
        """What an annotated Doc teaches."""

    @abstractmethod
    def settled(self, doc: Doc, layout: Layout) -> list[str] | None:
        """What earlier components have decided, if anything."""

    @abstractmethod
    def write(self, doc: Doc, layout: Layout, beliefs: Beliefs, settled: list[str] | None) -> None:
        """Write what is believed of the words that are not settled."""

    @abstractmethod
    def score(self, examples: Iterable[Example]) -> dict[str, Any]: ...


class Entities(Target):
    def gold(self, doc: Doc, layout: Layout) -> list[str]:
        marks = doc.to_array("ENT_IOB")[layout.tokens].tolist()
        rest = [UNKNOWN if mark == _MISSING else OUTSIDE for mark in marks]
        return _overlaid(rest, doc.ents, layout)

    def settled(self, doc: Doc, layout: Layout) -> list[str] | None:
        # Setting `doc.ents` marks all else O, so an O decides nothing. spaCy's `ner` agrees.
        begins = doc.to_array("ENT_IOB") == _BEGIN
        if not begins.any():
            return None
        rest = [OUTSIDE if begin else UNKNOWN for begin in begins[layout.tokens].tolist()]
        return _overlaid(rest, doc.ents, layout)

    def write(self, doc: Doc, layout: Layout, beliefs: Beliefs, settled: list[str] | None) -> None:
        found = _spans(doc, layout, beliefs, settled)
        if settled is None:
            doc.set_ents(found)
            return
        marks, labels = doc.to_array(["ENT_IOB", "ENT_TYPE"]).T
        is_blocked = (marks == _BEGIN) & (labels == 0)
        # A new entity can take in a marked token of white space, which then gives way to it.
        is_free = np.ones(len(doc), bool)
        for span in found:
            is_free[span.start : span.end] = False
        earlier = [span for span in doc.ents if is_free[span.start]]
        blocked = [doc[at : at + 1] for at in np.flatnonzero(is_blocked & is_free).tolist()]
        doc.set_ents([*earlier, *found], blocked=blocked)

    def score(self, examples: Iterable[Example]) -> dict[str, Any]:
        return get_ner_prf(examples)


@dataclass(frozen=True)
class Group(Target):
    """A span group stands beside `doc.ents`, and neither binds the other."""

    key: str

    def gold(self, doc: Doc, layout: Layout) -> list[str]:
        if self.key not in doc.spans:
            return [UNKNOWN] * len(layout.words)
        spans = sorted(doc.spans[self.key], key=lambda span: span.start)
        for span, after in pairwise(spans):
            if after.start < span.end:
                raise InputError(
                    f"the spans {quote(span.text)} and {quote(after.text)} overlap in the Doc "
                    f"{quote(doc.text)}; keep one, as `spacy.util.filter_spans` does"
                )
        return _overlaid([OUTSIDE] * len(layout.words), spans, layout)

    def settled(self, doc: Doc, layout: Layout) -> list[str] | None:
        earlier = doc.spans.get(self.key)
        if not earlier:
            return None
        return _overlaid([UNKNOWN] * len(layout.words), filter_spans(earlier), layout)

    def write(self, doc: Doc, layout: Layout, beliefs: Beliefs, settled: list[str] | None) -> None:
        earlier = [] if settled is None else list(doc.spans[self.key])
        spans = [*earlier, *_spans(doc, layout, beliefs, settled)]
        doc.spans[self.key] = sorted(spans, key=lambda span: span.start)

    def score(self, examples: Iterable[Example]) -> dict[str, Any]:
        return Scorer.score_spans(
            examples,
            f"spans_{self.key}",
            getter=lambda doc, _: doc.spans.get(self.key, []),
            has_annotation=lambda doc: self.key in doc.spans,
            allow_overlap=True,
        )


@dataclass(frozen=True)
class Attribute(Target):
    """`name` is `tag` or `pos`."""

    scheme: ClassVar[Scheme] = "plain"
    name: str

    def gold(self, doc: Doc, layout: Layout) -> list[str]:
        return [getattr(doc[at], f"{self.name}_") or UNKNOWN for at in layout.tokens.tolist()]

    def settled(self, doc: Doc, layout: Layout) -> list[str] | None:
        return self.gold(doc, layout) if doc.to_array(self.name.upper()).any() else None

    def write(self, doc: Doc, layout: Layout, beliefs: Beliefs, settled: list[str] | None) -> None:
        tokens, words = layout.tokens_and_words()
        for at, word in zip(tokens.tolist(), words.tolist(), strict=True):
            if settled is None or settled[word] == UNKNOWN:
                try:
                    setattr(doc[at], f"{self.name}_", beliefs.labels[word])
                except ValueError:
                    raise ConfigError(
                        f"seqal: the model's tag {quote(beliefs.labels[word])} is not a universal "
                        'part of speech, so `pos` cannot hold it; set attribute = "tag"'
                    ) from None

    def score(self, examples: Iterable[Example]) -> dict[str, Any]:
        return Scorer.score_token_attr(examples, self.name)


def write_uncertainties(doc: Doc, layout: Layout, beliefs: Beliefs) -> None:
    tokens, words = layout.tokens_and_words()
    # These are the keys under which `token._` keeps values. Going through it is ten times slower.
    keys: Iterable[Any] = zip(
        repeat("._."), repeat(UNCERTAINTY), layout.offsets[tokens].tolist(), repeat(None)
    )
    doc.user_data.update(zip(keys, beliefs.uncertainties[words].tolist(), strict=True))


def _overlaid(tags: list[str], spans: Iterable[Span], layout: Layout) -> list[str]:
    for span in spans:
        first, stop = np.searchsorted(layout.tokens, [span.start, span.end]).tolist()
        if first < stop:
            tags[first:stop] = [f"B-{span.label_}"] + [f"I-{span.label_}"] * (stop - first - 1)
    return tags


def _spans(doc: Doc, layout: Layout, beliefs: Beliefs, settled: list[str] | None) -> list[Span]:
    """The spans that are the model's own, each with its confidence."""
    spans = []
    for first, stop, label, confidence in beliefs.spans():
        if settled is None or settled[first] == UNKNOWN:
            span = Span(doc, layout.tokens[first], layout.ends[stop - 1], label)
            span._.set(CONFIDENCE, confidence)
            spans.append(span)
    return spans
