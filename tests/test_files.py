"""Replacing a file keeps its permissions, and a new project is private."""

import os
import stat

import pytest

from seqal.files import staged, write_text

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("wanted", [0o600, 0o640, 0o664, 0o400])
def test_a_replaced_file_keeps_its_mode(wanted, tmp_path):
    write_text(path := tmp_path / "file", "old")
    assert mode(path) == 0o644
    os.utime(path, (0, 0))
    path.chmod(wanted)
    (link := tmp_path / "link").symlink_to(path)
    write_text(link, "new")
    assert (path.read_text(), mode(path)) == ("new", wanted)
    assert path.stat().st_mtime > 0
    assert sorted(tmp_path.iterdir()) == [path, link]


def test_nobody_else_can_read_the_draft(tmp_path):
    (path := tmp_path / "file").touch(0o600)
    with staged(path) as draft:
        draft.write_text("secret")
        assert mode(draft.parent) == 0o700


def test_a_replaced_file_keeps_its_owner_and_group(tmp_path):
    if os.geteuid():
        pytest.skip("only root may give a file away")
    (path := tmp_path / "file").touch(0o640)
    os.chown(path, 1234, 5678)
    write_text(path, "new")
    assert (path.stat().st_uid, path.stat().st_gid, mode(path)) == (1234, 5678, 0o640)


@pytest.mark.parametrize(
    "command",
    [
        "convert in.conll out/file.csv",
        "convert in.conll out/file.ann",
        "convert in.conll out/folder --to brat",
        "export model --spacy out/pipeline",
    ],
)
def test_force_keeps_the_mode_of_every_file_and_folder(command, cli, model, tmp_path):
    (tmp_path / "in.conll").write_text("Ana\tB-PER\nleft\tO\n")
    model.save("model")
    cli(*command.split())
    wanted = {path: 0o700 if path.is_dir() else 0o600 for path in (tmp_path / "out").rglob("*")}
    for path, private in wanted.items():
        path.chmod(private)
    cli(*command.split(), "--force")
    assert {path: mode(path) for path in (tmp_path / "out").rglob("*")} == wanted


@pytest.mark.parametrize("is_there", [False, True])
def test_a_new_project_is_private_and_stays_so(is_there, new_project, cli, tmp_path):
    if is_there:
        (tmp_path / "project").mkdir()
    folder = new_project().path
    cli("set", folder, "stopping.target_f1=0.9")
    modes = [mode(folder / name) for name in (".", "config.json", "project.sqlite")]
    assert modes == [0o700, 0o600, 0o600]
