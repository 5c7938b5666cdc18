import pytest

from seqal.corpus import Source


def row(number, word, upos="X", misc="_"):
    return f"{number}\t{word}\t_\t{upos}\tx\t_\t0\tdep\t_\t{misc}\n"


TREEBANK = (
    "# newdoc\n# text = Ana, #1\n"
    + row(1, "Ana", "PROPN", "SpaceAfter=No")
    + row(2, ",", "PUNCT")
    + row(3, "#1", "_")
    + "\n# text = del mar\n"
    + row("1-2", "del", "_")
    + row(1, "de", "ADP")
    + row(2, "el", "DET")
    + row("2.1", "es", "AUX")
    + row(3, "mar", "NOUN")
)


@pytest.mark.parametrize("name", ["f.conllu", "f.conll", "f.txt"])
def test_without_entities_the_tags_are_upos(load, name):
    tagged = load(TREEBANK, name)
    assert tagged.scheme == "plain"
    assert list(tagged) == [
        (["Ana", ",", "#1"], ["PROPN", "PUNCT", "?"]),
        (["de", "el", "mar"], ["ADP", "DET", "NOUN"]),
    ]
    assert tagged.corpus.document_bounds.tolist() == [0, 2]


def test_the_text_is_kept_where_the_words_align(load):
    sources = load(TREEBANK, "f.conllu").corpus.sources
    assert sources == (Source("Ana, #1 ", ((0, 3), (3, 4), (5, 7))), None)


@pytest.mark.parametrize("key", ["NE", "NER", "name"])
def test_entities_in_misc(load, key):
    text = row(1, "Ana", misc=f"A=b|{key}=U-PER") + row(2, "Bo", misc=f"{key}=U-PER") + row(3, "go")
    assert load(text, "f.conllu").tags == ("B-PER", "B-PER", "O")
    assert load(text, "f.conllu", tag_column=4).tags == ("X", "X", "X")


def test_entities_in_an_eleventh_column(load):
    text = row(1, "Ana", misc="_\tB-PER") + row(2, "left", misc="_\tO")
    assert load(text, "f.conllu").tags == ("B-PER", "O")


@pytest.mark.parametrize(("cells", "tags"), [("O_", "O?"), ("*_", "O?"), ("__", "OO")])
def test_a_declared_entity_column(load, cells, tags):
    text = "# global.columns = ID FORM UPOS MY:NE\n1\tAna\tPROPN\tB-PER\n"
    text += f"2\tleft\tVERB\t{cells[0]}\n3\tus\tPRON\t{cells[1]}\n"
    assert load(text, "f.conllup").tags == ("B-PER", *tags)


def test_faults(refusal):
    text = row(1, "a", misc="NE=PER") + "2\tb\t_\n" + row("x", "c") + row(1, "d")
    places = [fault.split(" ")[0] for fault in refusal(text, "f.conllu")]
    assert places == [f"f.conllu:{line}:" for line in (1, 2, 3, 4)]
