"""The default model's transformer, as a peer needs to be told of it."""

from typing import NamedTuple

import seqal
from seqal.config import load_config
from seqal.models import hub


class Encoder(NamedTuple):
    folder: str
    layers_used: int
    layers: int

    @classmethod
    def default_for(cls, corpus: seqal.Corpus) -> Encoder:
        pinned = hub.pin_encoder(load_config(), corpus).encoder
        folder = hub.encoder_folder(pinned)
        return cls(str(folder), max(pinned.layers), hub.description_in(folder)["num_hidden_layers"])
