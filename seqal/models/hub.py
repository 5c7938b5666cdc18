"""Choosing an encoder, pinning its revision and finding its files, all without torch."""

import json
import logging
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from seqal.config import Config, EncoderConfig
from seqal.corpus import Corpus
from seqal.errors import ConfigError, ModelError, quote
from seqal.models import fingerprints
from seqal.tagset import OUTSIDE, is_span_tag

logger = logging.getLogger("seqal")

# spaCy's code for text in several languages, or in one that is not known.
ANY_LANGUAGE = "xx"
# Where an adapted encoder's config.json names the layers that were read of the original.
LAYERS_KEY = "seqal_layers"

_SMALL_FILES = ["config.json", "*token*.json", "vocab*", "merges.txt", "*.model"]
_WEIGHT_FILES = ("model*.safetensors*", "pytorch_model*.bin*")
_SNIPPET_WORDS = 60
_SNIPPETS = 100
# Tables, names and slang in English text are often taken for other languages.
_LANGUAGE_SHARE = 0.75
# Short of a multilingual one's size, only an English vocabulary has room for these whole.
_ENGLISH_ONLY_WORDS = (b"throughout", b"approximately", b"immediately", b"themselves", b"daughter")
_LARGEST_ENGLISH_VOCABULARY = 100_000


