"""Any encoder goes with any decoder."""

import itertools

import numpy as np
import pytest
import torch

import seqal
from seqal.config import load_config
from seqal.errors import ConfigError, InputError
from seqal.models.decoders.base import pointwise_loss
from seqal.models.decoders.lstm import LSTMDecoder
from seqal.models.encoders.words import Characters
from seqal.models.network import seeded
from seqal.models.recurrent import run_lstm
from seqal.runs import Runs
from seqal.tagset import TagSet, to_iob2

SMALL = {
    "words": {"width": 64, "layers": 1, "character_width": 16, "vector_dimensions": 32},
    "decoder.hidden": 24,
    "words.dropout": 0.1,
    "training.gradient_limit": 1,
    "training.batch_words": 200,
    "training.steps": 200,
    "training.pretrained_learning_rate": 1e-3,
}
TAGSET = TagSet(("LOC", "PER"))


@pytest.fixture(scope="module")
def few(small):
    return small.select(np.arange(40))


@pytest.fixture(scope="module")
def holed(few):
    """Every third word is unknown, if it is outside an entity."""
    tags = ("?" if tag == "O" and index % 3 == 0 else tag for index, tag in enumerate(few.tags))
    return seqal.TaggedCorpus(few.corpus, tuple(tags))


@pytest.mark.parametrize("decoder", ["crf", "lstm", "softmax"])
@pytest.mark.parametrize("encoder", ["frozen", "finetuned", "cnn", "bilstm"])
def test_learns_from_partial_tags_and_survives_saving(encoder, decoder, tiny, few, holed, tmp_path):
    parts = {"model": {"encoder": encoder, "decoder": decoder}}
    model = seqal.train(holed, settings=tiny | SMALL | parts)
    assert model.evaluate(few).f1 > 0.6
    model.save(tmp_path / "model")
    sentences = [*list(few.corpus)[:8], ["Ana", "joined", "\u200b", "😀"] * 300, ["Rome"]]
    tags = seqal.load(tmp_path / "model").tag(sentences)
    assert tags == [model.tag([words])[0] for words in sentences]
    assert [len(row) for row in tags] == [len(words) for words in sentences]
    assert tags == [to_iob2(row) for row in tags]


@pytest.mark.parametrize("characters", ["none", "lstm"])
def test_word_encoders_need_no_transformer(characters, few, tiny):
    settings = {"words.vectors": "none", "words.characters": characters, "encoder.name": "/nowhere"}
    model = seqal.train(few, "shen", tiny | SMALL | settings)
    assert model.evaluate(few).f1 > 0.4


@pytest.mark.parametrize("preset", ["shen", "bilstm-crf", "finetune", "fast"])
def test_presets_run_rounds_the_same_after_a_restart(preset, new_project, play):
    quick = SMALL | {"training.steps": 10}
    kept, restarted = (new_project(name, config=preset, settings=quick) for name in "ab")
    for budget in ("2min", "30w"):
        assert play(kept, budget) == play(seqal.Project.open(restarted.path), budget)


def test_a_fine_tuned_model_leaves_the_shared_transformer_alone(model, few, tiny):
    before = model.tag(few)
    settings = SMALL | {"training.steps": 5, "hardware.precision": "float32"}
    seqal.train(few, "finetune", tiny | settings)
    assert model.tag(few) == before


class TestVectors:
    def trained(self, few, tiny, source):
        settings = {"words.vectors": str(source), "training.steps": 2}
        return seqal.train(few, "fast", tiny | SMALL | settings)

    def assert_looked_up(self, model, tmp_path):
        model.save(tmp_path / "model")
        rows = seqal.load(tmp_path / "model").featurizer.vectors(["Rome", "rome", "paris", "Oslo"])
        assert torch.equal(rows[0], rows[1]) and not torch.equal(rows[1], rows[2])
        assert not rows[3].any()

    @pytest.mark.parametrize("header", ["", "3 3\n"], ids=["GloVe", "fastText"])
    def test_from_a_text_file(self, few, tiny, tmp_path, header):
        path = tmp_path / "vectors.txt"
        path.write_text(header + "rome 1 0 .5 \r\nparis 0 1 -2e-1\nnew york 1 1 1\n", newline="")
        model = self.trained(few, tiny, path)
        path.unlink()
        self.assert_looked_up(model, tmp_path)

    def test_from_spacy(self, few, tiny, tmp_path):
        import spacy

        nlp = spacy.blank("en")
        for word, vector in {"rome": [1, 0, 0], "paris": [0, 1, 1]}.items():
            nlp.vocab.set_vector(word, np.array(vector, np.float32))
        nlp.to_disk(tmp_path / "nlp")
        self.assert_looked_up(self.trained(few, tiny, f"spacy:{tmp_path / 'nlp'}"), tmp_path)

    def test_a_bad_line_is_named(self, few, tiny, tmp_path):
        (tmp_path / "v.txt").write_text("rome 1 0\nparis 1\noslo 1 x\n")
        with pytest.raises(InputError, match=r"v.txt:2: .*\n.*v.txt:3: "):
            self.trained(few, tiny, tmp_path / "v.txt")

    def test_a_missing_file_is_refused_at_init(self, new_project):
        with pytest.raises(ConfigError, match="no file"):
            new_project(config="shen", settings={"words.vectors": "glove.txt"})


