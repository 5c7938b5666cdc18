import pytest

from seqal.errors import InputError
from seqal.formats import read


def part(name, *sentences, number=0):
    blocks = (
        "".join(
            f"{name}  {number}  {n}  word{n}  NN  (NP*)  -  -  -  Ana   {mark}   (V*)   (3)\n"
            for n, mark in enumerate(sentence.split())
        )
        for sentence in sentences
    )
    body = "\n".join(blocks)
    return f"#begin document ({name}); part {number:03}\n{body}\n#end document\n"


NEWS = part("nw/a", "(ORG* * *) (DATE) *", "* *") + part("nw/a", "(GPE)", number=1)
NEWS_TAGS = [["B-ORG", "I-ORG", "I-ORG", "B-DATE", "O"], ["O", "O"], ["B-GPE"]]


@pytest.mark.parametrize("name", ["a.v4_gold_conll", "a.conll", "a.txt"])
def test_brackets_become_spans_and_parts_documents(load, caplog, name):
    tagged = load(NEWS, name)
    assert tagged.sentence_tags() == NEWS_TAGS
    assert tagged.corpus.sentence(1) == ["word0", "word1"]
    assert tagged.corpus.document_bounds.tolist() == [0, 2, 3]
    assert caplog.messages == []


def test_parts_are_found_without_their_marks(load):
    text = "".join(line for line in NEWS.splitlines(keepends=True) if line[0] != "#")
    assert load(text).corpus.document_bounds.tolist() == [0, 2, 3]


def test_another_column(load):
    tagged = load(NEWS, tag_column=5)
    assert (tagged.scheme, set(tagged.tags)) == ("plain", {"NN"})


def test_a_folder_gives_its_gold_files_and_unannotated_parts_stay_unknown(tmp_path, caplog):
    for name, text in {
        "nw/00/a.v4_gold_conll": NEWS,
        "nw/00/a.v4_auto_conll": NEWS,
        "nw/00/a.v4_gold_skel": NEWS,
        "pt/b.gold_conll": part("pt/b", "* *") + part("pt/c", "- -"),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert read(tmp_path).sentence_tags() == [*NEWS_TAGS, ["?", "?"], ["?", "?"]]
    (note,) = caplog.messages
    assert "pt/b part 000, pt/c part 000" in note


def test_a_folder_reports_the_faults_of_every_file(tmp_path):
    with pytest.raises(InputError, match="gold_conll"):
        read(tmp_path)
    for name in "ab":
        (tmp_path / f"{name}.gold_conll").write_text(part(name, "(ORG* *"))
    with pytest.raises(InputError, match=r"a\.gold_conll:2: .*\n.*b\.gold_conll:2: "):
        read(tmp_path)


@pytest.mark.parametrize(
    ("marks", "line"), [("* (ORG* *", 3), ("(GPE) *)", 3), ("(ORG* (GPE)", 3), ("ORG (GPE)", 2)]
)
def test_bad_brackets(refusal, marks, line):
    (fault,) = refusal(part("a", marks), "a.gold_conll")
    assert fault.startswith(f"a.gold_conll:{line}: ")


def test_a_short_row(refusal):
    (fault,) = refusal(NEWS + "nw/a 1 0 word\n", "a.gold_conll")
    assert "4 of the 11 columns" in fault
