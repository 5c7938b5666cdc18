import pytest

from seqal.corpus import MAX_SENTENCE_LENGTH, MAX_WORD_LENGTH
from seqal.errors import MAX_FAULTS
from seqal.tagset import MAX_LABELS

SENTENCES = [
    (["Ana", "joined", "Norte", "Rail"], ["B-PER", "O", "B-ORG", "I-ORG"]),
    (["She", "left", "Rome"], ["O", "O", "B-LOC"]),
]
CLEAN = "Ana\tB-PER\njoined\tO\nNorte\tB-ORG\nRail\tI-ORG\n\nShe\tO\nleft\tO\nRome\tB-LOC\n"
either_extension = pytest.mark.parametrize("name", ["f.conll", "f.txt"])


def laid_out(row: str, opening: str = "") -> str:
    return "\n".join(
        opening
        + "".join(
            row.format(n=n, word=word, lemma=word.lower(), tag=tag) + "\n"
            for n, (word, tag) in enumerate(zip(*sentence, strict=True), 1)
        )
        for sentence in SENTENCES
    )


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "spaces": CLEAN.replace("\t", " "),
    "aligned with spaces": laid_out("  {word:10}{tag}  "),
    "aligned with tabs": CLEAN.replace("a\t", "a\t\t").replace("e\t", "e\t\t"),
    "tabs and spaces": CLEAN.replace("joined\t", "joined "),
    "trailing tabs": CLEAN.replace("\tO\n", "\tO\t\n"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "white-space break": CLEAN.replace("\n\n", "\n \t\n\n"),
    "no final newline": CLEAN.rstrip(),
    "lower-case prefixes": CLEAN.replace("B-", "b-").replace("I-", "i-").replace("\tO", "\to"),
    "commas": CLEAN.replace("\t", ",").replace("\n\n", "\n,\n"),
    "commas and spaces": CLEAN.replace("\t", ", "),
    "semicolons": "Token;Label\n" + CLEAN.replace("\t", ";"),
    "all quoted": laid_out('"{word}","{tag}"'),
    "all quoted with tabs": laid_out('"{word}"\t"{tag}"'),
    "header": "word\ttag\n" + CLEAN,
    "repeated header": laid_out("{word}\t{tag}", "word\ttag\n"),
    "tag first": laid_out("{tag} {word}"),
    "index first": laid_out("{n}\t{word}\t{tag}\t-\tanna"),
    "document and index first": laid_out("news {n} {word} {tag}"),
    "lemma and part of speech": laid_out("{word} {lemma} NN {tag}"),
    "part of speech first": laid_out("NN {word} {tag}"),
    "fillers": laid_out("{word} _ _ {tag}", "# id 52-f3\tdomain=en\n"),
    "chunks": laid_out("{word} NN B-NP {tag}"),
    "side column": laid_out("{n}\t{word}\t{tag}\tB-ORG#O\ts"),
    "metadata": laid_out("{word} {tag}", "# sent_id = 1\n# text = Jackie O\n"),
    "remarks": laid_out("{word} {tag}", "# checked\n#\n// seen twice by me\n"),
    "source lines": laid_out("{n}\t{word}\t{tag}", "#\tsome-paper\t[2009-10-17]\n"),
    "numbered words": laid_out("{n}\t{word}\t{tag}").replace("\n\n", "\n"),
    "numbered sentences": "Sentence #,Word,Tag\ns1,Ana,B-PER\n,joined,O\n,Norte,B-ORG\n"
    ",Rail,I-ORG\ns2,She,O\n,left,O\n,Rome,B-LOC\n",
}


@either_extension
@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_layouts_give_the_clean_corpus_and_no_note(load, caplog, form, name):
    tagged = load(SAME_AS_CLEAN[form], name)
    assert list(tagged) == SENTENCES
    assert not tagged.corpus.has_documents
    assert caplog.messages == []


@either_extension
@pytest.mark.parametrize("heading", ["Export of May\n\n", "My data\nword\ttag\n"])
def test_a_title_is_skipped_with_a_note(load, caplog, heading, name):
    assert list(load(heading + CLEAN, name)) == SENTENCES
    assert ["title" in note for note in caplog.messages] == [True]


