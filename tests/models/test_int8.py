import pickle

import numpy as np
import pytest
import torch

from seqal.config import load_config
from seqal.models import hub, int8_kernels, sending
from seqal.models.hardware import CPU, side_by_side, uses_int8
from seqal.models.transformer import Transformer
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
    monkeypatch.setattr(sending, "transformer_device", lambda: torch.device("cuda"))
    with pytest.raises(ClusterError, match=r"int8.*hardware\.precision"):
        pickle.loads(sent)