def language_of(corpus: Corpus) -> str:
    """The code of the language of most snippets, taken evenly across the text."""
    words = corpus.words
    if len(words) < _SNIPPET_WORDS / 2 and "".join(words).isascii():
        return "en"  # Too short to tell, and nothing speaks against it.
    import py3langid

    count = min(_SNIPPETS, max(1, len(words) // _SNIPPET_WORDS))
    starts = np.linspace(0, len(words), count, endpoint=False, dtype=int)
    snippets = (" ".join(words[start : start + _SNIPPET_WORDS]).lower() for start in starts)
    ((language, votes),) = Counter(py3langid.classify(one)[0] for one in snippets).most_common(1)
    return str(language) if votes >= _LANGUAGE_SHARE * count else ANY_LANGUAGE


def is_english(corpus: Corpus) -> bool:
    return language_of(corpus) == "en"


def cannot_read(config: Config, corpus: Corpus) -> bool:
    """Whether the model's vocabulary is an English one, and the text is not English."""
    if not config.uses_transformer or is_english(corpus):
        return False
    folder = encoder_folder(config.encoder)
    if description_in(folder).get("vocab_size", 0) > _LARGEST_ENGLISH_VOCABULARY:
        return False
    files = (path for name in ("vocab.*", "tokenizer.json") for path in folder.glob(name))
    vocabulary = b"".join(path.read_bytes() for path in files)
    return all(word in vocabulary for word in _ENGLISH_ONLY_WORDS)


def pin_encoder(config: Config, corpus: Corpus) -> Config:
    """Settle the encoder's name, revision and layers, and download it if need be."""
    encoder = config.encoder
    name = encoder.name
    if not config.uses_transformer:
        return config
    if name == "auto":
        name = encoder.english if is_english(corpus) else encoder.multilingual
        if name == encoder.multilingual:
            logger.warning(f"The text is not all English, so the encoder is {name}.")
    pinned = pin_files(config.updated({"encoder.name": name}))
    layers = _layers(config, pinned.encoder.name, encoder_folder(pinned.encoder))
    pinned = pinned.updated({"encoder.layers": layers})
    if not encoder.prefix_space:
        from seqal.models.pretrained import load_tokenizer
        from seqal.models.subwords import drops_spaces

        # The settings are an older model's. A new one must not inherit its wrong subwords.
        if drops_spaces(load_tokenizer(pinned.encoder)):
            return pinned.updated({"encoder.prefix_space": True})
    return pinned


def pin_files(config: Config) -> Config:
    """Settle the revision alone: the folder's fingerprint, or the commit on the hub."""
    encoder = config.encoder
    if encoder.is_local:
        return config  # Pinning again would accept whatever the folder now holds.
    if Path(encoder.name).is_dir():
        folder = Path(encoder.name).resolve()
        return config.updated(
            {"encoder": {"name": str(folder), "revision": folder_revision(folder)}}
        )
    return config.updated({"encoder.revision": _snapshot(encoder.name, encoder.revision).name})


def encoder_folder(encoder: EncoderConfig) -> Path:
    """The files of a pinned encoder. The network is used only if they are not on this machine."""
    if not encoder.is_local:
        return _snapshot(encoder.name, encoder.revision)
    folder = Path(encoder.name)
    if not folder.exists():
        raise ModelError(f"the encoder that this was made with is gone from {folder}; put it back")
    if not fingerprints.matches(encoder.revision, _required_weights(folder), _small_files(folder)):
        raise ModelError(
            f"the encoder in {folder} is not the one that this was made with, as its weights, "
            "config.json or tokenizer have changed; put the original files back"
        )
    return folder


def checkpoint_tags(encoder: EncoderConfig) -> list[str]:
    """The tags of a token-classification checkpoint, in the order of its outputs."""
    described = description_in(encoder_folder(encoder))
    if not any("TokenClassification" in name for name in described.get("architectures") or ()):
        raise ModelError(
            f"{encoder.name} is not a token-classification checkpoint; to use it as the encoder, "
            "pass it with --set encoder.name"
        )
    # transformers leaves out its default names.
    named = described.get("id2label", {0: "LABEL_0", 1: "LABEL_1"})
    tags = [named[number] for number in sorted(named, key=int)]
    if OUTSIDE in tags and not any(map(is_span_tag, tags)):
        # Bare labels beside O are the IO scheme.
        return [tag if tag == OUTSIDE else f"I-{tag}" for tag in tags]
    return tags


def _weights(folder: Path) -> list[Path]:
    return sorted(path for pattern in _WEIGHT_FILES for path in folder.glob(pattern))


def _required_weights(folder: Path) -> list[Path]:
    if not (weights := _weights(folder)):
        raise ModelError(f"{folder} holds no encoder; give a folder that `save_pretrained` wrote")
    return weights


def _small_files(folder: Path) -> set[Path]:
    return {path for pattern in _SMALL_FILES for path in folder.glob(pattern) if path.is_file()}


def folder_revision(folder: Path) -> str:
    """A fingerprint of the encoder's weights, configuration and tokenizer."""
    return fingerprints.fingerprint([*_required_weights(folder), *_small_files(folder)])


def _snapshot(name: str, revision: str) -> Path:
    from huggingface_hub import errors, snapshot_download

    def fetch(offline: bool) -> Path | None:
        for weights in _WEIGHT_FILES:
            patterns = [*_SMALL_FILES, weights]
            folder = Path(
                snapshot_download(
                    name, revision=revision, allow_patterns=patterns, local_files_only=offline
                )
            )
            if _weights(folder):
                return folder
        return None

    try:
        try:
            folder = fetch(offline=True)
        except errors.LocalEntryNotFoundError:
            folder = None
        folder = folder or fetch(offline=False)
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        reason = str(error).strip().splitlines()[0] if str(error) else type(error).__name__
        raise ModelError(
            f"cannot get the encoder {quote(name, 200)} from the Hugging Face hub ({reason}); "
            "check the name, the network and the free disk space, or name a local folder with "
            "--set encoder.name=FOLDER"
        ) from error
    if folder is None:
        raise ModelError(f"the model {quote(name, 200)} has no PyTorch weights; choose another")
    return folder


def description_in(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_text("utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(
            f"{folder / 'config.json'} cannot be read ({error}); get it again"
        ) from error


def depth_of(folder: Path) -> int:
    """The number of layers, or 0 for a model that cannot serve as an encoder."""
    described = description_in(folder)
    return int(described.get("num_hidden_layers") or described.get("n_layers") or 0)


def _layers(config: Config, name: str, folder: Path) -> list[int]:
    encoder, depth = config.encoder, depth_of(folder)
    if not depth:
        raise ModelError(f"{folder} is not a text encoder; choose a model such as BERT or RoBERTa")
    if max(encoder.layers, default=0) > depth:
        raise ConfigError(
            f"encoder.layers is {list(encoder.layers)}, and {name} has {depth} layers; "
            f"choose from 0 to {depth}"
        )
    if encoder.layers:
        return list(encoder.layers)
    if config.model.encoder == "finetuned":
        return [depth]
    inherited = description_in(folder).get(LAYERS_KEY)
    if inherited and max(inherited) <= depth:
        return list(inherited)
    # A deep encoder's top layers serve its own training task, and cost time.
    top = depth if depth <= 6 else depth * 2 // 3
    return sorted({max(1, top // 2), max(1, top * 3 // 4), top})
