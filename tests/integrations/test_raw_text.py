"""A pool, `seqal tag`, `predict` and an exported pipeline split raw text alike."""

import io
import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import spacy

import seqal
from seqal.formats.spans import documents_of

PROSE = (
    "Dr. Maria Costa, of Oslo-based Norte Rail, didn't stay in Porto.\r\n"
    "Norte Rail in Lisbon\r\n\r\n"
    '"We met Ana Silva (Norte Rail\'s chief) in Madrid," he said. 😀 Rome was next!\n'
)
SPLIT = (
    "Maria Costa-Silva joined Lisbon-based Norte Rail . She cannot stay .\nThey met in Porto .\n"
)


def entities_in(path, **options):
    found, shift = [], 0
    for document in documents_of(seqal.read(path, **options)):
        found += [(shift + start, shift + end, label) for start, end, label in document.spans]
        shift += len(document.text)
    return found


@pytest.mark.parametrize("language", ["en", "xx"])
def test_the_command_predict_and_the_pipeline_agree(model, cli, language):
    model = replace(model, language=language)
    model.save("model")
    cli("export", "model", "--spacy", "pipeline")
    nlp = spacy.load("pipeline")
    for text in (PROSE, SPLIT):
        Path("raw.txt").write_bytes(text.encode())
        cli("tag", "model", "raw.txt", "--out", "tagged.jsonl", "--force")
        doc, (predicted,) = nlp(text), model.predict([text])
        assert len(predicted) > 2
        assert entities_in("tagged.jsonl") == [(one.start, one.end, one.label) for one in predicted]
        assert [(e.start_char, e.end_char, e.label_, e._.seqal_confidence) for e in doc.ents] == [
            (one.start, one.end, one.label, one.confidence) for one in predicted
        ]
        assert len(doc) == len(nlp.make_doc(text))
        assert [t._.seqal_uncertainty is None for t in doc] == [t.is_space for t in doc]


@pytest.mark.parametrize(("lang", "word"), [(None, "didn't"), ("en", "n't")])
def test_a_model_splits_text_as_its_pool_was_split(new_project, cli, lang, word):
    Path("raw.txt").write_bytes(PROSE.encode())
    project = new_project(pool=seqal.read("raw.txt", lang=lang), labels=["ORG"])
    title = ["Norte", "Rail", "in", "Lisbon"]
    project.add(labelled=seqal.TaggedCorpus.from_sentences([title], [["B-ORG", "I-ORG", "O", "O"]]))
    cli("train", project.path, "--out", "model")
    cli("tag", "model", "raw.txt", "--out", "tagged.conll")
    assert list(seqal.read("tagged.conll").corpus) == list(project.pool)
    assert word in project.pool.words


def test_tagging_a_pipe(model_folder, cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"She joined Norte Rail.\n")))
    assert cli("tag", model_folder, "-").out == (
        "She\tO\njoined\tO\nNorte\tB-ORG\nRail\tI-ORG\n.\tO\n\n"
    )


def test_exporting_to_a_pipe(new_project, small, cli):
    project = new_project(labelled=small)
    lines = cli("export", project.path, "--out", "-", "--format", "jsonl").out.splitlines()
    assert [json.loads(line)["tags"] for line in lines] == small.sentence_tags()


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("", "give one of"),
        ("--out a.conll --spacy b", "give one of"),
        ("--out a.conll --lang en", "--lang is for --spacy"),
        ("--spacy b --all", "are for --out"),
    ],
)
def test_export_options_that_do_not_go_together(cli, options, shown):
    assert shown in cli("export", "news", *options.split(), code=2).err


@pytest.mark.parametrize("format", ["label-studio", "prodigy"])
def test_predictions_do_not_become_answers_unasked(model_folder, new_project, cli, format):
    Path("raw.txt").write_text("She joined Norte Rail.\nIt rained.\n", "utf-8")
    cli("tag", model_folder, "raw.txt", "--to", format, "--out", "tagged.json")
    written = Path("tagged.json").read_text("utf-8")
    assert '"ORG"' in written
    assert '"annotations"' not in written and '"accept"' not in written
    project = new_project(pool=seqal.read("raw.txt"), labels=["ORG"])
    assert "--predictions" in cli("add", project.path, "--labelled", "tagged.json", code=1).err
    cli("convert", "tagged.json", "again.json", "--to", format, "--predictions")
    assert Path("again.json").read_text("utf-8") == written
    taken = cli("add", project.path, "--labelled", "tagged.json", "--predictions")
    assert "a model's predictions" in taken.err
    assert project.export().tags == ("O", "O", "B-ORG", "I-ORG", "O", "O", "O", "O")


def test_a_prediction_that_someone_accepted_is_an_answer(model_folder, cli):
    Path("raw.txt").write_text("She joined Norte Rail.\n", "utf-8")
    task = json.loads(cli("tag", model_folder, "raw.txt", "--to", "prodigy").out)
    Path("done.jsonl").write_text(json.dumps(task | {"answer": "accept"}), "utf-8")
    done = seqal.read("done.jsonl")
    assert (done.tags, done.predicted) == (("O", "O", "B-ORG", "I-ORG", "O"), False)
