from dataclasses import replace

import numpy as np
import pytest
import torch

import seqal
from seqal.annotations import Annotations
from seqal.config import load_config
from seqal.errors import ConfigError, InputError
from seqal.models.feeding import Course
from seqal.models.gazetteer import GazetteerFeatures
from seqal.models.noise import Noise
from seqal.models.techniques.copies import Copies
from seqal.models.techniques.covariate import repeats_by_odds
from seqal.models.techniques.self_training import confident_tags
from seqal.tagset import spans_of

TECHNIQUES = {
    "self-training": {"self_training.method": "confident", "self_training.confidence": 0.5},
    "ceal": {"self_training.method": "ceal", "self_training.confidence": 0.2},
    "augmentation": {"augmentation.copies": 2},
    "consistency": {"consistency.of": "hidden", "consistency.words": 500},
    "adversarial": {"training.adversarial": 0.05},
    "aral": {"training.aral": 0.3},
}
KINDS = {
    "frozen": {},
    "finetuned": {"model.encoder": "finetuned", "training.steps": 3},
    "cnn": {
        "model.encoder": "cnn",
        "model.decoder": "lstm",
        "words.vectors": "none",
        "words.width": 32,
        "training.steps": 6,
    },
}


def with_words(text, change):
    return seqal.TaggedCorpus.from_sentences(
        [list(map(change, words)) for words in text.corpus], text.sentence_tags()
    )


def partly(text, sentences):
    known = text.corpus.sentence_bounds[sentences]
    return replace(text, tags=text.tags[:known] + ("?",) * (len(text.tags) - known))


def output_weights(model):
    return model.network.weights()["decoder.output.weight"]


def course_of(model, text, settings):
    random, known = np.random.default_rng(0), Annotations.from_tagged(text, model.tagset)
    features, config = model.featurizer.features(text.corpus), model.config.updated(settings)
    return Course(model.network, features, known, config, random, Noise(random))


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize("name", TECHNIQUES)
def test_a_technique_changes_the_model_the_same_way_each_time(name, small, tiny, cache, tmp_path):
    text = partly(small, 120)
    plain = seqal.train(text, settings=tiny, cache=cache)
    first, second = (seqal.train(text, settings=tiny | TECHNIQUES[name], cache=cache) for _ in "12")
    assert torch.equal(output_weights(first), output_weights(second))
    assert not torch.equal(output_weights(first), output_weights(plain))
    assert first.evaluate(small).f1 > plain.evaluate(small).f1 - 0.1
    first.save(tmp_path / "model")
    assert seqal.load(tmp_path / "model").tag(small) == first.tag(small)


@pytest.mark.parametrize("kind", KINDS)
def test_they_work_together_on_any_encoder(kind, small, tiny, tmp_path):
    text = partly(small.select(np.arange(40)), 20)
    seqal.write(with_words(small.select(np.arange(50, 70)), str.upper), tmp_path / "other.conll")
    every = {key: value for one in TECHNIQUES.values() for key, value in one.items()}
    every["training.tasks"] = [f"{tmp_path / 'other.conll'}#2"]
    settings = tiny | {"training.steps": 10} | KINDS[kind]
    weights = output_weights(seqal.train(text, settings=settings | every))
    assert weights.isfinite().all()
    assert not torch.equal(weights, output_weights(seqal.train(text, settings=settings)))


def test_guesses_never_count_as_answers(new_project, play):
    project = new_project(settings=TECHNIQUES["self-training"] | TECHNIQUES["augmentation"])
    play(project)
    before = project.status().words_labelled
    project.train()
    assert project.ask("50w")
    assert project.status().words_labelled == before


@pytest.mark.parametrize("method", ["confident", "ceal"])
def test_confident_tags_keep_the_answers_and_are_mostly_right(method, model, small):
    course = course_of(
        model, partly(small, 50), {"self_training.method": method, "self_training.confidence": 0.8}
    )
    guessed, known = confident_tags(course), course.annotations.known
    truth, new = Annotations.from_tagged(small, model.tagset).tags, guessed.known & ~known
    assert (guessed.tags[known] == truth[known]).all()
    assert 0 < new.sum() < (~known).sum()
    assert (guessed.tags[new] == truth[new]).mean() > 0.97
    by_sentence = np.add.reduceat(guessed.known, small.corpus.sentence_bounds[:-1])
    is_whole = (by_sentence == 0) | (by_sentence == np.diff(small.corpus.sentence_bounds))
    assert is_whole.all() == (method == "ceal")


