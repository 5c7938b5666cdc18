"""A model, with its encoder, as bytes: a zip file of its folder."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, ZipInfo

from seqal.errors import ModelError
from seqal.models.tagger import Tagger


def pack(tagger: Tagger) -> bytes:
    packed = BytesIO()
    with TemporaryDirectory() as folder, ZipFile(packed, "w") as archive:
        tagger.save(folder, with_encoder=True)
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            # A bare ZipInfo has no date, so the same model gives the same bytes.
            archive.writestr(ZipInfo(path.relative_to(folder).as_posix()), path.read_bytes())
    return packed.getvalue()


def unpack(packed: bytes) -> Tagger:
    # Windows cannot delete weights that are still mapped into memory.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            with ZipFile(BytesIO(packed)) as archive:
                archive.extractall(folder)
        except BadZipFile as error:
            raise ModelError(
                f"the seqal component's bytes are damaged ({error}); save the pipeline again"
            ) from error
        return Tagger.load(folder)
