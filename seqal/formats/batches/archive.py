"""Batches that come back zipped: a workbook, or doccano's export."""

import io
import zlib
from zipfile import BadZipFile, ZipFile

from seqal.errors import InputError
from seqal.formats.reading import Reading

SIGNATURE = b"PK\x03\x04"
MAX_BYTES = 200_000_000


def unpacked(reading: Reading) -> dict[str, bytes]:
    try:
        with ZipFile(io.BytesIO(reading.data)) as archive:
            if (size := sum(one.file_size for one in archive.infolist())) > MAX_BYTES:
                raise InputError(
                    f"{reading.path}: this unpacks to {size:,} bytes, over the limit of "
                    f"{MAX_BYTES:,}; save the batch alone"
                )
            return {name: archive.read(name) for name in archive.namelist()}
    except (BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise InputError(
            f"{reading.path}: the file is damaged ({error}); save or export it again"
        ) from None
