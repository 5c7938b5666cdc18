"""Plain text, with no tags."""

from collections.abc import Iterator
from itertools import chain

from seqal.errors import quote
from seqal.formats.draft import Draft
from seqal.formats.offsets import sources_of
from seqal.formats.reading import Reading
from seqal.formats.source import split_lines
from seqal.formats.splitting import split_plain_text
from seqal.formats.tokenizing import is_tokenised, is_unspaced
from seqal.formats.writing import document_openers
from seqal.tagged import TaggedCorpus


def read(reading: Reading) -> TaggedCorpus:
    text = reading.text
    documents = list(split_plain_text(text, reading.lang))
    if not documents:
        reading.refuse_as_empty()
    sources = iter(sources_of(text, list(chain.from_iterable(documents))))
    draft = Draft(is_raw=not is_tokenised(text))
    line, reached = 1, 0
    for sentences in documents:
        draft.start_document()
        for words in sentences:
            line += len(split_lines(text[reached : words[0][0]])) - 1
            reached = words[0][0]
            draft.add_sentence(
                [text[a:b] for a, b in words], None, [line] * len(words), next(sources)
            )
    if reading.lang and is_unspaced(draft.words):
        first = next(n for n, word in enumerate(draft.words) if is_unspaced([word]))
        reading.refuse(
            draft.lines[first],
            f"{quote(draft.words[first])} has no spaces between its words; "
            "name its language with --lang, such as zh, ja or th",
        )
    return draft.finish(reading)


def render(tagged: TaggedCorpus) -> Iterator[str]:
    """The original text where it was kept; then, in case that splits otherwise, the words."""
    corpus = tagged.corpus
    if all(corpus.sources):
        yield "".join(corpus.source(index).text for index in range(len(corpus)))
    openers = document_openers(corpus) - {0}
    yield "".join(
        ("\n" if index in openers else "") + " ".join(words) + "\n"
        for index, words in enumerate(corpus)
    )
