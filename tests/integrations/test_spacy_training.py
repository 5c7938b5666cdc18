from dataclasses import replace

import pytest
import spacy
import torch
from spacy.tokens import Doc, Span
from spacy.training import Example

import seqal
from seqal.errors import ConfigError, InputError
from seqal.models import tagger

WORDS = ["She", "joined", "Norte", "Rail", "."]
QUICK = {
    "preset": "fast",
    "settings": {"words.vectors": "none", "training.steps": 20, "training.learning_rate": 0.01},
}


def untrained(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("seqal", config=QUICK | config)
    return nlp


def examples_of(docs):
    return [Example(Doc(doc.vocab, [token.text for token in doc]), doc) for doc in docs]


@pytest.fixture
def trainings(monkeypatch):
    """The annotations of each call of the training routine."""
    calls, train = [], tagger.train
    monkeypatch.setattr(tagger, "train", lambda *given: (calls.append(given[2]), train(*given)))
    return calls


def test_partly_annotated_docs_train_the_same_model_as_a_file(small, as_docs, trainings):
    rows = [row if n % 2 else ["?"] * len(row) for n, row in enumerate(small.sentence_tags())]
    partial = replace(small, tags=tuple(tag for row in rows for tag in row))
    nlp = untrained()
    examples = examples_of(as_docs(partial, nlp.vocab))
    nlp.initialize(lambda: examples)
    nlp.update(examples[:3])
    learned = nlp.get_pipe("seqal").tagger.network.weights()
    assert [annotations.to_tagged().tags for annotations in trainings] == [partial.tags]
    direct = seqal.train(partial, QUICK["preset"], QUICK["settings"]).network.weights()
    assert all(torch.equal(learned[name], direct[name]) for name in direct)


def test_a_given_model_changes_only_when_there_is_something_to_learn(pipeline, model, trainings):
    nlp = pipeline()
    nlp.initialize()
    assert [ent.label_ for ent in nlp("She joined Norte Rail.").ents] == ["ORG"]
    assert trainings == []
    tags = [[None, None, "B-ORG", "I-ORG", None], [None, "B-DEED", None, None, None]]
    for example in examples_of(Doc(nlp.vocab, WORDS, ents=row) for row in tags):
        nlp.update([example])
    assert nlp.get_pipe("seqal").labels == (*model.tagset.labels, "DEED")
    assert [annotations.words_labelled for annotations in trainings] == [3]
    assert ("Maria Costa", "PER") in [(e.text, e.label_) for e in nlp("They met Maria Costa.").ents]


def test_a_given_model_keeps_its_shape(pipeline):
    nlp = pipeline(settings={"head.hidden": 8})
    examples = examples_of([Doc(nlp.vocab, WORDS, ents=["O", "O", "B-ORG", "I-ORG", "O"])])
    with pytest.raises(ConfigError, match="change the shape"):
        nlp.initialize(lambda: examples)


@pytest.mark.parametrize("attribute", ["tag", "pos"])
def test_plain_tags(attribute):
    nlp, tags = untrained(attribute=attribute), ["PRON", "VERB", "PROPN", "PROPN", "PUNCT"]
    examples = examples_of([Doc(nlp.vocab, WORDS, tags=tags, pos=tags)])
    nlp.initialize(lambda: examples)
    assert nlp.evaluate(examples)[f"{attribute}_acc"] == 1
    doc = nlp.make_doc("She joined  Norte Rail.")
    setattr(doc[0], f"{attribute}_", "X")
    assert [getattr(token, f"{attribute}_") for token in nlp(doc)] == ["X", "VERB", "", *tags[2:]]
    assert not doc.has_annotation("ENT_IOB")


def test_a_span_group():
    nlp = untrained(spans_key="sc")
    doc = Doc(nlp.vocab, WORDS)
    doc.spans["sc"] = [Span(doc, 2, 4, "ORG")]
    nlp.initialize(lambda: examples_of([doc, Doc(nlp.vocab, WORDS)]))
    assert nlp.evaluate(examples_of([doc]))["spans_sc_f"] == 1
    doc.spans["sc"].append(Span(doc, 2, 3, "LOC"))
    with pytest.raises(InputError, match="'Norte Rail' and 'Norte' overlap"):
        nlp.update(examples_of([doc]))


def test_pos_holds_only_universal_tags():
    learner = untrained(attribute="tag")
    learner.initialize(lambda: examples_of([Doc(learner.vocab, WORDS, tags=["NNP"] * 5)]))
    nlp = untrained(attribute="pos")
    nlp.get_pipe("seqal").tagger = learner.get_pipe("seqal").tagger
    with pytest.raises(ConfigError, match="'NNP' is not a universal part of speech"):
        nlp("Norte")
