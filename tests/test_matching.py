"""A labelled file meets a pool that has its texts, split otherwise."""

import json

import pytest

import seqal
from seqal.formats.spans import documents_of

TEXTS = {
    "a": (
        "Thanks. We saw Wham! Rap in antiRoman times. It was late.",
        [[15, 24, "X"], [32, 37, "Y"]],
    ),
    "b": ("Thanks.", [[0, 6, "X"]]),
    "c": ("Thanks.", [[0, 6, "Y"]]),
    "d": ("Ana left.\nBo stayed.", [[0, 3, "Y"]]),
}


@pytest.fixture
def read(tmp_path):
    def records(ids="abcd", labelled=True):
        rows = (
            {"id": id, "text": TEXTS[id][0], "page": 1}
            | ({"label": TEXTS[id][1]} if labelled else {})
            for id in ids
        )
        (tmp_path / "f.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
        return seqal.read(tmp_path / "f.jsonl")

    return records


@pytest.fixture
def create(tmp_path):
    def project(pool, **options):
        return seqal.Project.create(tmp_path / "p", pool, ["X", "Y"], config="fast", **options)

    return project


def documents(tagged):
    return [
        (one.metadata, one.text.strip(), one.spans, one.unknown) for one in documents_of(tagged)
    ]


@pytest.mark.parametrize("has_spans", [True, False])
def test_a_new_pool_is_cut_to_fit(create, read, caplog, has_spans):
    project = create(read(labelled=has_spans), labelled=read())
    assert documents(project.export(whole_pool=True)) == documents(read())
    assert caplog.messages == []
    project.add(read(labelled=False))
    assert list(project.pool) == list(read().corpus)


def test_plain_text_takes_the_ids_of_its_labelled_documents(create, read, tmp_path):
    (tmp_path / "f.txt").write_text("\n".join(text for text, _ in TEXTS.values()), "utf-8")
    project = create(seqal.read(tmp_path / "f.txt"), labelled=read())
    assert documents(project.export(whole_pool=True)) == documents(read())


def test_a_repeated_text_is_found_by_its_id(create, read):
    assert documents(create(read(labelled=False), labelled=read("c")).export()) == documents(
        read("c")
    )


def test_other_words_need_no_copy(create, read):
    words, tags = [["Ana", "left.", "Bo", "stayed."]], [["B-Y", "O", "?", "O"]]
    project = create(read(labelled=False))
    project.add(labelled=seqal.TaggedCorpus.from_sentences(words, tags))
    assert project.export().sentence_tags() == [["B-Y", "O", "O"], ["?", "O", "O"]]
    assert list(project.pool) == list(read(labelled=False).corpus)


def test_a_copy_made_later_stands_in_for_its_originals(create, read, caplog):
    project = create(read(labelled=False))
    size = len(project.pool)
    project.add(labelled=read())
    assert "Copied 1 sentence " in caplog.text
    assert project.add(labelled=read()).new == 0
    assert len(project.pool) == size + 1
    for whole_pool in (False, True):
        assert documents(project.export(whole_pool=whole_pool)) == documents(read())
    project.answer_all([seqal.Reply("here", ["O"] * 4, sentence=1)])
    assert len(project.export()) == len(read()) + 1


def test_text_that_the_pool_lacks_is_added_with_a_note(create, read, caplog):
    assert documents(create(read("b"), labelled=read("bd")).export()) == documents(read("bd"))
    assert caplog.messages == ["Added 2 labelled sentences that the pool lacked."]