def test_a_guess_never_overrules_a_yes_no_answer(model, small):
    course = course_of(model, partly(small, 50), {"self_training.confidence": 0.5})
    word = int(np.flatnonzero(confident_tags(course).begins)[-1])
    no_entity = np.arange(len(model.tagset.labels) + 1) == len(model.tagset.labels)
    denied = replace(course.annotations, spans={(word, word + 1): no_entity})
    assert not confident_tags(replace(course, annotations=denied)).known[word]


def test_copies_swap_entities_within_a_label_and_keep_their_tags(small):
    def entities(text):
        return [
            (tuple(words[a:b]), label) for words, tags in text for a, b, label in spans_of(tags)
        ]

    settings = {"copies": 1, "swap": 1, "case": 0, "drop": 0.3, "misspell": 0}
    noise, known = (
        load_config(settings={"augmentation": settings}).augmentation,
        Annotations.from_tagged(small),
    )
    copied = Copies.of(known, np.arange(len(small)), noise, 0).annotated(known).to_tagged()
    old, new = entities(small), entities(copied)
    assert [label for _, label in new] == [label for _, label in old]
    assert set(new) <= set(old)
    assert np.mean([a != b for a, b in zip(old, new, strict=True)]) > 0.8
    assert copied.tags.count("O") < 0.9 * small.tags.count("O")


@pytest.mark.parametrize(
    "settings",
    [
        {"augmentation.copies": 2},
        {"consistency": {"of": "predictions", "weight": 0.5}, "augmentation.case": 1.0},
    ],
)
def test_noise_invariant_training_copes_with_lower_case(settings, small, sample, tiny, tmp_path):
    lowered = with_words(small, str.lower)

    def mean_f1(changes):
        # The seed alone moves a plain model's score on lower case by ten points.
        seeded = (tiny | changes | {"seed": seed} for seed in range(3))
        models = (seqal.train(sample, settings=one, cache=tmp_path) for one in seeded)
        return np.mean([model.evaluate(lowered).f1 for model in models])

    assert mean_f1(settings) > mean_f1({}) + 0.15


def test_sentences_like_the_target_are_fed_more(model, small, tmp_path):
    parts = [
        small.select(np.arange(60)),
        with_words(small.select(np.arange(60, 120)), lambda word: word[::-1]),
    ]
    seqal.write(
        with_words(small.select(np.arange(120, 200)), lambda word: word[::-1]),
        tmp_path / "target.conll",
    )
    course = course_of(
        model, seqal.TaggedCorpus.join(parts), {"training.target": str(tmp_path / "target.conll")}
    )
    repeats = repeats_by_odds(course)
    assert repeats[60:].mean() > 2 * repeats[:60].mean()


def test_the_head_size_is_chosen_and_survives_reopening(new_project, small, tmp_path):
    project = new_project(
        settings={"head.sizes": [1, 48], "head.context": 1}, labelled=partly(small, 150)
    )
    model = project.train()
    assert model.config.head.hidden == 48
    seqal.Project.open(project.path).train().save(tmp_path / "model")
    assert seqal.load(tmp_path / "model").tag(small) == model.tag(small)


def test_a_gazetteer_finds_unseen_names_and_travels_with_the_model(sample, tiny, tmp_path):
    listed, text = tmp_path / "names.conll", sample.select(np.arange(400))
    seqal.write(text, listed)
    plain = seqal.train(partly(text, 60), settings=tiny)
    seqal.train(partly(text, 60), settings=tiny | {"head.gazetteer": str(listed)}).save(
        tmp_path / "m"
    )
    listed.unlink()
    assert seqal.load(tmp_path / "m").evaluate(text).f1 > plain.evaluate(text).f1 + 0.1


def test_a_list_with_no_kinds_marks_its_matches(tmp_path):
    (tmp_path / "places.txt").write_text("New York\nOslo\nWashington, D.C.\n")
    marks = GazetteerFeatures.read(str(tmp_path / "places.txt"))([["in", "new", "york"], ["Oslo"]])
    assert (marks > 0).astype(int).tolist() == [
        [0, 0, 0, 0],
        [1, 0, 0, 0],
        [0, 1, 1, 0],
        [1, 0, 1, 1],
    ]


@pytest.mark.parametrize("key", ["head.gazetteer", "training.target", "training.tasks"])
def test_a_missing_file_is_named_before_the_project_is_made(key, new_project):
    with pytest.raises(ConfigError, match=f"{key}: there is no file 'gone.txt'"):
        new_project(settings={key: ["gone.txt#2"] if key.endswith("tasks") else "gone.txt"})


