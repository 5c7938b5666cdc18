"""Settings and featurizers in a form that can be sent to another machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import Tensor

from seqal.config import Config
from seqal.models.cache import Vectors
from seqal.models.hardware import compute_type, transformer_device, uses_int8
from seqal.models.int8 import runs_in_int8
from seqal.models.windows import Passage
from seqal.spread.cluster import ClusterError
from seqal.spread.luggage import Carried

if TYPE_CHECKING:
    from seqal.models.cached import CachedFeaturizer


@dataclass(frozen=True)
class SentConfig:
    """It is unpickled as a `Config`: with this machine's precision, and copies of these files."""

    config: Config
    files: dict[str, str]

    def __reduce__(self) -> tuple[Any, ...]:
        paths = {key: Path(name) for key, name in self.files.items()}
        carried = {key: Carried(path) for key, path in paths.items() if path.name and path.exists()}
        return _config, (with_own_precision(self.config), carried)


def _config(config: Config, copies: dict[str, Path]) -> Config:
    return config.updated({key: str(path) for key, path in copies.items()})


def encoder_files(config: Config) -> dict[str, str]:
    """The setting that names the encoder's folder, unless a worker can get it from the hub."""
    return {"encoder.name": config.encoder.name} if config.encoder.is_local else {}


def with_own_precision(config: Config) -> Config:
    """Left to choose, a worker with other hardware would give other numbers."""
    if uses_int8(config.hardware, transformer_device()):
        return config  # To name a precision would turn int8 off.
    precision = str(compute_type(config.hardware, transformer_device())).removeprefix("torch.")
    return config.updated({"hardware.precision": precision})


@dataclass(frozen=True)
class Encoding:
    """A featurizer as work. Pickled, it leaves behind the transformer that it has loaded."""

    featurizer: CachedFeaturizer

    def __call__(self, passages: Sequence[Passage]) -> Vectors:
        return self.featurizer(passages)

    def __reduce__(self) -> tuple[Any, ...]:
        config = self.featurizer.config
        sent = SentConfig(config, encoder_files(config))
        in_int8 = runs_in_int8(config)
        return _encoding, (type(self.featurizer), sent, self.featurizer.tensors(), in_int8)


def _encoding(
    kind: type[CachedFeaturizer], config: Config, tensors: dict[str, Tensor], in_int8: bool
) -> Encoding:
    # The sender caches the features as its own, and int8 changes them by more than rounding does.
    if in_int8 and not runs_in_int8(config):
        raise ClusterError(
            "this machine encodes in int8, and a Ray node cannot, as it uses a GPU or lacks AVX2; "
            "start Ray on nodes that have a GPU with SEQAL_DEVICE=cpu or, to use any hardware, "
            "make the project with --set hardware.precision=bfloat16 or float32"
        )
    return Encoding(kind.from_tensors(config, tensors))
