"""Adapting an encoder to a project's pool, or to any text."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seqal import founding
from seqal.config import ConfigSource, load_config
from seqal.errors import ModelError
from seqal.files import StrPath
from seqal.project.core import Core

if TYPE_CHECKING:
    from seqal.models.adapting import Adaptation


def adapt(
    source: Core | founding.Text,
    out: StrPath,
    config: ConfigSource | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    overwrite: bool = False,
) -> Adaptation:
    """Continue an encoder's masked-word training on a project's pool or a text, into a folder.

    No tags are read, and no held-out documents. A project gives its own settings, and is unchanged.
    """
    from seqal.models.adapting import adapt_encoder

    if Core.exists(out):
        raise ModelError(f"{out} is a project; give the encoder a folder of its own")
    if isinstance(source, Core):
        with source._reading() as history:
            corpus = history.pool.select(
                np.setdiff1d(np.arange(len(history.pool)), history.holdout)
            )
        settled = founding.other_config(source.config, config, settings, corpus)
    else:
        corpus = founding.as_tagged(source).corpus
        settled = load_config(config or "default", settings)
    return adapt_encoder(corpus, Path(out), settled, overwrite)
