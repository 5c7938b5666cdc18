"""Words and tags into spaCy's Docs, and back."""

from itertools import chain

from spacy.tokens import Doc
from spacy.vocab import Vocab


def as_doc(vocab: Vocab, sentences: list[list[str]], tags: list[list[str]] | None = None) -> Doc:
    starts = [at == 0 for sentence in sentences for at in range(len(sentence))]
    return Doc(vocab, list(chain(*sentences)), sent_starts=starts, ents=tags and list(chain(*tags)))


def tags_of(docs: list[Doc]) -> list[str]:
    return [f"{one.ent_iob_}-{one.ent_type_}" if one.ent_type else "O" for one in chain(*docs)]
