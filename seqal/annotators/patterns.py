"""A labeler that runs the patterns of spaCy's EntityRuler on the pool's own words."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from spacy.matcher import Matcher
from spacy.tokens import Doc
from spacy.util import get_lang_class
from spacy.vocab import Vocab, create_vocab

from seqal.annotators.job import Guess, Job
from seqal.annotators.tagging import tags_from
from seqal.errors import quote
from seqal.formats import records
from seqal.formats.reading import Reading
from seqal.formats.tokenizing import OWN_RULES
from seqal.models import hub
from seqal.models.raw import tokenizer_language
from seqal.phrases import Phrases, Pieces, pieces_of
from seqal.tagset import Span, TagSet, label_named, no_such_label

_FORM = 'write {"label": "ORG", "pattern": "Acme"}, or give the pattern as a list of tokens'


class Patterns:
    """A string is looked up as a phrase, since spaCy might not split it as the pool is split."""

    def __init__(self, path: Path, tagset: TagSet) -> None:
        self.name, self._scheme = f"patterns:{path.name}", tagset.scheme
        self._labels: dict[Pieces, str] = {}
        self._token_patterns: list[tuple[str, list[Any]]] = []
        reading = Reading(path).of(path)
        for line, record in records.load(reading).items():
            name, pattern = record.get("label"), record.get("pattern")
            if not (isinstance(name, str) and isinstance(pattern, str | list) and pattern):
                reading.fault(line, f"{quote(record)} is not a label and a pattern; {_FORM}")
            elif not (label := label_named(name, tagset)):
                reading.fault(line, no_such_label(name, tagset))
            elif isinstance(pattern, str):
                self._labels.setdefault(pieces_of(pattern), label)
            elif problem := _fault_in(pattern):
                reading.fault(line, problem)
            else:
                self._token_patterns.append((label, pattern))
        reading.raise_faults()
        self._phrases = Phrases(self._labels)

    def label(self, job: Job) -> list[Guess]:
        pool = job.answers.corpus
        # The language decides attributes such as LIKE_NUM and IS_STOP.
        vocab = _vocab(tokenizer_language(hub.language_of(pool)))
        matcher = Matcher(vocab, validate=False)
        for label, pattern in self._token_patterns:
            matcher.add(label, [pattern])
        guesses: list[Guess] = []
        for question in job.questions:
            words, source = question.tokens, pool.source(question.sentence)
            spans = [
                Span(match.start, match.end, self._labels[match.phrase])
                for match in self._phrases.find(words)
                if match.is_exact
            ]
            if self._token_patterns:
                spaces = [source.text[end : end + 1].isspace() for _, end in source.offsets]
                found = matcher(Doc(vocab, words, spaces), as_spans=True)
                spans += [Span(span.start, span.end, span.label_) for span in found]
            guesses.append(tags_from(spans, len(words), self._scheme))
        return guesses


@cache
def _vocab(language: str) -> Vocab:
    """A whole pipeline would need that language's tokenizer to be installed."""
    vocab: Vocab = create_vocab(language, get_lang_class(language).Defaults)
    return vocab


def _fault_in(pattern: list[Any]) -> str | None:
    vocab = _vocab(OWN_RULES)
    matcher = Matcher(vocab, validate=True)
    try:
        matcher.add("trial", [pattern])
    except (ValueError, TypeError, re.error) as error:
        cause = str(error).strip().splitlines()[-1].removeprefix("- ")
        return f"spaCy refuses the pattern ({cause}); correct it"
    try:
        matcher(Doc(vocab, ["trial"]))
    except ValueError, AttributeError:
        return (
            "the pattern needs what only a trained pipeline sets, such as POS or LEMMA; "
            "match on TEXT, LOWER or SHAPE, or run that pipeline in a FILE.py:name labeler"
        )
    return None
