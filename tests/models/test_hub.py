import os
import shutil
import socket
import subprocess
import sys

import pytest

import seqal
from seqal.config import load_config
from seqal.errors import ConfigError, ModelError
from seqal.models import hub

SPANISH = "El alcalde de Valencia dijo ayer que las obras del puerto terminarán en marzo ."
DANISH = "Borgmesteren sagde i går , at arbejdet på havnen er færdigt til marts ."
JAPANESE = "市長 は 昨日 、 港 の 工事 が 三 月 に 終わる と 述べ た 。"


def repeated(sentence):
    return seqal.Corpus.from_sentences([sentence.split()] * 20)


@pytest.mark.parametrize("sentence", [SPANISH, DANISH, JAPANESE])
def test_the_encoder_is_chosen_from_the_text(sentence, small, tiny, caplog):
    name = tiny["encoder.name"]
    other = load_config(settings={"encoder.multilingual": name, "encoder.english": "/nowhere"})
    assert hub.pin_encoder(other, repeated(sentence)).encoder.name == name
    assert "not all English" in caplog.text
    english = load_config(settings={"encoder.english": name, "encoder.multilingual": "/nowhere"})
    assert hub.pin_encoder(english, small.corpus).encoder.name == name


def test_a_half_english_pool_is_not_english(small):
    spanish = seqal.Corpus.from_sentences([SPANISH.split()] * 300)
    assert not hub.is_english(seqal.Corpus.join([small.corpus, spanish]))


def test_other_languages_are_not_quietly_given_to_an_english_encoder(project, caplog):
    project.add(repeated(SPANISH))
    assert "--config multilingual" in caplog.text


def test_layers_past_the_encoder_are_refused(small, tiny):
    with pytest.raises(ConfigError, match="has 2 layers"):
        hub.pin_encoder(load_config(settings=tiny | {"encoder.layers": [4]}), small.corpus)


@pytest.fixture
def local(model, tmp_path):
    return shutil.copytree(hub.encoder_folder(model.config.encoder), tmp_path / "encoder")


def change_a_byte(path, share):
    """In place, and with the file's size and time left as they were."""
    about, data = path.stat(), bytearray(path.read_bytes())
    data[int(share * (len(data) - 1))] ^= 1
    path.write_bytes(data)
    os.utime(path, ns=(about.st_atime_ns, about.st_mtime_ns))


@pytest.mark.parametrize(
    ("name", "share"),
    [
        ("model.safetensors", 0.1),
        ("model.safetensors", 1),
        ("config.json", 0.5),
        ("vocab.txt", 0.5),
    ],
)
def test_a_changed_local_encoder_is_refused(local, small, tiny, name, share):
    pinned = hub.pin_encoder(
        load_config(settings=tiny | {"encoder.name": str(local)}), small.corpus
    )
    (local / "README.md").write_text("Notes do not bear on the encoder.")
    assert hub.encoder_folder(pinned.encoder) == local
    change_a_byte(local / name, share)
    with pytest.raises(ModelError, match="not the one"):
        hub.encoder_folder(pinned.encoder)


def test_nothing_pins_a_changed_encoder_again(local, new_project, small, tmp_path):
    settings = {"encoder.name": str(local)}
    project = new_project(labelled=small, settings=settings)
    project.train().save(tmp_path / "model")
    change_a_byte(local / "model.safetensors", 0.5)
    change_a_byte(tmp_path / "model" / "encoder" / "model.safetensors", 0.5)
    for use in (
        lambda: project.train(settings={"seed": 1}),
        lambda: project.train("finetune"),
        lambda: new_project(
            "warm", warm_start=tmp_path / "model", settings={"encoder.name": "auto"}
        ),
    ):
        with pytest.raises(ModelError, match="not the one"):
            use()


def test_pinned_settings_can_name_another_encoder(local, small, tiny):
    pinned = hub.pin_encoder(load_config(settings={"encoder.name": str(local)}), small.corpus)
    other = load_config(pinned, {"encoder.name": tiny["encoder.name"]})
    assert not hub.pin_encoder(other, small.corpus).encoder.is_local


def test_a_fingerprint_of_format_1_still_holds(local, small):
    # What format 1 recorded for the tiny encoder.
    recorded = {"encoder.name": str(local), "encoder.revision": "local-2d6d111507fb5be7"}
    pinned = hub.pin_encoder(load_config(settings=recorded), small.corpus).encoder
    assert (pinned.revision, hub.encoder_folder(pinned)) == (recorded["encoder.revision"], local)
    change_a_byte(local / "model.safetensors", 0.76)
    with pytest.raises(ModelError, match="not the one"):
        hub.encoder_folder(pinned)


@pytest.fixture
def without_hub(tmp_path):
    """Run a command with the hub's address set to a local port that takes no connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}

        def run(*arguments, **variables):
            command = [sys.executable, "-m", "seqal", *map(str, arguments)]
            environment = os.environ | endpoint | variables
            return subprocess.run(
                command, env=environment, cwd=tmp_path, capture_output=True, text=True
            )

        yield run


def test_an_unreachable_hub_gives_one_line(without_hub, small, tmp_path):
    seqal.write(small, tmp_path / "pool.conll")
    result = without_hub("init", "p", "--pool", "pool.conll", HF_HOME=str(tmp_path / "empty"))
    assert result.returncode == 1
    assert "encoder.name=FOLDER" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "p").exists()


def test_no_network_is_needed_after_init(without_hub, project):
    result = without_hub("query", project.path, "--budget", "20w", "--out", "b.jsonl")
    assert (result.returncode, result.stderr) == (0, "")


def test_no_network_is_needed_with_a_local_encoder(without_hub, model, small, tmp_path):
    folder = shutil.copytree(hub.encoder_folder(model.config.encoder), tmp_path / "encoder")
    seqal.write(small, tmp_path / "train.conll")
    arguments = ("train", "train.conll", "--out", "m", "--set", f"encoder.name={folder}")
    result = without_hub(*arguments, HF_HOME=str(tmp_path / "empty"))
    assert (result.returncode, result.stderr) == (0, "")
