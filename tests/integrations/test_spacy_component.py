import numpy as np
import pytest
from spacy.tokens import Doc, DocBin, Span

import seqal
from seqal.errors import ConfigError, ModelError
from seqal.tagset import spans_of

TEXT = "She joined Norte Rail."
PROSE = (
    "Dr. Ana Silva joined Norte Rail.  She didn't stay in Porto.\r\nNorte Rail in Lisbon\r\n\r\n"
    '\t"We met Maria Costa (of Norte Rail) in Madrid," he said. 😀 Rome was next!\n'
)


def entities(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


def iob(doc):
    return [f"{t.ent_iob_}-{t.ent_type_}".rstrip("-") for t in doc if not t.is_space]


def test_documents_get_the_tags_that_the_model_gives(pipeline, model, small, as_docs):
    nlp = pipeline()
    docs = list(nlp.pipe(as_docs(small, nlp.vocab, annotated=False), batch_size=7))
    assert small.corpus.has_documents
    assert tuple(tag for doc in docs for tag in iob(doc)) == model.tag_corpus(small.corpus).tags
    assert nlp.pipe_labels["seqal"] == list(model.tagset.labels)


def test_raw_text_agrees_with_predict_and_the_command(pipeline, model, model_folder, cli, tmp_path):
    doc = pipeline()(PROSE)
    (tmp_path / "raw.txt").write_bytes(PROSE.encode())
    cli("tag", model_folder, "raw.txt", "--out", "tagged.conll")
    assert tuple(iob(doc)) == seqal.read("tagged.conll").tags
    assert len(doc.ents) > 3
    assert [(e.start_char, e.end_char, e.label_, e._.seqal_confidence) for e in doc.ents] == [
        (one.start, one.end, one.label, one.confidence) for one in model.predict([PROSE])[0]
    ]
    assert not doc.has_annotation("SENT_START")


def test_white_space_and_empty_docs(pipeline):
    texts = ["", "\n \n", "She joined Norte   Rail.", "\n" * 1000 + TEXT, "Hello"]
    empty, blank, spaced, late, _ = pipeline().pipe(texts)
    assert empty.ents == blank.ents == pipeline()("").ents == ()
    assert entities(spaced) == [("Norte   Rail", "ORG")]
    assert entities(late) == [("Norte Rail", "ORG")]
    assert [token._.seqal_uncertainty is None for token in spaced] == [t.is_space for t in spaced]


def test_a_very_long_sentence_is_tagged_to_its_end(pipeline):
    doc = pipeline()("she joined Norte Rail and " * 2100)
    assert doc.ents[-1].start > 10_400
    assert all(0 <= token._.seqal_uncertainty <= 1 for token in doc)


def test_scores_survive_serialisation(pipeline):
    nlp = pipeline()
    doc = nlp(TEXT)
    stored = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (from_bin,) = DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)
    for copy in (
        Doc(nlp.vocab).from_bytes(doc.to_bytes()),
        from_bin,
        doc[:].as_doc(copy_user_data=True),
    ):
        assert copy.ents[0]._.seqal_confidence == doc.ents[0]._.seqal_confidence > 0
        assert [t._.seqal_uncertainty for t in copy] == [t._.seqal_uncertainty for t in doc]


@pytest.mark.parametrize("label", ["PER", "TRANSPORT"])
@pytest.mark.parametrize("word", ["Norte", "Rail"])
def test_earlier_entities_stay_and_constrain_the_rest(pipeline, label, word):
    nlp = pipeline()
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": label, "pattern": word, "id": "rule"}])
    doc = nlp("She joined Norte Rail. They met Maria Costa.")
    (kept,) = (ent for ent in doc.ents if ent.id_ == "rule")
    assert (kept.text, kept.label_, kept._.seqal_confidence) == (word, label, None)
    assert kept[0]._.seqal_uncertainty == pytest.approx(0, abs=1e-6)
    assert entities(doc)[-1] == ("Maria Costa", "PER")