@either_extension
@pytest.mark.parametrize("gap", [" ", "\t"])
def test_words_that_look_like_syntax(load, gap, name):
    tagged = load("#Paris B-LOC\n# O\nwins O\n\n% O\n#a=b O\n? ?\nO O\n".replace(" ", gap), name)
    assert list(tagged) == [
        (["#Paris", "#", "wins"], ["B-LOC", "O", "O"]),
        (["%", "#a=b", "?", "O"], ["O", "O", "?", "O"]),
    ]


@pytest.mark.parametrize("gap", [" ", "\t"])
@pytest.mark.parametrize("word", ["New\xa0York", "a\u2028b", "a\x85b", '"', "1,000", "\u3000"])
def test_unusual_characters_stay_in_their_word(load, word, gap):
    assert load(f"{word}{gap}B-LOC\nwins{gap}O\n").corpus.words == (word, "wins")


@pytest.mark.parametrize("gap", [",", "\t"])
def test_a_spreadsheets_quotes_are_undone(load, gap):
    assert load(f'""""{gap}O\n","{gap}O\nAna{gap}B-PER\n').corpus.words == ('"', ",", "Ana")


def test_a_document_mark_is_not_a_sentence(load):
    assert list(load("-DOCSTART- -X- -X- O\n\nAna NNP B-NP B-PER\n")) == [(["Ana"], ["B-PER"])]


@pytest.mark.parametrize("mark", ["-DOCSTART- -X- O O\n\n", "-DOCSTART-\n", "# newdoc id = a\n"])
def test_marks_group_sentences(load, mark):
    tagged = load(f"{mark}{CLEAN}\n{mark}{mark}{CLEAN}\n{mark}")
    assert tagged.corpus.document_bounds.tolist() == [0, 2, 4]


@pytest.mark.parametrize(
    "tags",
    [
        "B-A-B I-A-B I-A-B B-A-B O B-C",
        "I-A-B I-A-B I-A-B B-A-B O I-C",
        "B-A-B I-A-B E-A-B S-A-B O S-C",
        "B-A-B I-A-B L-A-B U-A-B O U-C",
        "B-A-B M-A-B E-A-B S-A-B O S-C",
    ],
)
def test_every_scheme_gives_the_same_spans(load, tags):
    tagged = load("".join(f"word {tag}\n" for tag in tags.split()))
    assert tagged.tags == ("B-A-B", "I-A-B", "I-A-B", "B-A-B", "O", "B-C")


def test_an_entity_does_not_cross_sentences(load):
    assert load("Ana I-PER\n\nBo I-PER\nRome I-LOC\n").tags == ("B-PER", "B-PER", "B-LOC")


def test_the_entity_column_with_most_spans_wins(load, caplog):
    text = laid_out("{n}\t{word}\tO\t{tag}").replace("Norte\tO", "Norte\tB-LOC")
    assert list(load(text)) == SENTENCES
    assert "read column 4" in caplog.text
    assert load(text, tag_column=3).tagset.labels == ("LOC",)


def test_chunks_are_read_only_without_an_entity_column(load):
    assert load("She PRP B-NP\nleft VBD B-VP\n").tags == ("B-NP", "B-VP")
    assert load("She PRP B-NP O\nleft VBD B-VP O\n").tags == ("O", "O")


@either_extension
@pytest.mark.parametrize("row", ["{0} {1}", "{1}\t{0}", "{0},{1}"])
def test_plain_tags(load, row, name):
    pairs = [("Dogs", "NOUN"), ("#", "SYM"), ("bark", "VERB"), ("loudly", "?"), ("at", "ADP")]
    tagged = load("".join(row.format(*pair) + "\n" for pair in pairs), name)
    assert (tagged.scheme, list(zip(tagged.corpus.words, tagged.tags, strict=True))) == (
        "plain",
        pairs,
    )


@either_extension
def test_words_alone_are_all_unknown(load, name):
    assert list(load("#Paris\nwins\n,\nO\n\nYes\n", name)) == [
        (["#Paris", "wins", ",", "O"], ["?"] * 4),
        (["Yes"], ["?"]),
    ]


