"""Choosing an encoder, pinning its revision and finding its files, all without torch."""

import hashlib
import json
import logging
from pathlib import Path

import numpy as np

from seqal.config import Config, EncoderConfig
from seqal.corpus import Corpus
from seqal.errors import ConfigError, ModelError, quote

logger = logging.getLogger("seqal")

_SMALL_FILES = ["config.json", "*token*.json", "vocab*", "merges.txt", "*.model"]
_WEIGHT_FILES = ("model*.safetensors*", "pytorch_model*.bin*")
_SNIPPET_WORDS = 60
_SNIPPETS = 100
# Tables, names and slang in English text are often taken for other languages.
_ENGLISH_SHARE = 0.75


def is_english(corpus: Corpus) -> bool:
    """Whether most snippets, taken evenly across the text, are English."""
    words = corpus.words
    if len(words) < _SNIPPET_WORDS / 2 and "".join(words).isascii():
        return True  # Too short to tell, and nothing speaks against it.
    import py3langid

    count = min(_SNIPPETS, max(1, len(words) // _SNIPPET_WORDS))
    starts = np.linspace(0, len(words), count, endpoint=False, dtype=int)
    snippets = (" ".join(words[start : start + _SNIPPET_WORDS]).lower() for start in starts)
    english = sum(py3langid.classify(snippet)[0] == "en" for snippet in snippets)
    return bool(english >= _ENGLISH_SHARE * count)


def cannot_read(encoder: EncoderConfig, corpus: Corpus) -> bool:
    """Whether this is the English encoder, and the text is not English."""
    return encoder.name == encoder.english and not is_english(corpus)


def pin_encoder(config: Config, corpus: Corpus) -> Config:
    """Settle the encoder's name, revision and layers, and download it if need be."""
    encoder = config.encoder
    name = encoder.name
    if name == "auto":
        name = encoder.english if is_english(corpus) else encoder.multilingual
        if name == encoder.multilingual:
            logger.warning(f"The text is not all English, so the encoder is {name}.")
    if Path(name).is_dir():
        folder = Path(name).resolve()
        name, revision = str(folder), _folder_revision(folder)
    else:
        folder = _snapshot(name, encoder.revision)
        revision = folder.name
    layers = _layers(encoder, name, _depth(folder))
    return config.updated({"encoder": {"name": name, "revision": revision, "layers": layers}})


def encoder_folder(encoder: EncoderConfig) -> Path:
    """The files of a pinned encoder. The network is used only if they are not on this machine."""
    if not encoder.revision.startswith("local-"):
        return _snapshot(encoder.name, encoder.revision)
    folder = Path(encoder.name)
    if _folder_revision(folder) != encoder.revision:
        raise ModelError(
            f"the encoder in {folder} is not the one that this was made with; put that one back"
        )
    return folder


def _weights(folder: Path) -> list[Path]:
    return sorted(path for pattern in _WEIGHT_FILES for path in folder.glob(pattern))


def _folder_revision(folder: Path) -> str:
    """A fingerprint from the middle of each weight file, which is quick however large they are."""
    if not _weights(folder):
        raise ModelError(f"{folder} holds no encoder; give a folder that `save_pretrained` wrote")
    digest = hashlib.sha256()
    for path in _weights(folder):
        with path.open("rb") as file:
            file.seek(path.stat().st_size * 3 // 4)
            digest.update(file.read(2**20))
    return f"local-{digest.hexdigest()[:16]}"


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


def _depth(folder: Path) -> int:
    try:
        described = json.loads((folder / "config.json").read_text("utf-8"))
        return int(described.get("num_hidden_layers") or described["n_layers"])
    except (OSError, ValueError, KeyError) as error:
        raise ModelError(
            f"{folder / 'config.json'} does not describe a text encoder ({error!r}); "
            "choose a model such as BERT or RoBERTa"
        ) from error


def _layers(encoder: EncoderConfig, name: str, depth: int) -> list[int]:
    if max(encoder.layers, default=0) > depth:
        raise ConfigError(
            f"encoder.layers is {list(encoder.layers)}, and {name} has {depth} layers; "
            f"choose from 0 to {depth}"
        )
    if encoder.layers:
        return list(encoder.layers)
    # A deep encoder's top layers serve its own training task, and cost time.
    top = depth if depth <= 6 else depth * 2 // 3
    return sorted({max(1, top // 2), max(1, top * 3 // 4), top})
