"""Reading an encoder's files with transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from seqal import progress
from seqal.config import EncoderConfig
from seqal.errors import ModelError
from seqal.models.hardware import CPU
from seqal.models.hub import encoder_folder
from seqal.models.subwords import add_prefix_space


@lru_cache(maxsize=1)
def load_description(config: EncoderConfig) -> Any:
    """transformers' settings for the network up to the highest layer in use."""
    with _loading(folder := encoder_folder(config)):
        from transformers import AutoConfig

        described = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    described.num_hidden_layers = max(1, *config.layers)
    if kinds := getattr(described, "layer_types", None):
        described.layer_types = kinds[: described.num_hidden_layers]
    # Dropout there rules out the fused attention kernels, and slows fine-tuning by much.
    described.attention_probs_dropout_prob = described.attention_dropout = 0.0
    return described


@lru_cache(maxsize=1)
def load_tokenizer(config: EncoderConfig) -> Any:
    with _loading(folder := encoder_folder(config)):
        from transformers import AutoTokenizer

        # A word such as "<mask>" in a user's text is text.
        tokenizer = AutoTokenizer.from_pretrained(
            folder, add_prefix_space=True, split_special_tokens=True, trust_remote_code=False
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise _lacking(folder, "its tokenizer's files")
    if config.prefix_space:
        add_prefix_space(tokenizer)
    return tokenizer


@lru_cache(maxsize=1)
def load_network(config: EncoderConfig, dtype: torch.dtype, device: torch.device) -> Any:
    """It is shared with others that load the same one, so copy it before changing it."""
    return _load("AutoModel", config, dtype, device, config=load_description(config))


def load_classifier(config: EncoderConfig, dtype: torch.dtype, device: torch.device) -> Any:
    """A token-classification checkpoint, with all its layers and whatever head it has."""
    return _load("AutoModelForTokenClassification", config, dtype, device)


def _load(
    kind: str, encoder: EncoderConfig, dtype: torch.dtype, device: torch.device, **options: Any
) -> Any:
    with _loading(folder := encoder_folder(encoder)):
        import transformers

        network, report = getattr(transformers, kind).from_pretrained(
            folder, dtype=dtype, output_loading_info=True, trust_remote_code=False, **options
        )
    if missing := [key for key in report["missing_keys"] if "pooler" not in key]:
        raise _lacking(folder, f"the weights {min(missing)}")
    return network.to(device).eval()


def embedding_table(config: EncoderConfig) -> tuple[Tensor, str]:
    """A transformer's subword embeddings, and its tokenizer as JSON."""
    lowest = config.model_copy(update={"layers": (0,)})
    table = load_network(lowest, torch.float32, CPU).get_input_embeddings().weight.detach()
    return table, load_tokenizer(lowest).backend_tokenizer.to_str()


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' own notes and progress bars."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    # Dropping layers is deliberate, so the loader's report of unused weights is noise.
    with progress.task("Loading the encoder"), quietly():
        try:
            yield
        except Exception as error:  # Each file format's loader has errors of its own.
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"cannot load the encoder in {folder} ({reason}); download or save it again"
            ) from error


def _lacking(folder: Path, what: str) -> ModelError:
    return ModelError(f"the encoder in {folder} lacks {what}; download or save it again")
