import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

import seqal
from seqal.errors import ConfigError, InputError
from seqal.models.hub import language_of
from seqal.models.raw import RawTexts, corpus_of, tokenizer_language
from seqal.tagset import spans_of

SENTENCE = ["Ana", "joined", "Norte", "Rail"]
WORD_LEVEL = {"model.encoder": "cnn", "words.vectors": "none", "words.width": 16}


def briefly(tagged, **settings):
    return seqal.train(tagged, settings=WORD_LEVEL | {"training.steps": 15} | settings)


def test_a_stop_is_apart_from_the_entity_before_it(model):
    (found,) = model.predict(["She joined Norte Rail."])
    assert [(one.start, one.end, one.text, one.label) for one in found] == [
        (11, 21, "Norte Rail", "ORG")
    ]
    assert 0 < found[0].confidence <= 1


@pytest.mark.parametrize(
    "before",
    ["😀 ", "Hello.\r\n", "\n" * 1000, "Ali 😀 زار دبي. ", "\ud83d ", "x" * 20_000 + "\n"],
    ids=["emoji", "crlf", "line breaks", "right to left", "half an emoji", "huge word"],
)
def test_offsets_index_the_given_string(model, before):
    text = f"{before}She joined Norte Rail."
    (found,) = model.predict([text])
    assert all(text[one.start : one.end] == one.text for one in found)
    assert (found[-1].start, found[-1].text) == (len(before) + 11, "Norte Rail")


def test_empty_texts_keep_their_places(model):
    found = model.predict(iter(["", "She joined Norte Rail.", " \r\n", "She joined Norte Rail."]))
    assert [len(entities) for entities in found] == [0, 1, 0, 1]
    assert found[1] == found[3]
    assert model.predict([]) == []
    assert model.predict([""]) == [[]]


def test_strings_are_split_as_files_are(tmp_path):
    text = "Dr. Silva left. She didn't stay.\r\nA title\r\n\r\nNorte Rail (Porto) grew."
    (tmp_path / "raw.txt").write_bytes(text.encode())
    read = seqal.read(tmp_path / "raw.txt", lang="en").corpus
    split = RawTexts.split([text], "en").corpus
    assert list(split) == list(read)
    assert split.document_bounds.tolist() == read.document_bounds.tolist() == [0, 3, 4]


def test_a_sentence_over_the_limit_is_cut():
    corpus = corpus_of(["a"] * 20_006, [0, 5, 5], [0])
    assert corpus.sentence_bounds.tolist() == [0, 5, 10_005, 20_005, 20_006]


def test_confidence_is_the_share_of_all_paths_that_hold_the_span(model):
    corpus, tags = seqal.Corpus.from_sentences([SENTENCE]), model.tagset.tags
    scores = model.posterior(model.featurizer.features(corpus), np.arange(1)).scores
    paths = [
        path
        for path in itertools.product(range(len(tags)), repeat=len(SENTENCE))
        if not model.tagset.continues[path[0]] and model.tagset.legal[path[:-1], path[1:]].all()
    ]
    emissions = torch.from_numpy(scores).expand(len(paths), -1, -1)
    mask = torch.ones(len(paths), len(SENTENCE), dtype=torch.bool)
    with torch.no_grad():
        weights = model.network.decoder.crf(emissions, torch.tensor(paths), mask, "none")
    chances = dict(zip(paths, weights.softmax(0).tolist(), strict=True))
    beliefs, (best,) = model.beliefs(corpus), model.tag([SENTENCE])
    assert [span[:3] for span in beliefs.spans()] == spans_of(best) != []
    for *span, confidence in beliefs.spans():
        holding = (
            p for path, p in chances.items() if tuple(span) in spans_of([tags[t] for t in path])
        )
        assert confidence == pytest.approx(sum(holding), abs=1e-4)
    for word, tag in enumerate(best):
        wrong = sum(p for path, p in chances.items() if tags[path[word]] != tag)
        assert beliefs.uncertainties[word] == pytest.approx(wrong, abs=1e-4)


def test_an_lstm_gives_the_chance_of_its_own_steps(small):
    model = briefly(small, **{"model.decoder": "lstm", "training.learning_rate": 0.02})
    corpus = small.select(np.arange(30)).corpus
    local = model.posterior(model.featurizer.features(corpus), np.arange(30)).marginals
    spans = list(model.beliefs(corpus).spans())
    assert any(end - start > 1 for start, end, _, _ in spans)
    for start, end, label, confidence in spans:
        begin, inside = model.tagset.tags_of(label)
        stop = 1 if end in corpus.sentence_bounds else 1 - local[end, inside]
        steps = local[start, begin] * local[start + 1 : end, inside].prod()
        assert confidence == pytest.approx(steps * stop, abs=1e-4)


def test_plain_tags_give_every_word():
    tagged = seqal.TaggedCorpus.from_sentences([["Ana", "left", "."]], [["PROPN", "VERB", "O"]])
    (found,) = briefly(tagged, **{"training.learning_rate": 0.02}).predict(["Ana  left."])
    assert [(one.start, one.text, one.label) for one in found] == [
        (0, "Ana", "PROPN"),
        (5, "left", "VERB"),
        (9, ".", "O"),
    ]


def test_a_model_keeps_the_language_of_its_text(model, tmp_path):
    spanish = ("El tren de la mañana llegó a la estación con una hora de retraso " * 9).split()
    assert language_of(seqal.Corpus.from_sentences([spanish])) == "es"
    assert model.language == "en"
    replace(model, language="es").save(tmp_path / "model")
    assert seqal.load(tmp_path / "model").language == "es"
    assert [tokenizer_language(code) for code in ("es", "qu")] == ["es", "xx"]


@pytest.mark.parametrize(
    ("texts", "lang", "error", "message"),
    [
        ("Ana left.", None, InputError, "give a list of strings"),
        ([SENTENCE], None, InputError, "text 0: .* is not a string"),
        (["Ana left."], "klingon", ConfigError, "spaCy has no language 'klingon'"),
    ],
)
def test_bad_input_is_named(model, texts, lang, error, message):
    with pytest.raises(error, match=message):
        model.predict(texts, lang)
