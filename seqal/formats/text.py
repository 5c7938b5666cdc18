"""Plain text, with no tags."""

from collections.abc import Iterator
from itertools import chain

from seqal.corpus import Source
from seqal.errors import quote
from seqal.formats.draft import Draft
from seqal.formats.offsets import sources_of
from seqal.formats.passages import documents_among, paragraphs_of, wrap_width
from seqal.formats.reading import Reading
from seqal.formats.source import line_ends
from seqal.formats.splitting import group_passages
from seqal.formats.tokenizing import Sentence, count_stops, is_unspaced, split_words, stand_apart
from seqal.formats.writing import Place
from seqal.tagged import TaggedCorpus


def read(reading: Reading) -> TaggedCorpus:
    text, head = reading.text, reading.head.text
    paragraphs = paragraphs_of(text)
    if not paragraphs:
        reading.refuse_as_empty()
    is_split = reading.agreed("split", stand_apart(reading.total("stops", count_stops(text))))
    width = reading.choose("width", lambda: wrap_width(head, paragraphs_of(head)))
    is_open = reading.carried.get("open paragraph", False)
    ends_paragraph = line_ends(text[paragraphs[-1][-1].end :]) > 1
    reading.carried["open paragraph"] = not ends_paragraph
    has_blank_lines = reading.anywhere(
        "blank lines", len(paragraphs) > 1 or (ends_paragraph and bool(reading.ahead))
    )
    passages = documents_among(text, paragraphs, width, has_blank_lines)
    ranges = split_words(text, reading.lang, is_split)
    documents = list(group_passages(text, ranges, passages, is_split))
    if not documents:
        reading.refuse_as_empty()
    sources = iter(_sources(reading, list(chain.from_iterable(documents))))
    draft = Draft(is_raw=not is_split)
    line, reached = 1, 0
    for sentences in documents:
        if draft.words or not (is_open and has_blank_lines):
            draft.start_document()
        for words in sentences:
            line += line_ends(text[reached : words[0][0]])
            reached = words[0][0]
            draft.add_sentence(
                [text[a:b] for a, b in words], None, [line] * len(words), next(sources)
            )
    if reading.lang and reading.is_first and is_unspaced(draft.words):
        first = next(n for n, word in enumerate(draft.words) if is_unspaced([word]))
        reading.refuse(
            draft.lines[first],
            f"{quote(draft.words[first])} has no spaces between its words; "
            "name its language with --lang, such as zh, ja or th",
        )
    return draft.finish(reading)


def _sources(reading: Reading, sentences: list[Sentence]) -> list[Source]:
    """White space goes with the sentence before it, even where that is in another piece."""
    start = 0 if reading.is_first else sentences[0][0][0]
    indent = reading.ahead[: len(reading.ahead) - len(reading.ahead.lstrip())]
    return sources_of(reading.text + indent, sentences, start)


def render(tagged: TaggedCorpus, place: Place | None = None) -> Iterator[str]:
    """The original text where it was kept; then, in case that splits otherwise, the words."""
    corpus = tagged.corpus
    place = place or Place.of(corpus)
    if place.has_sources:
        yield "".join(corpus.source(index).text for index in range(len(corpus)))
    openers = place.openers(corpus) - (set() if place.sentences else {0})
    yield "".join(
        ("\n" if index in openers else "") + " ".join(words) + "\n"
        for index, words in enumerate(corpus)
    )
