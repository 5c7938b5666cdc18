import pytest

from seqal.corpus import Metadata

SHEET = 'id,body,lang\n007,"Ana left, and ""ran"".\nBo stayed here.",en\n8,We all went home,\n'
SENTENCES = ['Ana left , and " ran " .', "Bo stayed here .", "We all went home"]


def sentences(tagged):
    return list(map(" ".join, tagged.corpus))


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        SHEET.replace(",", ";").replace("left;", "left,"),
        SHEET.replace(",", "\t").replace("left\t", "left,"),
        "Our texts,,\n,,\n" + SHEET + ",,\n",
        "sep=,\n" + SHEET,
    ],
)
def test_a_sheet_of_texts(load, text):
    tagged = load(text, "f.csv")
    assert sentences(tagged) == SENTENCES
    assert set(tagged.tags) == {"?"}
    assert tagged.corpus.metadata == (Metadata("007", {"lang": "en"}), Metadata("8", {"lang": ""}))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('Reviews of May\n\nreview\n"Yes, we did"\n"No, we left"\n', "f.csv"),
        ('body,kind\n"Yes, we did it",text\n"No, we left it",text\n', "f.csv"),
        ("Text\nYes, we did\nNo, we left\n", "f.csv"),
        ('"Yes, we did it."\n"No, we left it."\n', "f.csv"),
        ("text\tn\nYes, we did\t1\nNo, we left\t2\n", "f.txt"),
        ('{"text": "Yes, we", "label": "a"}\n{"text": "No, we", "tags": ["b"]}', "f.jsonl"),
        ('[{"id": "a", "body": "Yes, we did"},\n {"id": "b", "body": "No, we left"}]', "f.json"),
    ],
)
def test_other_shapes(load, text, name):
    assert [words[:3] for words in load(text, name).corpus] == [
        ["Yes", ",", "we"],
        ["No", ",", "we"],
    ]


def test_two_columns_of_prose_need_the_option(load, refusal):
    text = "title,body\nA day in Rome,We all went there\n"
    assert "'title', 'body'; name one with --text-column" in refusal(text, "f.csv")[0]
    assert "did you mean 'body'" in refusal(text, "f.csv", text_column="bdy")[0]
    tagged = load(text, "f.csv", text_column="body")
    assert sentences(tagged) == ["We all went there"]
    assert tagged.corpus.metadata == (Metadata(None, {"title": "A day in Rome"}),)


def test_a_column_of_words_called_text_is_not_a_pool(load):
    assert load("text,tag\nNew York,B-LOC\nwon,O\n", "f.csv").tags == ("B-LOC", "O")


def test_an_empty_text_gets_a_note(load, caplog):
    assert len(load("id,text\n1,We went home\n2,\n", "f.csv")) == 1
    assert "empty texts (1)" in caplog.text


@pytest.mark.parametrize(
    ("row", "shown"), [("3,Yes, we did\n", "3 of 2 cells"), ('3,"Yes we did\n4,No\n', "quote")]
)
def test_a_bad_row(refusal, row, shown):
    (fault,) = refusal("id,text\n1,We went home\n2,So did they\n" + row, "f.csv")
    assert fault.startswith("f.csv:4: ")
    assert shown in fault
