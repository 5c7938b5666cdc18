import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from seqal.annotations import Annotations
from seqal.annotators.job import Job
from seqal.annotators.labelers import find_labeler
from seqal.config import load_config
from seqal.corpus import Corpus
from seqal.errors import ConfigError, InputError, ModelError
from seqal.questions import Question
from seqal.tagset import TagSet

CONFIG = load_config()
NAMES = TagSet(("PER", "LOC", "ORG"))
PARTS = TagSet(("NOUN", "VERB"), "plain")


def job_on(answers, sentences, folder=None):
    questions = [Question.of_sentence(one, answers.corpus.sentence(one)) for one in sentences]
    return Job(questions, answers, CONFIG, None, None, "", folder, folder)


def tags(spec, text, tagset=NAMES):
    answers = Annotations.empty(Corpus.from_sentences([text.split()]), tagset)
    (guess,) = find_labeler(spec, CONFIG, tagset).label(job_on(answers, [0]))
    return guess and " ".join(guess)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="list.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "Washington, D.C.\tLOC\nAda\tPER\n",
        '\ufeffName,Entity Type\r\n"Washington, D.C.",loc\r\n\r\nAda , Per,\r\n',
        "Washington, D.C.,LOC\nAda,PER",
        "sep=;\nLOC;Washington, D.C.\n\uff30ER;Ada\n",
        "My names\n;\nlabel;text\nLOC;Washington, D.C.\nPER;Ada\n",
        "# names\nWashington, D.C.   LOC\nAda PER\n",
        'id,source,term,label\n1,atlas,"Washington, D.C.",LOC\n2,,ADA,PER\n',
        "Washington, D.C.\tLOC\t12\nAda\tPER\t3\n",
        "Ada B-per\nin O\nWashington B-loc\n, I-loc\nD.C. I-loc\n",
    ],
)
def test_a_gazetteer_as_people_save_it(saved, text, name):
    spec = f"gazetteer:{saved(text, name)}"
    assert tags(spec, "Ada left Washington , D.C. today") == "B-PER O B-LOC I-LOC I-LOC O"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("New York Times Square", "B-ORG I-ORG I-ORG O"),
        ("old New York Times", "O B-ORG I-ORG I-ORG"),
        ("new york NEW YORK", "B-LOC I-LOC B-LOC I-LOC"),
        ("tell us of the US", "O O O O B-LOC"),
        ("Yorkshire U S", "O O O"),
        ("東 京 と 東京 と 東京都", "B-LOC I-LOC O B-LOC O O"),
        ("Jordan", "B-PER"),
    ],
)
def test_a_gazetteer_takes_the_longest_match_of_whole_words(saved, text, expected):
    lines = "New York,LOC/York,LOC/New York Times,ORG/old New,ORG/US,LOC/東京,LOC"
    path = saved(f"{lines}/Jordan,LOC/Jordan,PER/Jordan,PER".replace("/", "\n"))
    assert tags(f"gazetteer:{path}", text) == expected


def test_with_plain_tags_a_word_not_listed_is_unknown(saved):
    path = saved("dogs\tnoun\nbark\tVERB\n")
    assert tags(f"gazetteer:{path}", "Dogs often bark", PARTS) == "NOUN ? VERB"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ada\tPERS\nRome\tLOC\n", r"list.txt:1: .* no label 'PERS'; did you mean 'PER'"),
        ("Ada Byron,PERSON\n", r"list.txt:1: .* no label 'PERSON'"),
        ("Ada\tPER\nRome\n", r"list.txt:2: 'Rome' is not a phrase and a label"),
        ("Ada B-PERS\nleft O\n", r"no label 'PERS'; did you mean 'PER'"),
        ("phrase\tlabel\n", "has no phrases"),
        ("", "has no phrases"),
    ],
)
def test_a_bad_gazetteer_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        find_labeler(f"gazetteer:{saved(text)}", CONFIG, NAMES)


def test_patterns_run_on_the_pools_own_words(saved):
    patterns = [
        {"label": "loc", "pattern": "Stoke-on-Trent"},
        {"label": "LOC", "pattern": "Acme"},
        {"label": "ORG", "pattern": [{"IS_TITLE": True}, {"LOWER": "inc."}], "id": "firm"},
        {"label": "PER", "pattern": [{"LOWER": "agent"}, {"LIKE_NUM": True}]},
    ]
    lines = "\n".join(map(json.dumps, patterns))
    spec = f"patterns:{saved(lines, 'rules.jsonl')}"
    expected = "B-ORG I-ORG O B-PER I-PER O B-LOC O"
    assert tags(spec, "Acme Inc. sent agent seven to Stoke-on-Trent ACME") == expected


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"label": "ORGS", "pattern": "Acme"}, "did you mean 'ORG'"),
        ({"label": "ORG"}, "not a label and a pattern"),
        ({"label": "ORG", "pattern": [{"LOWR": "a"}]}, "spaCy refuses .*LOWR"),
        ({"label": "ORG", "pattern": ["a"]}, "spaCy refuses"),
        ({"label": "ORG", "pattern": [{"TEXT": {"REGEX": "("}}]}, "spaCy refuses"),
        ({"label": "ORG", "pattern": [{"POS": "PROPN"}]}, "trained pipeline"),
        ({"label": "ORG", "pattern": [{"LOWER": "a"}, {"_": {"mine": 1}}]}, "trained pipeline"),
    ],
)
def test_a_bad_pattern_is_refused(saved, record, message):
    with pytest.raises(InputError, match=f"rules.jsonl:1: .*{message}"):
        find_labeler(f"patterns:{saved(json.dumps(record), 'rules.jsonl')}", CONFIG, NAMES)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["B-PER", "L-PER", "U-loc"], "B-PER I-PER B-LOC"),
        (("I-PER", "I-PER", "o"), "B-PER I-PER O"),
        (np.array(["PER", "PER", "LOC"]), "B-PER I-PER B-LOC"),
        (["?", None, "O"], "? ? O"),
        (None, None),
    ],
)
def test_a_function_may_give_any_scheme(given, expected):
    assert tags(lambda words: given, "a b c") == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["O"], "1 tag for 3 words"),
        ("OOO", "returned 'OOO'"),
        (3, "returned 3"),
        ([0, 1, 2], "0 is not a tag"),
        (["O", "O", "B-PERS"], "did you mean 'PER'"),
    ],
)
def test_a_functions_malformed_output_is_an_error(given, message):
    with pytest.raises(InputError, match=f"on 'a b c': .*{message}"):
        tags(lambda words: given, "a b c")