def test_character_pooling_has_an_even_gradient_where_values_tie():
    characters = Characters(load_config().words)
    pooled, bias = characters(["aaaaaa"]).sum(), characters.reader.entry.bias
    up, down = (torch.autograd.grad(sign * pooled, bias, retain_graph=True)[0] for sign in (1, -1))
    torch.testing.assert_close(up, -down)


def test_pointwise_loss_is_the_allowed_mass():
    logits = torch.tensor([[0.5, 0.3, 0.2]] * 3).log()
    evidence = np.array([[1, 0, 0], [0, 1, 1], [1, 1, 1]], np.float32)
    assert pointwise_loss(logits, evidence).item() == pytest.approx(-np.log(0.5 * 0.5))


@pytest.mark.parametrize("backwards", [False, True])
def test_ragged_lstm_equals_one_run_at_a_time(backwards):
    lstm, inputs, lengths = torch.nn.LSTM(3, 4), torch.randn(9, 3), [2, 6, 1]
    flip = (lambda rows: rows.flip(0)) if backwards else (lambda rows: rows)
    expected = torch.cat([flip(lstm(flip(run))[0]) for run in inputs.split(lengths)])
    got = run_lstm(lstm, inputs, Runs.of_sentences(np.array(lengths)), backwards)
    torch.testing.assert_close(got, expected)


class TestLSTMDecoder:
    def decoder(self, beam):
        with seeded(0):
            settings = load_config().decoder.model_copy(update={"hidden": 6, "beam": beam})
            decoder = LSTMDecoder(6, TAGSET, settings)
            for parameter in decoder.parameters():
                torch.nn.init.normal_(parameter)
            return decoder, torch.randn(60, 6).numpy() / 3

    def log_probability(self, decoder, inputs, path):
        """Step by step, over the legal tags."""
        total, state, before = 0.0, None, torch.zeros(16)
        for step, (word, tag) in enumerate(zip(torch.from_numpy(inputs), path, strict=True)):
            out, state = decoder.lstm(torch.cat([word, before])[None], state)
            legal = TAGSET.legal[path[step - 1] if step else 0]
            logits = decoder.output(torch.cat([word, out[0]])) + torch.tensor(legal).log()
            total, before = total + logits.log_softmax(0)[tag].item(), decoder.tags.weight[tag]
        return total

    def test_a_wide_beam_finds_the_best_path_that_greedy_can_miss(self):
        (wide, inputs), (greedy, _) = self.decoder(25), self.decoder(1)
        runs = Runs.of_sentences(np.array([3, 1, 2] * 10))
        found = wide.infer(inputs, runs, None)
        for run, (a, b) in enumerate(itertools.pairwise(runs.bounds[:10])):
            paths = itertools.product(range(5), repeat=b - a)
            best = max((self.log_probability(wide, inputs[a:b], path), path) for path in paths)
            assert tuple(found.best_path[a:b]) == best[1]
            assert found.best_log_probability[run] == pytest.approx(best[0], abs=1e-4)
        gains = found.best_log_probability - greedy.infer(inputs, runs, None).best_log_probability
        assert gains.min() > -1e-5 and gains.max() > 0.01

    def test_greedy_looks_ahead_to_known_tags(self):
        decoder, inputs = self.decoder(1)
        evidence = np.ones((60, 5), np.float32)
        evidence[1::2] = np.eye(5)[TAGSET.index["I-LOC"]]
        path = decoder.infer(inputs, Runs.of_sentences(np.full(30, 2)), evidence).best_path
        assert [TAGSET.tags[tag] for tag in path] == ["B-LOC", "I-LOC"] * 30

    def test_all_unknown_gives_no_loss(self):
        decoder, inputs = self.decoder(1)
        runs, evidence = Runs.of_sentences(np.array([60])), np.ones((60, 5), np.float32)
        assert decoder.loss(torch.from_numpy(inputs), runs, evidence) == 0


def test_a_device_that_is_not_there_is_refused(few, tiny, monkeypatch):
    monkeypatch.setenv("SEQAL_DEVICE", "mps" if torch.cuda.is_available() else "cuda")
    with pytest.raises(ConfigError, match="this machine has"):
        seqal.train(few, settings=tiny)
