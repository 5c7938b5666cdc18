"""A model's folder: a JSON card and safetensors weights. Nothing in it is ever run."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqal.config import Config, load_config
from seqal.errors import ModelError
from seqal.files import refuse_overwrite, staged
from seqal.tagset import TagSet

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
CARD = "model.json"
WEIGHTS = "weights.safetensors"

# The tensors of each part of a model, by name.
Tensors = dict[str, dict[str, "Tensor"]]


@dataclass(frozen=True)
class Card:
    config: Config
    tagset: TagSet

    @property
    def essentials(self) -> dict[str, Any]:
        """What gives the weights their meaning. They keep a copy, to check the card against."""
        encoder = self.config.encoder
        return {
            "labels": list(self.tagset.labels),
            "model": [self.config.model.encoder, self.config.model.decoder],
            "encoder": [encoder.revision, *encoder.layers],
        }


def check_destination(folder: Path, overwrite: bool) -> None:
    if folder.is_file():
        raise ModelError(f"{folder} is a file, and a model is a folder; choose another name")
    refuse_overwrite(folder, overwrite)


def write(folder: Path, card: Card, tensors: Tensors, overwrite: bool) -> None:
    import safetensors.torch

    check_destination(folder, overwrite)
    described = {
        "format_version": FORMAT_VERSION,
        "scheme": card.tagset.scheme,
        "labels": card.tagset.labels,
        "config": card.config.model_dump(),
    }
    flat = {f"{part}.{name}": t for part, named in tensors.items() for name, t in named.items()}
    with staged(folder) as draft:
        draft.mkdir()
        (draft / CARD).write_text(json.dumps(described, indent=2, ensure_ascii=False), "utf-8")
        (draft / WEIGHTS).write_bytes(safetensors.torch.save(flat))


def read_card(folder: Path) -> Card:
    path = folder / CARD
    if not path.is_file():
        raise ModelError(
            f"{folder} is not a model, as it has no {CARD}; give a folder that `seqal train` wrote"
        )
    try:
        described = json.loads(path.read_text("utf-8"))
        if described["format_version"] != FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {described['format_version']}, and this seqal reads "
                f"version {FORMAT_VERSION}; upgrade seqal"
            )
        config = load_config().updated(described["config"], str(path))
        return Card(config, TagSet(tuple(described["labels"]), described["scheme"]))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path} is damaged ({error!r}); copy or train the model again") from error


def read_tensors(folder: Path) -> Tensors:
    import safetensors.torch

    path = folder / WEIGHTS
    try:
        flat = safetensors.torch.load(path.read_bytes())
    except (FileNotFoundError, safetensors.SafetensorError) as error:
        raise ModelError(
            f"{path} is missing or cut short; copy or train the model again"
        ) from error
    tensors: Tensors = defaultdict(dict)
    for key, tensor in flat.items():
        part, _, name = key.partition(".")
        tensors[part][name] = tensor
    return tensors
