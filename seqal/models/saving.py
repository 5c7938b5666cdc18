"""A model's folder: a JSON card and safetensors weights. Nothing in it is ever run."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqal.config import Config, config_from
from seqal.errors import ModelError
from seqal.files import refuse_overwrite, require_writable, staged
from seqal.models.hub import ANY_LANGUAGE
from seqal.tagset import TagSet

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
CARD = "model.json"
WEIGHTS = "weights.safetensors"
ENCODER = "encoder"

# The tensors of each part of a model, by name.
type Tensors = dict[str, dict[str, Tensor]]


@dataclass(frozen=True)
class Card:
    """With `holds_encoder`, the transformer is in the model's own folder, under `ENCODER`."""

    config: Config
    tagset: TagSet
    language: str = ANY_LANGUAGE
    holds_encoder: bool = False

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
    require_writable(folder)


@contextmanager
def new_folder(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder, whose contents move to `folder` once they are whole."""
    check_destination(folder, overwrite)
    with staged(folder) as draft:
        draft.mkdir()
        yield draft
        # A folder cannot be moved onto one that has files.
        for made in draft.iterdir():
            if made.is_dir() and (folder / made.name).is_dir():
                shutil.rmtree(folder / made.name)


def write(folder: Path, card: Card, tensors: Tensors) -> None:
    import safetensors.torch

    described = {
        "format_version": FORMAT_VERSION,
        "scheme": card.tagset.scheme,
        "labels": card.tagset.labels,
        "language": card.language,
        "holds_encoder": card.holds_encoder,
        "config": card.config.model_dump(),
    }
    (folder / CARD).write_text(json.dumps(described, indent=2, ensure_ascii=False), "utf-8")
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(flattened(tensors)))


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
        config = config_from(described["config"], str(path))
        if holds_encoder := bool(described.get("holds_encoder")):
            config = config.updated({"encoder.name": str((folder / ENCODER).resolve())})
        tagset = TagSet(tuple(described["labels"]), described["scheme"])
        return Card(config, tagset, str(described.get("language", ANY_LANGUAGE)), holds_encoder)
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
    return by_part(flat)


def flattened(tensors: Tensors) -> dict[str, Tensor]:
    """As a safetensors file holds them. No part's name may have a dot."""
    return {f"{part}.{name}": t for part, named in tensors.items() for name, t in named.items()}


def by_part(flat: dict[str, Tensor]) -> Tensors:
    tensors: Tensors = defaultdict(dict)
    for key, tensor in flat.items():
        part, _, name = key.partition(".")
        tensors[part][name] = tensor
    return tensors