def test_an_earlier_entity_may_cross_sentences(pipeline):
    nlp = pipeline()
    doc = nlp.make_doc("She joined Yahoo! Norte Rail.")
    doc.ents = [Span(doc, 2, 5, "ORG", kb_id="Q1")]
    assert (2, 5, "Q1") in [(ent.start, ent.end, ent.kb_id_) for ent in nlp(doc).ents]


def test_blocked_tokens_stay_outside_unless_overwritten(pipeline):
    for overwrite, expected in ((False, []), (True, [("Norte Rail", "ORG")])):
        nlp = pipeline(overwrite=overwrite)
        doc = nlp.make_doc(TEXT)
        doc.set_ents([], blocked=[doc[2:4]], default="unmodified")
        assert entities(nlp(doc)) == expected
        assert doc[3].ent_iob_ == ("I" if overwrite else "B")


def test_a_span_group_stands_beside_the_entities(pipeline):
    nlp = pipeline(spans_key="found")
    doc = nlp.make_doc(TEXT)
    doc.ents, doc.spans["found"] = [Span(doc, 2, 3, "LOC")], [Span(doc, 0, 1, "PRONOUN")]
    earlier, span = nlp(doc).spans["found"]
    assert (earlier.label_, span.text, span.label_) == ("PRONOUN", "Norte Rail", "ORG")
    assert span._.seqal_confidence > 0
    assert entities(doc) == [("Norte", "LOC")]


def test_no_entity_crosses_a_given_boundary(pipeline, model):
    nlp, sentences = pipeline(), [["She", "joined", "Norte"], ["Rail", "."]]
    doc = nlp(Doc(nlp.vocab, sentences[0] + sentences[1], sent_starts=[1, -1, -1, 1, -1]))
    tags = np.concatenate(model.tag(seqal.Corpus.from_documents([sentences]))).tolist()
    assert [(ent.start, ent.end, ent.label_) for ent in doc.ents] == spans_of(tags)
    assert doc[3].ent_iob_ != "I"


@pytest.mark.parametrize(
    ("config", "error", "message"),
    [
        ({"model": None}, ModelError, "has no model; add it with"),
        ({"model": "nowhere"}, ModelError, "nowhere is not a model"),
        ({"attribute": "lemma"}, ConfigError, 'set it to "tag" or "pos"'),
        ({"attribute": "tag"}, ConfigError, "remove attribute"),
        ({"attribute": "tag", "spans_key": "sc"}, ConfigError, "remove one"),
    ],
)
def test_a_bad_config_is_named(pipeline, config, error, message):
    with pytest.raises(error, match=message):
        pipeline(**config)(TEXT)


def test_making_a_pipeline_needs_no_torch(python):
    # spaCy's own thinc imports torch wherever it can, so torch is hidden and not looked for.
    script = (
        "import sys; sys.modules['torch'] = None; import spacy;"
        "print(spacy.blank('en').has_factory('seqal'), 'seqal.models' in sys.modules)"
    )
    assert python("-c", script) == "True False\n"


def test_workers_forked_after_torch_has_used_threads(python, model_folder):
    script = f"""
import multiprocessing, spacy, torch
if "fork" in multiprocessing.get_all_start_methods():
    multiprocessing.set_start_method("fork")
torch.set_num_threads(2)
nlp = spacy.blank("en")
nlp.add_pipe("seqal", config={{"model": {str(model_folder)!r}}})
for n_process in (1, 2):
    texts = [{TEXT!r} + "\\nIt rained all day." * 100, ""] * 2
    docs = nlp.pipe(texts, n_process=n_process, batch_size=1)
    print([
        (ent.text, round(ent._.seqal_confidence, 1), round(ent[0]._.seqal_uncertainty, 1))
        for doc in docs for ent in doc.ents
    ])
"""
    alone, forked = python("-c", script).splitlines()
    assert alone == forked
    assert "Norte Rail" in forked