def test_a_file_may_hold_a_function_or_a_labeler(saved):
    source = (
        "def nouns(words): return ['noun'] * len(words)\n"
        "class Shy:\n"
        "    name = 'shy'\n"
        "    def label(self, job): return [None]\n"
    )
    path = saved(source, "mine.py")
    assert tags(f"{path}:nouns", "a b", PARTS) == "NOUN NOUN"
    assert find_labeler(f"{path}:nouns", CONFIG, PARTS).name == "mine.py:nouns"
    shy = find_labeler(f"{path}:Shy", CONFIG, PARTS)
    assert shy.name == "shy"
    assert find_labeler(shy, CONFIG, PARTS) is shy
    with pytest.raises(ConfigError, match="did you mean 'nouns'"):
        find_labeler(f"{path}:noun", CONFIG, PARTS)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gazeteer:a.txt", "did you mean 'gazetteer'"),
        ("a.txt", "give gazetteer:FILE"),
        ("model", "give model:FOLDER"),
        ("absent.py:tag", "no such file"),
        ("llm", "llm.url is empty"),
        ("llm:big", "set llm.url and llm.model"),
        (3, "3 is not a labeler"),
    ],
)
def test_a_bad_spec_is_refused(spec, message):
    with pytest.raises(ConfigError, match=message):
        find_labeler(spec, CONFIG, NAMES)


def test_a_gazetteer_loads_nothing_heavy(saved):
    code = (
        "import sys; from seqal.annotators.labelers import find_labeler, TagSet;"
        "find_labeler(sys.argv[1], None, TagSet(('PER',)));"
        "sys.exit(any(name in sys.modules for name in ('torch', 'spacy', 'openai')))"
    )
    spec = f"gazetteer:{saved('Ada,PER')}"
    assert subprocess.run([sys.executable, "-c", code, spec]).returncode == 0


@pytest.fixture(scope="module")
def other(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelers") / "other"
    model.save(folder)
    return folder


def test_a_model_tags_in_context_under_the_projects_labels(other, model, small, tmp_path):
    corpus = replace(small.corpus, document_bounds=np.arange(0, len(small) + 1, 10))
    tagset = TagSet(tuple(label.lower() for label in reversed(model.tagset.labels)))
    asked = [31, 2, 31, *range(40, 60)]
    labeler = find_labeler(f"model:{other}", CONFIG, tagset)
    guesses = labeler.label(job_on(Annotations.empty(corpus, tagset), asked, tmp_path))
    rows = model.tag(corpus)
    assert guesses == [[tag[:2] + tag[2:].lower() for tag in rows[one]] for one in asked]
    assert any(tag != "O" for guess in guesses for tag in guess)
    assert any(tmp_path.iterdir())


def test_a_models_labels_match_plain_synonyms(other, model, small, tmp_path):
    tagset = TagSet(tuple(label.replace("PER", "PERSON") for label in model.tagset.labels))
    labeler = find_labeler(f"model:{other}", CONFIG, tagset)
    job = job_on(Annotations.empty(small.corpus, tagset), range(20), tmp_path)
    expected = [[tag.replace("PER", "PERSON") for tag in row] for row in model.tag(small)[:20]]
    assert labeler.label(job) == expected
    assert any("B-PERSON" in row for row in expected)


def test_a_model_does_not_deny_a_label_that_it_never_had(other, model, tmp_path):
    tagset = TagSet((*model.tagset.labels, "FOOD"))
    corpus = Corpus.from_sentences([["the", "rice", "and", "rice"], ["the", "rice", "and", "oats"]])
    answers = Annotations.from_answers(corpus, tagset, [(0, ["O", "B-FOOD", "O", "O"], ())])
    labeler = find_labeler(f"model:{other}", CONFIG, tagset)
    assert labeler.label(job_on(answers, [1], tmp_path)) == [["O", "?", "O", "?"]]


def test_a_model_that_does_not_fit_is_refused(other, model, caplog):
    first, *rest = model.tagset.labels
    with pytest.raises(ModelError, match=f"no label '{first}'; did you mean '{first}S'"):
        find_labeler(f"model:{other}", CONFIG, TagSet((f"{first}S",)))
    find_labeler(f"model:{other}", CONFIG, TagSet(tuple(rest)))
    assert f"{first} counts as O" in caplog.text
    with pytest.raises(ModelError, match="same kind"):
        find_labeler(f"model:{other}", CONFIG, PARTS)
