from collections.abc import Callable
from pathlib import Path

import pytest

from seqal.errors import InputError
from seqal.formats import read
from seqal.tagged import TaggedCorpus


@pytest.fixture
def load(tmp_path: Path) -> Callable[..., TaggedCorpus]:
    """Reads a text as a file of the given name."""

    def load(text: str, name: str = "f.conll", **options) -> TaggedCorpus:
        (tmp_path / name).write_bytes(text.encode())
        return read(tmp_path / name, **options)

    return load


@pytest.fixture
def refusal(load, tmp_path: Path) -> Callable[..., list[str]]:
    """The faults of a text that must be refused, without the file's folder."""

    def refusal(text: str, name: str = "f.conll", **options) -> list[str]:
        with pytest.raises(InputError) as caught:
            load(text, name, **options)
        return [fault.removeprefix(str(tmp_path))[1:] for fault in caught.value.faults]

    return refusal
