import pickle
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch

from seqal.config import load_config
from seqal.models import hub, int8, int8_kernels, int8_weights, sending
from seqal.models.features import pack
from seqal.models.hardware import CPU, side_by_side, uses_int8
from seqal.models.transformer import Transformer, forget_loaded
from seqal.spread.cluster import ClusterError

pytestmark = pytest.mark.skipif(
    not uses_int8(load_config().hardware, CPU), reason="int8 needs an x86 processor"
)


@pytest.fixture(scope="module")
def passages(sample):
    sentences = list(sample.corpus)[:150]
    return [sentences[:30], *([one] for one in sentences[30:]), [["word"] * 700]]


@pytest.fixture(scope="module")
def encoder(tiny, sample):
    return hub.pin_encoder(load_config(settings=tiny), sample.corpus).encoder


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@torch.no_grad()
def test_it_gives_nearly_the_vectors_of_transformers(encoder, passages, dtype):
    exact = Transformer(encoder, torch.float32, CPU).encode(passages)
    rough = Transformer(encoder, dtype, CPU, in_int8=True).encode(passages)
    errors = (rough - exact).norm(dim=1) / exact.norm(dim=1)
    assert 0.005 < errors.mean() < 0.06
    assert errors.max() < 0.2


@torch.no_grad()
def test_a_passage_does_not_depend_on_the_batch_or_on_the_threads(encoder, passages):
    transformer, threads = Transformer(encoder, torch.float32, CPU, True), torch.get_num_threads()
    alone = torch.cat([transformer.encode([one]) for one in passages])
    torch.set_num_threads(2)
    try:
        with torch.inference_mode():
            together = transformer.encode(passages)
        assert side_by_side(lambda _: torch.get_num_threads(), range(4)) == [1] * 4
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(alone, together)


def test_the_softmax_holds_far_from_zero():
    scores = np.random.default_rng(0).normal([[0], [-900], [900]], 30, (3, 37)).astype(np.float32)
    expected = torch.from_numpy(scores / 4).softmax(1).numpy()
    int8_kernels.softmax(scores.view(np.int32), 0.25)
    assert np.allclose(scores, expected, atol=1e-3)


def test_a_worker_without_int8_does_not_encode_for_a_cache_that_has_it(model, monkeypatch):
    sent = pickle.dumps(sending.Encoding(model.featurizer))
    pickle.loads(sent)
    monkeypatch.setattr(int8, "transformer_device", lambda: torch.device("cuda"))
    with pytest.raises(ClusterError, match=r"int8.*hardware\.precision"):
        pickle.loads(sent)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """The folder in which eight-bit weights are kept, which starts empty."""
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "assets")
    return tmp_path / "assets" / "seqal"


def freshly_encoded(encoder):
    forget_loaded()
    return Transformer(encoder, torch.float32, CPU, in_int8=True).encode([[["Ana", "left"]]])


def test_stored_weights_spare_the_network_until_it_is_saved(encoder, stored, tmp_path):
    first = freshly_encoded(encoder)
    assert torch.equal(freshly_encoded(encoder), first)
    assert int8_weights.load_network.cache_info().misses == 0
    Transformer(encoder, torch.float32, CPU, in_int8=True).save(tmp_path / "saved")
    assert (tmp_path / "saved" / "model.safetensors").is_file()


@pytest.mark.parametrize("harm", ["cut short", "another recipe", "unwritable"])
def test_stored_weights_that_cannot_be_used_are_made_again(encoder, stored, harm):
    first = freshly_encoded(encoder)
    (path,) = stored.iterdir()
    if harm == "cut short":
        path.write_bytes(path.read_bytes()[:-1000])
    elif harm == "another recipe":
        safetensors.torch.save_file({"recipe": pack("older")}, path)
    else:
        shutil.rmtree(stored)
        stored.touch()
    assert torch.equal(freshly_encoded(encoder), first)


def test_a_local_encoder_is_not_copied_anywhere(encoder, stored, sample, tmp_path):
    Transformer(encoder, torch.float32, CPU).save(tmp_path / "own")
    config = load_config(settings={"encoder.name": str(tmp_path / "own")})
    local = freshly_encoded(hub.pin_encoder(config, sample.corpus).encoder)
    assert not stored.exists()
    assert torch.equal(local, freshly_encoded(encoder))
