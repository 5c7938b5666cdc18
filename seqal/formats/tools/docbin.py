"""spaCy's DocBin."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from seqal.errors import InputError
from seqal.formats.entries import entry_of
from seqal.formats.gathering import Entry, Mark, gather
from seqal.formats.reading import Reading
from seqal.formats.records import OWN_KEY, BadRecordError, packed
from seqal.formats.spans import Document, documents_of, touched
from seqal.formats.splitting import group_words
from seqal.formats.tokenizing import Range
from seqal.tagged import TaggedCorpus

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

_OTHER_ANNOTATION = {
    "TAG": "tags",
    "POS": "parts of speech",
    "MORPH": "morphology",
    "LEMMA": "lemmas",
    "DEP": "dependencies",
    "ENT_KB_ID": "entity links",
}


def read(reading: Reading) -> TaggedCorpus:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        docs = list(DocBin().from_bytes(reading.data).get_docs(Vocab()))
    except ValueError, KeyError, TypeError, IndexError:
        raise InputError(
            f"{reading.path}: this is not a whole DocBin; save it again with DocBin.to_disk"
        ) from None
    reading.unit = "document"
    entries = []
    for number, doc in enumerate(docs, 1):
        try:
            entries.append(_entry(reading, doc, number))
        except (BadRecordError, ValueError) as error:
            reading.fault(number, " ".join(str(error).split()))
    return gather(reading, entries)


def _entry(reading: Reading, doc: Doc, number: int) -> Entry:
    """Entities come from `doc.ents` or, if those are not set, from the only span group."""
    groups = dict(doc.spans)
    from_group = len(groups) == 1 and not doc.ents
    spans = list(groups.popitem()[1] if from_group else doc.ents)
    marks = [Mark(span.start_char, span.end_char, span.label_) for span in spans]
    record = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
    text = doc.text
    entry = entry_of(json.loads(json.dumps(record, default=str)), text, [], marks, "outside")
    entry.line = number
    sentences = list(doc.sents) if doc.has_annotation("SENT_START") else []
    words = [
        [(token.idx, token.idx + len(token)) for token in sentence if token.text.strip()]
        for sentence in sentences or [doc[:]]
    ]
    entry.sentences = list(filter(None, words)) if sentences else group_words(text, words[0])
    if not from_group:
        entry.unknown = [(token.idx, token.idx + len(token)) for token in doc if not token.ent_iob]
    for name, group in groups.items():
        reading.leave_out(f"spans of the group {name!r}", len(group))
    for attribute, things in _OTHER_ANNOTATION.items():
        reading.leave_out(f"documents' {things}", doc.has_annotation(attribute))
    reading.leave_out("documents' categories", bool(doc.cats))
    reading.leave_out("values of extension attributes", len(doc.user_data) - len(record))
    return entry


def render(tagged: TaggedCorpus) -> Iterator[bytes]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocab = Vocab()
    docs = (_doc(vocab, document) for document in documents_of(tagged))
    attributes = ["SENT_START", "ENT_IOB", "ENT_TYPE"]
    yield DocBin(attributes, store_user_data=True, docs=docs).to_bytes()


def _doc(vocab: Vocab, document: Document) -> Doc:
    from spacy.tokens import Doc, Span

    text = document.text
    tokens, spaces = _tokens(document)
    openers = {0, *(sentence[0][0] for sentence in document.sentences[1:])}
    doc = Doc(
        vocab,
        words=[text[start:end] for start, end in tokens],
        spaces=spaces,
        sent_starts=[start in openers for start, _ in tokens],
        user_data=packed(document.metadata, ("id", OWN_KEY)),
    )
    entities = [
        Span(doc, *touched(tokens, start, end), label) for start, end, label in document.spans
    ]
    taken = {token.i for entity in entities for token in entity}
    unknown, words = set(document.unknown), set(document.words)
    # White space is outside only where all is known, as an unknown entity could hold it.
    outside = [
        doc[n : n + 1]
        for n, token in enumerate(tokens)
        if n not in taken and token not in unknown and (token in words or not unknown)
    ]
    doc.set_ents(entities, outside=outside, default="missing")
    return doc


def _tokens(document: Document) -> tuple[list[Range], list[bool]]:
    """The words, and a token for any white space that is more than one space after a word."""
    text = document.text
    tokens: list[Range] = []
    spaces: list[bool] = []
    reached = 0
    for start, end in [*document.words, (len(text), len(text))]:
        if tokens and reached < start and text[reached] == " ":
            spaces[-1] = True
            reached += 1
        for token in ((reached, start), (start, end)):
            if token[0] < token[1]:
                tokens.append(token)
                spaces.append(False)
        reached = end
    return tokens, spaces
