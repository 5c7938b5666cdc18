"""What asking for Ray says where there is none."""

import sys

import pytest

import seqal

if sys.version_info >= (3, 15):
    MESSAGE = (
        "Ray has no build for Python 3.15 or later yet; leave out --ray to work on this "
        "machine, or install seqal with its ray extra under Python 3.14\n"
    )
else:
    MESSAGE = (
        'Ray is not installed; in seqal\'s folder, run: pip install -c constraints.txt ".[ray]"\n'
    )


@pytest.mark.parametrize(
    "command",
    ["tag model in.conll", "encode project", "simulate in.conll --test test.conll --out out"],
)
def test_one_message_says_how_to_get_ray(cli, project, small, separate, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "ray", None)
    seqal.write(small, "in.conll")
    seqal.write(separate, "test.conll")
    assert cli(*command.split(), "--ray", "auto", code=1).err == MESSAGE