def test_a_lone_header_is_skipped_only_in_a_spreadsheet(load):
    assert load("Word\nof\nword\n", "f.csv").corpus.words == ("of", "word")
    assert load("Word\nof\nword\n").corpus.words == ("Word", "of", "word")


def test_tags_without_labels(load, caplog):
    assert load("lung B\ncancer I\nkills O\n").tags == ("B-ENT", "I-ENT", "O")
    assert "ENT" in caplog.text


def test_labels_without_prefixes(load, refusal, caplog):
    text = "Ana PER\nRuiz PER\nleft O\nus O\n\n"
    assert "--format io" in refusal(text)[0]
    assert load(text, format="io").tags == ("B-PER", "I-PER", "O", "O")
    assert load(text, format="plain").tags == ("PER", "PER", "O", "O")
    assert load(text * 30).tags[:2] == ("B-PER", "I-PER")
    assert "--format plain" in caplog.text


def test_ambiguous_columns_name_the_option(load, refusal):
    tags = "Dogs NOUN NNS\nbark VERB VBP\n"
    assert "--tag-column" in refusal(tags)[0]
    assert load(tags, tag_column=3).tags == ("NNS", "VBP")
    words = "XA Ana B-PER\nYB left O\nZC us O\n"
    assert "--word-column" in refusal(words)[0]
    assert load(words, word_column=2).corpus.words == ("Ana", "left", "us")


@pytest.mark.parametrize(
    "options", [{"word_column": 0}, {"tag_column": 3}, {"word_column": 1, "tag_column": 1}]
)
def test_impossible_columns(refusal, options):
    assert "-column" in refusal(CLEAN, **options)[0]


@either_extension
@pytest.mark.parametrize("gap", [" ", "\t", ","])
@pytest.mark.parametrize("line", [1, 3])
@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("Bo PER", "'PER'"),
        ("Bo B_PER", "'B_PER'"),
        ("Bo B-", "'B-'"),
        ("Bo 0", "'0'"),
        ("Bo B-O", "'O'"),
        ("#Bo PER", "'PER'"),
        ("Bo", "'Bo'"),
        ("Bo ", "Bo"),
        ("#Bo", "'#Bo'"),
        ("Bo B-PER extra", "extra"),
    ],
)
def test_one_bad_row_is_one_fault_at_its_line(refusal, row, shown, line, gap, name):
    lines = CLEAN.replace("\t", " ").split("\n")
    lines[line - 1] = row
    (fault,) = refusal("\n".join(lines).replace(" ", gap), name)
    assert fault.startswith(f"{name}:{line}: ")
    assert shown in fault


@either_extension
def test_rows_without_tags_are_faults_even_as_the_majority(refusal, name):
    assert len(refusal("Ana B-PER\njoined\nthe\nfirm\n", name)) == 3


def test_faults_come_in_order_and_stop_at_twenty(refusal):
    faults = refusal("a O\nb O\nc O\nd X\ne\n" * 30)
    assert len(faults) == MAX_FAULTS
    assert [fault.split(":")[1] for fault in faults[:4]] == ["4", "5", "9", "10"]


@pytest.mark.parametrize(
    "text", ["B-PER\nO\nO\n", "1\tAna went to Rome today\n2\tShe liked it very much\n"]
)
def test_columns_that_hold_no_words(refusal, text):
    assert refusal(text)[0].startswith("f.conll:1: ")


def test_limits(load, refusal):
    assert len(load("a O\n" * MAX_SENTENCE_LENGTH + "\n" + "x" * MAX_WORD_LENGTH + " O\n")) == 2
    for text, line in [
        ("a O\n" + "x" * (MAX_WORD_LENGTH + 1) + " O\n", 2),
        ("a O\n\n" + "a O\n" * (MAX_SENTENCE_LENGTH + 1), 3),
        ("".join(f"a B-L{n}\n" for n in range(2 * MAX_LABELS)), MAX_LABELS + 1),
    ]:
        (fault,) = refusal(text)
        assert fault.startswith(f"f.conll:{line}: ")
        assert "limit" in fault
