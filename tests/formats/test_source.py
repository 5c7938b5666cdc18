import subprocess
import sys

import pytest

from seqal.errors import ConfigError, InputError
from seqal.formats import FORMATS, read, read_text

TEXT = "Ana B-PER\nMuñoz I-PER\n"


@pytest.mark.parametrize(
    ("encoding", "line"), [("latin-1", 2), ("utf-16", 1), ("utf-16-le", 2), ("utf-32", 1)]
)
def test_another_encoding_needs_the_option(tmp_path, encoding, line):
    path = tmp_path / "f.conll"
    path.write_bytes(TEXT.encode(encoding))
    with pytest.raises(InputError, match=rf"f\.conll:{line}: .*--encoding"):
        read(path)
    assert read(path, encoding=encoding).corpus.words == ("Ana", "Muñoz")


def test_utf16_that_is_valid_utf8_is_refused(tmp_path):
    (tmp_path / "f").write_bytes("Ana O\n".encode("utf-16-le"))
    with pytest.raises(InputError, match=r"f:1: .*--encoding"):
        read_text(tmp_path / "f", "utf-8")


@pytest.mark.parametrize("encoding", ["utf-9", "base64", ""])
def test_an_unknown_encoding(refusal, encoding):
    assert "--encoding" in refusal(TEXT, encoding=encoding)[0]


def test_the_mark_is_dropped_and_line_ends_are_kept(tmp_path):
    (tmp_path / "f").write_bytes(b"\xef\xbb\xbfa\r\nb")
    assert read_text(tmp_path / "f", "utf-8") == "a\r\nb"


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="absent: there is no such file"):
        read_text(tmp_path / "absent", "utf-8")
    with pytest.raises(InputError, match="folder"):
        read_text(tmp_path, "utf-8")


@pytest.mark.parametrize("format", [None, *FORMATS])
@pytest.mark.parametrize("text", ["", "\ufeff \r\n\n"])
def test_an_empty_file(refusal, text, format):
    assert refusal(text, "f.txt", format=format)[0].startswith("f.txt:1: the file has no words")


def test_a_misspelt_format(load):
    with pytest.raises(ConfigError, match="did you mean 'bioes'"):
        load(TEXT, format="biose")


def test_importing_is_light():
    code = "import sys, seqal.formats; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"torch", "spacy", "pydantic", "numba", "datasets", "pyarrow"} & set(
        run.stdout.split()
    )