def test_a_task_needs_tags(small, tiny, tmp_path):
    (tmp_path / "plain.txt").write_text("There are no tags in this text at all.")
    with pytest.raises(InputError, match="has no tags"):
        seqal.train(small, settings=tiny | {"training.tasks": [str(tmp_path / "plain.txt")]})


@pytest.fixture
def fed(monkeypatch):
    """The text of each sentence that is fed to a training."""
    seen, real = set(), Course.feed

    def feed(self, features, words, repeats=None):
        corpus = features.corpus
        seen.update(tuple(corpus.sentence(n)) for n in set(corpus.sentence_of_word[words].tolist()))
        return real(self, features, words, repeats)

    monkeypatch.setattr(Course, "feed", feed)
    return seen


@pytest.mark.parametrize("way", ["self-training", "consistency", "aral", "successor", "warm"])
def test_nothing_learns_from_held_out_text(way, new_project, small, play, fed, request, tmp_path):
    unchanged = {"augmentation": {"case": 0, "drop": 0, "misspell": 0}, "consistency.words": 9000}
    settings, start = TECHNIQUES.get(way, {}) | unchanged | {"training.steps": 10}, None
    if way == "warm":
        request.getfixturevalue("model").save(start := tmp_path / "source")
    project = new_project(settings=settings | {"audit.share": 0.5}, warm_start=start)
    project.hold_out("800w")
    play(project, "200w", "random")
    history = project._history
    kept = history.blind if way in TECHNIQUES else history.holdout
    assert len(history.audited)
    fed.clear()
    if way == "successor":
        project.train(settings={"training.soft_words": 9000})
    else:
        project.status(update=True)
    others = {tuple(words) for n, words in enumerate(small.corpus) if n not in kept}
    assert len(fed) > len(history.touched)
    assert fed <= others


def test_the_pool_as_target_bears_on_a_successor(new_project, small):
    project = new_project(labelled=small.select(np.arange(40)), settings={"training.steps": 5})
    plain, shifted = (
        output_weights(project.train(settings={"training": {"soft_words": 9000, "target": target}}))
        for target in ("", "pool")
    )
    assert not torch.equal(plain, shifted)


def test_the_head_size_is_searched_for_once(new_project, small, monkeypatch):
    trainings = []
    monkeypatch.setattr("seqal.models.sizing.train", lambda *given: trainings.append(given))
    settings = {"head.sizes": [8, 16], "sampling.method": "bagging", "training.steps": 2}
    project = new_project(labelled=partly(small, 150), settings=settings)
    project.ask("20w", "bald")
    project.review("5q")
    assert len(trainings) == 2 * 3


def test_another_head_keeps_the_chosen_layers(new_project, small):
    settings = {"encoder.layers": [1], "training.steps": 2}
    project = new_project(labelled=small.select(np.arange(20)), settings=settings)
    assert project.train(settings={"head.hidden": 8}).config.encoder.layers == (1,)


@pytest.mark.parametrize(
    "change",
    [{"steps_times": 3}, {"rate_times": 0.4}, {"self_training": True}, {"alone_words": 500}],
)
def test_final_settings_change_the_saved_model_and_not_the_rounds(change, new_project, small):
    plain, careful = (
        new_project(name, labelled=partly(small, 60), settings={"final": final})
        for name, final in (("plain", {}), ("careful", change))
    )
    weights = output_weights(careful.train())
    assert not torch.equal(weights, output_weights(plain.train()))
    assert torch.equal(weights, output_weights(seqal.Project.open(careful.path).train()))
    assert careful.ask("100w") == plain.ask("100w")


def test_a_final_model_of_documents_learns_to_tag_sentences_alone(small, tiny):
    alone = seqal.TaggedCorpus.from_sentences(list(small.corpus), small.sentence_tags())

    def loss_alone(words):
        model = seqal.train(small, settings=tiny | {"final.alone_words": words})
        course = course_of(model, alone, {"training.batch_words": len(alone.tags)})
        batch = next(course.feed(course.features, np.arange(len(alone.tags))))
        hidden = model.network.encoder(batch.inputs, batch.runs, None).float()
        return course.loss(batch, hidden, course.annotations).item()

    assert loss_alone(20_000) < 0.8 * loss_alone(0)


@pytest.mark.parametrize("in_documents, words", [(False, 20_000), (True, 1)])
def test_with_no_sentence_to_read_alone_training_is_unchanged(in_documents, words, small, tiny):
    alone = seqal.TaggedCorpus.from_sentences(list(small.corpus), small.sentence_tags())
    weights = [
        output_weights(
            seqal.train(small if in_documents else alone, settings=tiny | {"final.alone_words": n})
        )
        for n in (0, words)
    ]
    assert torch.equal(*weights)
